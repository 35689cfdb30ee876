import click

from gitflow_state.actions.ci import ci
from gitflow_state.cli.call import Call, reads
from gitflow_state.values import Json
from gitflow_state.views.audit import verify_text
from gitflow_state.views.reports import sync_text
from gitflow_state.views.wrapping import fitted


def _render(result: Json) -> str:
    if "commits" not in result:
        return sync_text(result)
    return fitted(result["cautions"]) + verify_text(result)


@click.command("ci")
@click.argument("number", type=click.IntRange(1), required=False)
@click.option("--status", is_flag=True, help="Also report to the forge, as git-workflow/BASE.")
@click.option("--record", is_flag=True, help="Record what has landed, as after a push.")
@reads(_render)
def command(call: Call, number: int | None, status: bool, record: bool) -> Json:
    """Check a pull request, or record a merge, in CI.

    It learns which from the variables of GitHub Actions, GitLab CI or Gitea Actions. Elsewhere,
    give the pull request's NUMBER.

    Example: git workflow ci
    """
    if record and number:
        raise click.UsageError("give a NUMBER or --record, not both")
    return ci(call.ctx, number, status, record)
