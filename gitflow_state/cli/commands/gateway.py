import click

from gitflow_state.actions.handshake import handshake
from gitflow_state.cli.call import Call, reads
from gitflow_state.values import Json
from gitflow_state.views.reports import fields_text


@click.group("gateway")
def command() -> None:
    """What an agent's gateway asks before it starts.

    Example: git workflow gateway handshake --json
    """


@command.command("handshake")
@reads(fields_text)
def shake(call: Call) -> Json:
    """Give the versions, the running Steps and the capabilities.

    Example: git workflow gateway handshake --json
    """
    return handshake(call.ctx)
