import click

from gitflow_state.actions.why import why
from gitflow_state.cli.call import Call, reads
from gitflow_state.values import Json
from gitflow_state.views.history import why_text


@click.command("why")
@click.argument(
    "target", metavar="[COMMIT|FILE:LINE]", default="HEAD", type=click.Path(readable=False)
)
@reads(why_text)
def command(call: Call, target: str) -> Json:
    """Say which Task a commit or a line comes from.

    It gives the Step, the objective, who authorized and accepted the work and how, the checks and
    the review, also after a squash or a rebase. A FILE alone means its last change. The default is
    HEAD.

    Example: git workflow why src/limit.py:12
    """
    return why(call.ctx, target)
