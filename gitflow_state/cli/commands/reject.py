import click

from gitflow_state.actions import gates
from gitflow_state.cli.call import Call, reason_option, writes
from gitflow_state.values import Json


@click.command("reject")
@click.argument("code")
@click.argument("words", metavar="[REASON]...", nargs=-1)
@reason_option("Why not. The next worker reads it.", required=False)
@writes()
def command(call: Call, code: str, words: tuple[str, ...], reason: str | None) -> Json:
    """Say no to a gate.

    Example: git workflow reject RUN-7K3M9Q2X --reason "Leave the parser alone"
    """
    given = reason or " ".join(words).strip()[:10_000].encode(errors="replace").decode()
    if not given or (reason and words):
        raise click.UsageError("say why once: with --reason TEXT, or in words after the code")
    return gates.reject(call.ctx, code, given)
