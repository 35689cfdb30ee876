import gc
from importlib.util import find_spec

import click

from gitflow_state.errors import Broken


@click.command("mcp")
@click.option("--repo", type=click.Path(), help="The repository. Default: the current one.")
@click.option(
    "--actor", metavar="NAME", help="Who acts. Default: $GIT_WORKFLOW_ACTOR, then user.name."
)
@click.option(
    "--json",
    is_flag=True,
    expose_value=False,
    help="Print an error at the start as one JSON object.",
)
def command(repo: str | None, actor: str | None) -> None:
    """Serve the main job to an MCP client, over stdin and stdout.

    `agent install` registers it with the host.

    Example: git workflow mcp --repo ~/project
    """
    if not find_spec("mcp"):
        raise Broken(
            "mcp_missing", "the MCP SDK is not installed", hint="install gitflow-state[mcp]"
        )
    from gitflow_state.mcp.server import build

    server = build(repo, actor)
    gc.freeze()
    gc.enable()
    server.run()
