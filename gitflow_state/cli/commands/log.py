import click

from gitflow_state.actions.history import log
from gitflow_state.cli.call import Call, reads
from gitflow_state.values import Json
from gitflow_state.views.history import log_text


@click.command("log")
@click.argument("record", metavar="[ID]", required=False)
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1, 10**9),
    metavar="N",
    help="At most N. Default: 20 for people.",
)
@reads(log_text)
def command(call: Call, record: str | None, limit: int | None) -> Json:
    """Show who did what, newest first.

    With an ID it shows all that happened to that record. Without one it shows the whole project.

    Example: git workflow log 7K3M9Q2X
    """
    record = record or call.id
    return log(call.ctx, record, limit or (None if call.as_json or record else 20))
