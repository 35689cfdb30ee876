import click

from gitflow_state.actions import tasks
from gitflow_state.cli.call import Call, reason_option, writes
from gitflow_state.values import Json


@click.command("cancel")
@reason_option("Why.", required=False, default="no reason given")
@writes()
def command(call: Call, reason: str) -> Json:
    """Close a Task for good. Its branch stays.

    Example: git workflow task cancel --reason "No longer needed"
    """
    return tasks.cancel(call.ctx, reason, call.id)
