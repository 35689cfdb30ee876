import click

from gitflow_state.actions.publish import publish
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json
from gitflow_state.views.reports import publish_text


@click.command("publish")
@click.argument("remote", required=False)
@writes(publish_text)
def command(call: Call, remote: str | None) -> Json:
    """Push a finished Task, and open its pull request.

    It syncs first, and opens or updates the pull request through `gh`, `glab` or `tea`. Without
    one of those, it prints the text.

    Example: git workflow task publish
    """
    return publish(call.ctx, call.id, remote)
