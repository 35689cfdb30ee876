import click

from gitflow_state.actions import tasks
from gitflow_state.actions.inputs import read_json
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json


@click.command("plan")
@click.option("--plan", "file", metavar="FILE", required=True, help="The Plan; - reads it from stdin.")
@writes()
def command(call: Call, file: str) -> Json:
    """Give a Task its Plan, or amend it.

    Completed Steps must stay as they are. The gate shows what changed.

    Example: git workflow task plan --plan plan.json
    """
    return tasks.plan(call.ctx, read_json(file), call.id)
