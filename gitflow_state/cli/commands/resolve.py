import click

from gitflow_state.actions import resolve
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json
from gitflow_state.views.reports import resolve_text


@click.command("resolve")
@click.option(
    "--take",
    "--keep",
    "side",
    type=click.Choice(["ours", "theirs"]),
    help="The version to put in force.",
)
@click.option("--ours", "flag", flag_value="ours", hidden=True)
@click.option("--theirs", "flag", flag_value="theirs", hidden=True)
@writes(resolve_text)
def command(call: Call, side: str | None, flag: str | None) -> Json:
    """Choose between two clones' versions of a record.

    Without --take it shows where they differ. The version that is not taken stays in the state.

    Example: git workflow resolve --take ours
    """

    chosen = side or flag
    if chosen:
        return resolve.resolve(call.ctx, chosen, call.id)
    return resolve.compare(call.ctx, call.id)
