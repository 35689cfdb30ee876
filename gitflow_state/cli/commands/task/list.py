import click

from gitflow_state.actions import queries
from gitflow_state.cli.call import Call, reads
from gitflow_state.values import Json
from gitflow_state.views.overview import list_text


@click.command("list")
@click.option("--all", "everything", is_flag=True, help="Include merged and cancelled Tasks.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    help="At most N. Default: 50 for people, all for --json.",
)
@reads(list_text)
def command(call: Call, everything: bool, limit: int | None) -> Json:
    """List the open Tasks.

    Example: git workflow task list --all
    """
    return queries.list_tasks(
        call.ctx, everything, limit or (None if call.as_json or everything else 50)
    )
