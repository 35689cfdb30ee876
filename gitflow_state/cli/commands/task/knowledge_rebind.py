import click

from gitflow_state.actions import tasks
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json


@click.command("knowledge-rebind")
@writes()
def command(call: Call) -> Json:
    """Bind the Plan to the documents as they are now.

    Steps and evidence stay. The Plan needs a new authorization.

    Example: git workflow task knowledge-rebind
    """
    return tasks.rebind_knowledge(call.ctx, call.id)
