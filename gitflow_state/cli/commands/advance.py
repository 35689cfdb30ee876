import click

from gitflow_state.actions.advance import advance
from gitflow_state.cli.call import Call, summary_option, timeout_option, writes
from gitflow_state.values import Json


@click.command("advance")
@summary_option
@timeout_option("The limit for each check.")
@writes()
def command(call: Call, summary: str | None, timeout: float | None) -> Json:
    """Do all that needs no input, and say what comes next.

    It completes a running Step that has its commits, catches up with Git, runs a configured
    reviewer, starts the next Step, and merges what is accepted. With --id it keeps to that Task or
    Milestone.

    Example: git workflow advance --summary "The parser now takes empty lines"
    """
    return advance(call.ctx, call.id, summary, timeout)
