import click

from gitflow_state.actions import hosts, setup
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json, inert


def _text(result: Json) -> str:
    aside = [
        f"A hook of yours that another tool overwrote is in {inert(file)}\n"
        for file in result["setAside"]
    ]
    return "".join(
        [
            "The hooks and the configuration are as they were. The state and the notes are kept.\n",
            *aside,
        ]
    )


@click.command("uninstall")
@writes(_text)
def command(call: Call) -> Json:
    """Remove the hooks, and this clone's set-up of agent hosts. The state and the notes stay.

    Example: git workflow uninstall
    """
    hosts.uninstall_local(call.ctx)
    return setup.uninstall(call.ctx)
