import click

from gitflow_state.actions import tasks
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json


@click.command("explain")
@click.argument("kind")
@click.argument("reason")
@writes()
def command(call: Call, kind: str, reason: str) -> Json:
    """Give your reason for a caution, in one line.

    The caution stays. The gate and the note show the reason beside it, as the agent's claim.

    Example: git workflow task explain tests_weakened "The limit is now 10, as the Plan asks"
    """
    return tasks.explain(call.ctx, kind, reason, call.id)
