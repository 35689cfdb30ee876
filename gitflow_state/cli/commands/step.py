import click

from gitflow_state.actions import steps
from gitflow_state.cli.call import Call, summary_option, timeout_option, writes
from gitflow_state.values import Json


@click.group("step")
def command() -> None:
    """Start, complete and pause Steps.

    Example: git workflow step start
    """


@command.command("start")
@click.option("--step", metavar="ID", help="Default: the next one that is ready.")
@click.option("--worktree", is_flag=True, help="Work in a new worktree beside the repository.")
@click.option("--from", "done_on", metavar="BRANCH", help="Take the work that a guest has pushed.")
@writes()
def start(call: Call, step: str | None, worktree: bool, done_on: str | None) -> Json:
    """Start a Step. Commits within its paths now pass.

    Example: git workflow step start --worktree
    """
    if done_on and (step or worktree):
        raise click.UsageError("--from starts all the remaining Steps, in this worktree")
    return steps.start(call.ctx, call.id, [step] if step else [], worktree, done_on=done_on)


@command.command("complete")
@click.option("--step", metavar="ID", help="Default: the one that is running.")
@timeout_option("The limit for each check.")
@summary_option
@writes()
def complete(call: Call, step: str | None, timeout: float | None, summary: str | None) -> Json:
    """Run the Step's checks, and record the evidence.

    A check may take as long as `git config workflow.checkTimeout` says, by default 1800 seconds.

    Example: git workflow step complete
    """
    return steps.complete(call.ctx, call.id, step, timeout, summary)


@command.command("pause")
@writes()
def pause(call: Call) -> Json:
    """Stop the running Step, and give up the lease.

    Example: git workflow step pause
    """
    return steps.pause(call.ctx, call.id)
