import json

import click

from gitflow_state.actions import graph
from gitflow_state.cli.call import Call, reads, writes
from gitflow_state.formats.inputs import read_json
from gitflow_state.state.code_graph import KINDS
from gitflow_state.values import Json


@click.group("graph")
def command() -> None:
    """Record that a code index is current.

    Example: git workflow graph status
    """


@command.command("request")
@click.argument("name", metavar="[KIND]", type=click.Choice(KINDS), required=False)
@click.option(
    "--kind", type=click.Choice(KINDS), default="product", help="Which graph. Default: product."
)
@click.option(
    "--mode",
    type=click.Choice(["fast", "moderate", "full"]),
    default="fast",
    help="How deep to index.",
)
@reads(lambda result: json.dumps(result, indent=2) + "\n")
def request(call: Call, name: str | None, kind: str, mode: str) -> Json:
    """Say what an indexer should index.

    Example: git workflow graph request --kind product --json
    """
    return graph.request(call.ctx, name or kind, mode)


@command.command("bind")
@click.option(
    "--stdin", "from_stdin", is_flag=True, help="Read the request and the evidence from stdin."
)
@click.option("--file", metavar="FILE", help="Read them from a file.")
@writes()
def bind(call: Call, from_stdin: bool, file: str | None) -> Json:
    """Record an indexer's evidence for a request.

    The input is {"request": REQUEST, "evidence": {"provider": NAME, "status": "ready"}}.

    Example: git workflow graph bind --stdin < evidence.json
    """
    if from_stdin == bool(file):
        raise click.UsageError("give either --stdin or --file FILE")
    return graph.bind(call.ctx, read_json(file or "-"))


@command.command("status")
@reads(lambda result: "".join(f"{kind}: {one['status']}\n" for kind, one in result.items()))
def status(call: Call) -> Json:
    """Say whether each graph is current, stale or missing.

    Example: git workflow graph status
    """
    return graph.status(call.ctx)
