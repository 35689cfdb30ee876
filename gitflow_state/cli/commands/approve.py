import click

from gitflow_state.actions import gates
from gitflow_state.cli import terminal
from gitflow_state.cli.call import Call, writes
from gitflow_state.errors import Refusal
from gitflow_state.hosts import presence
from gitflow_state.values import Json

key_option = click.option(
    "--key", metavar="FILE", help="Sign with this SSH key, or with its half in an agent."
)


def approve(call: Call, code: str, key: str | None) -> Json:
    if not presence.is_at_terminal() or key:
        return gates.approve(call.ctx, code, key)
    if outcome := terminal.decide(call.ctx, gates.find(call.ctx.state(), code)):
        return outcome
    raise Refusal(
        "not_approved",
        "the gate stays open",
        hint=f"to say no, run `git workflow reject {code} --reason TEXT`",
    )


@click.command("approve")
@click.argument("code")
@key_option
@writes()
def command(call: Call, code: str, key: str | None) -> Json:
    """Say yes to a gate. This is a person's command.

    At a terminal it shows the gate and asks.

    Example: git workflow approve RUN-7K3M9Q2X
    """
    return approve(call, code, key)
