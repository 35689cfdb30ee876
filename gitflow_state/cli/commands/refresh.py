import click

from gitflow_state.actions.refresh import refresh
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json


@click.command("refresh")
@writes()
def command(call: Call) -> Json:
    """Catch up with what happened in plain Git.

    It pauses a Step whose branch was left, rebinds stale knowledge, reruns checks after a rebase,
    opens a repair Step for changed content, and recognises a landing.

    Example: git workflow refresh
    """
    return refresh(call.ctx, call.id)
