import click

from gitflow_state.actions import landed, merge
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json


@click.command("merge")
@click.option(
    "--landed",
    "commit",
    metavar="COMMIT",
    help="It is on the base already, as this commit or range.",
)
@writes()
def command(call: Call, commit: str | None) -> Json:
    """Land an accepted Task on the base.

    With --landed, record a landing that was made elsewhere. If that differs from what was accepted,
    a gate shows the difference.

    Example: git workflow task merge
    """
    if commit is None:
        return merge.merge(call.ctx, call.id)
    return landed.declare(call.ctx, commit, call.id)
