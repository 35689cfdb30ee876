import click

from gitflow_state.actions import queries
from gitflow_state.cli.call import Call, reads
from gitflow_state.values import Json
from gitflow_state.views.overview import status_text


@click.command("status")
@reads(status_text)
def command(call: Call) -> Json:
    """Show what waits for you, what runs where, and what is stale.

    Example: git workflow status
    """
    return queries.status(call.ctx, call.id)
