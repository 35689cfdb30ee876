import click

from gitflow_state.actions import tasks
from gitflow_state.cli.call import Call, reason_option, writes
from gitflow_state.values import Json


@click.command("block")
@reason_option("What stands in the way.")
@writes()
def command(call: Call, reason: str) -> Json:
    """Stop a Task until a person unblocks it.

    Example: git workflow task block --reason "Which API version?"
    """
    return tasks.block(call.ctx, reason, call.id)
