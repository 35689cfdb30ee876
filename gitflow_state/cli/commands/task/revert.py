import click

from gitflow_state.actions.revert import revert
from gitflow_state.cli.call import Call, reason_option, writes
from gitflow_state.values import Json


@click.command("revert")
@click.argument("task", metavar="[ID]", required=False)
@reason_option("Why.", required=False)
@writes()
def command(call: Call, task: str | None, reason: str | None) -> Json:
    """Undo a merged Task, by default the last to land.

    It makes a Task that commits the revert. That is checked, reviewed and accepted like any other.

    Example: git workflow task revert 7K3M9Q2X --reason "It slows the start down"
    """
    return revert(call.ctx, task or call.id, reason)
