import sys

import click

from gitflow_state.actions import queries
from gitflow_state.cli.call import Call, reads
from gitflow_state.values import Json
from gitflow_state.views.gate import diff_text
from gitflow_state.views.page import console
from gitflow_state.views.records import record_text


def _render(result: Json) -> str:
    if "diff" in result:
        return diff_text(
            result["diff"], colour=sys.stdout.isatty() and bool(console().color_system)
        )
    return record_text(result)


@click.command("show")
@click.argument("record", metavar="[ID]", required=False)
@click.option("--diff", is_flag=True, help="Print its whole diff instead.")
@reads(_render)
def command(call: Call, record: str | None, diff: bool) -> Json:
    """Show a Task or any other record.

    Without an ID it shows the current branch's Task. A gate's code names its record. With --json it
    prints the record as it is stored.

    Example: git workflow show 7K3M9Q2X
    """
    if diff:
        return queries.diff(call.ctx, record or call.id)
    if call.as_json:
        return queries.show(call.ctx, record or call.id)
    return queries.show_in_context(call.ctx, record or call.id)
