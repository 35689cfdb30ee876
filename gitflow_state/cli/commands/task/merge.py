import click

from gitflow_state.actions import merge
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json


@click.command("merge")
@writes()
def command(call: Call) -> Json:
    """Land an accepted Task on the base.

    Example: git workflow task merge
    """
    return merge.merge(call.ctx, call.id)
