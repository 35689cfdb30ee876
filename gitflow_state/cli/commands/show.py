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

    Without an ID it shows the current branch's Task. With --json it prints the record as it is
    stored.

    Example: git workflow show 7K3M9Q2X
    """
    if call.as_json:
        return queries.show(call.ctx, record or call.id)
    return queries.show_in_context(call.ctx, record or call.id)
