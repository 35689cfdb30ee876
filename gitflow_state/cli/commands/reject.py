import click

from gitflow_state.actions import gates
from gitflow_state.cli.call import Call, reason_option, writes
from gitflow_state.values import Json


@click.command("reject")
@click.argument("code")
@reason_option("Why not. The next worker reads it.")
@writes()
def command(call: Call, code: str, reason: str) -> Json:
    """Say no to a gate.

    Example: git workflow reject RUN-7K3M9Q2X --reason "Leave the parser alone"
    """
    return gates.reject(call.ctx, code, reason)
