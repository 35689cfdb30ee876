import click

from gitflow_state.actions import queries
from gitflow_state.cli.call import Call, reads, writes
from gitflow_state.values import Json
from gitflow_state.views.reports import fields_text


@click.group("lease")
def command() -> None:
    """See or take the lease on a running Step.

    Example: git workflow lease show
    """


@command.command("show")
@reads(fields_text)
def show(call: Call) -> Json:
    """Show which clone and worktree hold a Task.

    Example: git workflow lease show --id 7K3M9Q2X
    """
    return queries.lease(call.ctx, call.id)


@command.command("takeover")
@writes()
def takeover(call: Call) -> Json:
    """Move a running Step to this worktree.

    Example: git workflow lease takeover --id 7K3M9Q2X
    """
    from gitflow_state.actions import steps  # `lease show` needs no models

    return steps.take_over(call.ctx, call.id)
