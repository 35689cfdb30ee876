import click

from gitflow_state.actions.verify import verify
from gitflow_state.cli.call import Call, reads
from gitflow_state.values import Json
from gitflow_state.views.reports import verify_text


@click.command("verify")
@click.argument("commit_range", metavar="[RANGE]", required=False)
@click.option("--accepted", is_flag=True, help="Count only accepted work and exceptions.")
@click.option(
    "--approvers",
    metavar="FILE",
    help="Count only signatures by the keys in this allowed-signers file.",
)
@reads(verify_text)
def command(call: Call, commit_range: str | None, accepted: bool, approvers: str | None) -> Json:
    """Say what covers each commit, and fail if one is uncovered.

    It also replays the rules of the records, and checks their signatures and the commits' notes.

    Example: git workflow verify origin/main..HEAD --accepted
    """
    return verify(call.ctx, commit_range, accepted, approvers)
