import click

from gitflow_state.actions import setup
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json


@click.command("uninstall")
@writes(lambda result: "The hooks and the configuration are as they were. The state and the notes are kept.\n")
def command(call: Call) -> Json:
    """Remove the hooks. The state and the notes stay.

    Example: git workflow uninstall
    """
    return setup.uninstall(call.ctx)
