import click

from gitflow_state.actions import review
from gitflow_state.cli import terminal
from gitflow_state.cli.call import Call, writes
from gitflow_state.model.review import Verdict
from gitflow_state.values import Json


@click.group("review")
def command() -> None:
    """Review finished work.

    Example: git workflow review submit --verdict APPROVED
    """


@command.command("submit")
@click.option("--verdict", type=click.Choice(["APPROVED", "NEEDS_WORK", "REJECTED"], False), required=True)
@click.option("--summary", default="", metavar="TEXT", help="What the reviewer found.")
@writes()
def submit(call: Call, verdict: Verdict, summary: str) -> Json:
    """Record a verdict on a Task's finished work.

    Example: git workflow review submit --verdict NEEDS_WORK --summary "The limit is off by one"
    """
    return review.submit(call.ctx, verdict, summary, call.id, terminal.is_present())
