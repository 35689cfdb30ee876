import click

from gitflow_state.actions import tasks
from gitflow_state.cli.call import Call, reason_option, writes
from gitflow_state.values import Json


@click.command("reopen")
@reason_option("What must change.", required=False, default="more work is needed")
@writes()
def command(call: Call, reason: str) -> Json:
    """Open a repair Step on finished, unmerged work.

    Example: git workflow task reopen --reason "The pull request asks for a test"
    """
    return tasks.reopen(call.ctx, reason, call.id)
