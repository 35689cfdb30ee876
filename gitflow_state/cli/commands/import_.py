import click

from gitflow_state.actions import imports
from gitflow_state.agenda.reading import next_for
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json
from gitflow_state.views.imports import import_text


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--dry-run", is_flag=True, help="Show what would be imported, and change nothing.")
@writes(import_text)
def command(call: Call, files: tuple[str, ...], dry_run: bool) -> Json:
    """Bring open work from another task tool in as drafts.

    It reads Spec Kit, OpenSpec, Kiro, Task Master, Backlog.md, beads and LP plans. A folder is
    searched for their files. Nothing is authorized, and importing again makes no duplicates.

    Example: git workflow import specs/001-login/tasks.md --dry-run
    """

    with call.patiently():
        result = imports.run(call.ctx, files, dry_run)
    if call.as_json and result["tasks"]:
        return {**result, "next": next_for(call.ctx.state(), result["tasks"][0])}
    return result
