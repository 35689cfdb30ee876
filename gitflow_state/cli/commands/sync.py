import click

from gitflow_state.actions.sync import sync
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json
from gitflow_state.views.reports import sync_text

join_option = click.option(
    "--join",
    is_flag=True,
    help="Replace an unrelated state: keep it under a backup ref, and its open Tasks as drafts.",
)


def unasked(call: Call, outcome: Json) -> Json:
    """Tell a person of a gate that waits, without asking it: taking state opens none."""
    if call.as_json or outcome["next"]["action"] != "approve":
        return outcome
    return {**outcome, "next": None, "waiting": outcome["next"]["id"]}


@click.command("sync")
@click.argument("remote", required=False)
@click.option(
    "--fetch-only", is_flag=True, help="Push nothing and install no hooks, as for CI or a reviewer."
)
@join_option
@click.option(
    "--branch", metavar="NAME", help="Carry the state on this ordinary branch, from now on."
)
@click.option(
    "--approvers",
    metavar="FILE",
    help="Pin these SSH keys: a Plan that one signed may run in this clone.",
)
@writes(sync_text)
def command(
    call: Call,
    remote: str | None,
    fetch_only: bool,
    join: bool,
    branch: str | None,
    approvers: str | None,
) -> Json:
    """Exchange the workflow state with a remote.

    It checks what it fetches, merges record by record, notices Tasks that a forge has merged, and
    holds back a likely secret. In a fresh clone it is the whole set-up.

    Example: git workflow sync origin
    """

    return unasked(call, sync(call.ctx, remote, fetch_only, join, branch, approvers))
