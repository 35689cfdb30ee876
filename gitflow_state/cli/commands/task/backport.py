import click

from gitflow_state.actions.revert import backport
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json


@click.command("backport")
@click.argument("task", metavar="[ID]", required=False)
@click.option("--to", metavar="BRANCH", required=True, help="One of the policy's bases.")
@writes()
def command(call: Call, task: str | None, to: str) -> Json:
    """Repeat a merged Task on another base.

    Without an ID, it is the last to land. It makes a Task that commits the change there. That is
    checked, reviewed and accepted like any other.

    Example: git workflow task backport 7K3M9Q2X --to release/1.x
    """
    return backport(call.ctx, to, task or call.id)
