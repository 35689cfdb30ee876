import os
import sys

import click

from gitflow_state.actions.verify import verify
from gitflow_state.cli.call import Call, reads
from gitflow_state.values import Json
from gitflow_state.views.audit import verify_csv, verify_text


class _WithPaths(click.Command):
    """Takes what follows `--` as paths, as Git does."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--" in args:
            at = args.index("--")
            given = (word if word == "--json" else f"--path={word}" for word in args[at + 1 :])
            args = [*args[:at], *given]
        return super().parse_args(ctx, args)


def _render(result: Json) -> str:
    if click.get_current_context().params["form"] != "csv":
        return verify_text(result)
    sys.stderr.writelines(f"warning: {line}\n" for line in result["faults"] + result["warnings"])
    return verify_csv(result)


def _from_top(call: Call, path: str) -> str:
    here = os.path.relpath(os.getcwd(), call.ctx.repo.directory)
    start = "" if here.startswith("..") or not call.ctx.repo.top else here
    found = os.path.relpath(
        os.path.join(call.ctx.repo.directory, start, path), call.ctx.repo.directory
    )
    return "**" if found == "." else found


@click.command("verify", cls=_WithPaths)
@click.argument("commit_range", metavar="[RANGE] [-- PATH...]", required=False)
@click.option("--accepted", is_flag=True, help="Count only accepted work and exceptions.")
@click.option("--reviewed", is_flag=True, help="Count only work with an independent review.")
@click.option(
    "--approvers",
    metavar="FILE",
    help="Count only signatures by the keys in this allowed-signers file.",
)
@click.option("--since", metavar="DATE", help="Only what reached the branch on this day or later.")
@click.option("--until", metavar="DATE", help="Only what reached it on this day or earlier.")
@click.option("--format", "form", type=click.Choice(["text", "csv"]), help="Default: text.")
@click.option("--path", "paths", multiple=True, hidden=True)
@reads(_render)
def command(
    call: Call,
    commit_range: str | None,
    accepted: bool,
    reviewed: bool,
    approvers: str | None,
    since: str | None,
    until: str | None,
    form: str | None,
    paths: tuple[str, ...],
) -> Json:
    """Say what covers each commit, and fail if one is uncovered.

    It also replays the rules of the records, and checks their signatures and the commits' notes.

    Example: git workflow verify origin/main..HEAD --accepted

    Example: git workflow verify --reviewed --since 2026-10-01 --until 2026-12-31 -- src/payments
    """
    within = [_from_top(call, path) for path in paths]
    return verify(
        call.ctx,
        commit_range,
        accepted,
        approvers,
        since=since,
        until=until,
        paths=within,
        reviewed=reviewed,
    )
