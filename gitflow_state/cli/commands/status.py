import click

from gitflow_state.actions import queries
from gitflow_state.cli.call import Call, reads
from gitflow_state.values import Json
from gitflow_state.views.records import status_text


@click.command("status")
@reads(status_text)
def command(call: Call) -> Json:
    """Show what waits for a person, and what is under way.

    Example: git workflow status
    """
    return queries.status(call.ctx)
