import click

from gitflow_state.actions import hosts, setup
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json


@click.command("uninstall")
@writes(lambda result: "The hooks and the configuration are as they were. The state and the notes are kept.\n")
def command(call: Call) -> Json:
    """Remove the hooks, and this clone's set-up of agent hosts. The state and the notes stay.

    Example: git workflow uninstall
    """
    hosts.uninstall_local(call.ctx)
    return setup.uninstall(call.ctx)
