import click

from gitflow_state.actions.publish import publish
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json
from gitflow_state.views.markdown import task_markdown
from gitflow_state.views.reports import publish_text


@click.command("publish")
@click.argument("remote", required=False)
@writes(publish_text)
def command(call: Call, remote: str | None) -> Json:
    """Push an accepted Task's branch, sync, and print a text for its pull request.

    Example: git workflow task publish
    """
    outcome = publish(call.ctx, call.id, remote)
    body = task_markdown(call.ctx.state().task(outcome["id"]))
    return {**outcome, "pullRequest": {"title": outcome["title"], "body": body}}
