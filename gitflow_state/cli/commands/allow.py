import click

from gitflow_state.actions.exceptions import allow
from gitflow_state.cli.call import Call, reason_option, writes
from gitflow_state.values import Json


@click.command("allow")
@reason_option("Why it needs no Task.")
@click.option(
    "--commit",
    "commit_range",
    metavar="RANGE",
    help="Cover commits that exist, not what is staged.",
)
@writes()
def command(call: Call, reason: str, commit_range: str | None) -> Json:
    """Let a small staged fix through without a Task.

    Example: git add README.md && git workflow allow --reason "Fix a typo"
    """
    return allow(call.ctx, reason, commit_range)
