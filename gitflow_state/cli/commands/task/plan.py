import sys

import click

from gitflow_state.actions import plans, tasks
from gitflow_state.cli import terminal
from gitflow_state.cli.call import Call, reason_option, writes
from gitflow_state.errors import WorkflowError
from gitflow_state.formats.inputs import plan_from
from gitflow_state.values import Json


@click.command("plan")
@click.option(
    "--plan", "file", metavar="FILE", help="The Plan, in JSON or Markdown; - reads it from stdin."
)
@click.option("--edit", is_flag=True, help="Open the Plan as Markdown in Git's editor.")
@click.option(
    "--path",
    "paths",
    metavar="GLOB",
    multiple=True,
    help="A path for the Steps that have none, or else for what is left to do. Repeatable.",
)
@click.option(
    "--check",
    "checks",
    metavar="CMD",
    multiple=True,
    help="Add a command to run at the end. Repeatable.",
)
@reason_option("Why it changes. The gate shows it.", required=False)
@writes()
def command(
    call: Call,
    file: str | None,
    edit: bool,
    paths: tuple[str, ...],
    checks: tuple[str, ...],
    reason: str | None,
) -> Json:
    """Give a Task its Plan, or amend it.

    Without --plan or --edit it submits the Plan that the Task holds, such as an imported one.
    Completed Steps must stay as they are. The gate shows what changed, and after a yes a Step that
    was running goes on.

    Example: git workflow task plan --path CHANGELOG.md --reason "It needs an entry"
    """
    if edit and (file is not None or paths or checks):
        raise click.UsageError("--edit goes without --plan, --path and --check")
    if file is not None:
        with plan_from(file, paths) as plan:
            plan.add_checks(checks)
            return tasks.plan(call.ctx, plan, call.id, reason)

    def again(error: WorkflowError) -> bool:
        if not call.is_interactive:
            return False
        sys.stderr.write(error.as_text())
        return terminal.prompt("Edit it again? [y/N] ") in ("y", "yes")

    if edit:
        return plans.edit(call.ctx, call.id, again, reason)
    return plans.extend(call.ctx, paths, checks, call.id, reason)
