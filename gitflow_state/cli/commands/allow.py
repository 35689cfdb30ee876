import click

from gitflow_state.actions.exceptions import allow
from gitflow_state.cli.call import Call, reason_option, writes
from gitflow_state.values import Json


@click.command("allow")
@reason_option("Why it needs no Task.", required=False)
@click.option(
    "--commit",
    "commit_range",
    metavar="RANGE",
    help="Cover commits that exist, not what is staged.",
)
@writes()
def command(call: Call, reason: str | None, commit_range: str | None) -> Json:
    """Let a small staged fix through without a Task.

    At a terminal, `git commit` asks by itself. This is for an editor's commit button.

    Example: git add README.md && git workflow allow
    """
    return allow(call.ctx, reason, commit_range)
