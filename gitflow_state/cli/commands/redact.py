import click

from gitflow_state.actions.redact import redact
from gitflow_state.cli.call import Call, writes
from gitflow_state.formats.inputs import read_text
from gitflow_state.values import Json


@click.command("redact")
@click.option("--stdin", is_flag=True, help="Read the text from stdin. Each line is removed.")
@click.option(
    "--file", "paths", metavar="PATH", multiple=True, help="A file that an exception has stored."
)
@writes()
def command(call: Call, stdin: bool, paths: tuple[str, ...]) -> Json:
    """Remove a text from the state and its history.

    It opens a gate. After the yes, `sync` replaces the remote's history and notes, and each other
    clone is asked to follow.

    Example: git workflow redact --stdin < secret.txt
    """
    if not stdin and not paths:
        raise click.UsageError("give the text with --stdin, or a stored file with --file PATH")
    return redact(call.ctx, read_text("-") if stdin else None, paths)
