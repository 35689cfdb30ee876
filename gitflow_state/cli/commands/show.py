import click

from gitflow_state.actions import queries
from gitflow_state.cli.call import Call, reads
from gitflow_state.values import Json
from gitflow_state.views.records import record_text


@click.command("show")
@click.argument("record", metavar="[ID]", required=False)
@reads(record_text)
def command(call: Call, record: str | None) -> Json:
    """Show a Task or any other record.

    Example: git workflow show 7K3M9Q2X
    """
    return queries.show(call.ctx, record or call.id)
