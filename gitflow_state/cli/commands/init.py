import click

from gitflow_state.actions import hosts, setup
from gitflow_state.cli import terminal
from gitflow_state.cli.call import Call, writes
from gitflow_state.hosts.known import SETUPS
from gitflow_state.state import reader
from gitflow_state.state.bases import home_ref
from gitflow_state.values import Json


@click.command("init")
@click.option(
    "--approval",
    type=click.Choice(["relayed", "witnessed", "signed"]),
    help="The least proof of a yes.",
)
@click.option("--approvers", metavar="FILE", help="An SSH allowed-signers file.")
@click.option("--base", metavar="BRANCH", help="The branch that Tasks start from and land on.")
@click.option(
    "--landing", type=click.Choice(["local", "forge"]), help="Merge here, or through pull requests."
)
@click.option(
    "--check",
    "checks",
    metavar="COMMAND",
    multiple=True,
    help="A check of every Task, or '' for none. Repeatable. Default: the tests that it finds.",
)
@click.option(
    "--agent",
    "agents",
    type=click.Choice(list(SETUPS), False),
    multiple=True,
    help="Set this host up too. Repeatable.",
)
@click.option(
    "--light/--no-light",
    default=None,
    help="Let small Tasks start without asking: the standing rule `everyday`.",
)
@writes()
def command(
    call: Call,
    approval: str | None,
    approvers: str | None,
    base: str | None,
    landing: str | None,
    checks: tuple[str, ...],
    agents: tuple[str, ...],
    light: bool | None,
) -> Json:
    """Set this repository up. It is safe to repeat.

    Scans for documents, installs the hooks and opens the Knowledge Map's gate. It changes no
    tracked file.

    Example: git workflow init --light --agent claude
    """
    repo = call.ctx.repo
    for host in agents:
        hosts.check(call.ctx, host)
    asks = call.is_interactive and not reader.is_initialized(repo)
    if asks and landing is None and home_ref(repo, base or setup.usual_base(repo)):
        reply = terminal.prompt(
            "Land Tasks by a local merge, or by pull requests on a forge? [Local/forge] "
        )
        landing = "forge" if reply.startswith("f") else "local"
    if asks and light is None:
        question = "Let small Tasks start without asking, so that you only accept them? [y/N] "
        light = terminal.prompt(question) in terminal.YES
    outcome = setup.init(
        call.ctx, approval, approvers, base, landing, list(checks) or None, bool(light)
    )
    for host in agents:
        outcome["setUp"] += hosts.install(call.ctx, host)["setUp"]
    return outcome
