import click

from gitflow_state.actions import tasks
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json


@click.command("unblock")
@click.argument("text", metavar="[ANSWER]", required=False)
@click.option(
    "--answer", "--reason", metavar="TEXT", help="The answer, which the next worker reads."
)
@writes()
def command(call: Call, text: str | None, answer: str | None) -> Json:
    """Lift a block, or drop a dependency that will never land.

    Example: git workflow task unblock "Use version 2"
    """
    return tasks.unblock(call.ctx, text or answer, call.id)
