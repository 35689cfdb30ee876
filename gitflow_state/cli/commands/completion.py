import click

from gitflow_state.cli.completing import SCRIPTS
from gitflow_state.views.output import print_json


@click.command("completion")
@click.argument("shell", type=click.Choice(list(SCRIPTS)))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--repo", hidden=True, expose_value=False)
def command(shell: str, as_json: bool) -> None:
    """Print a shell's completion script.

    It completes commands, options, open records' ids and open gates' codes. Put the example in
    ~/.bashrc, or with zsh in ~/.zshrc after compinit. For fish, put
    `git workflow completion fish | source` in config.fish.

    Example: eval "$(git workflow completion bash)"
    """
    if as_json:
        print_json({"shell": shell, "script": SCRIPTS[shell]})
    else:
        click.echo(SCRIPTS[shell], nl=False)
