"""A Task's Plan as a document: exported, edited, or submitted as it stands."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from gitflow_state.actions import tasks
from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Refusal, WorkflowError
from gitflow_state.formats import inputs, plan_writer
from gitflow_state.git.patterns import any_match, spelled
from gitflow_state.model.task import Task
from gitflow_state.rules.tasks import require_open
from gitflow_state.values import Json, listed
from gitflow_state.workspace import written_plans

if TYPE_CHECKING:
    from gitflow_state.state.record_types import PlanJson


# A line that was deleted in the editor means the default, not "as it was imported".
_DELETED: Json = {"objective": None, "acceptance": [], "priority": 2, "dependsOn": []}
_NEED_A_TERMINAL = ("editor", "vi", "vim", "nvim", "nano", "pico", "micro", "hx", "sensible-editor")
_GUIDE = """\
<!--
Save and close to submit this Plan. Empty the file to leave the Task as it is.
Each `###` heading is a Step. It needs `- Paths: src/**, tests/**`, and may have `- Check: COMMAND`.
Paths listed under Execution Boundary count for each Step that has none.
Completed Steps must stay as they are.
-->

"""


def _current(task: Task) -> PlanJson:
    """Return a Task's Plan as it reads back the same. A draft without Steps gets one to fill in."""
    plan = task.plan()
    if task.knowledge_map_hash:  # its patterns have been read already
        plan["forbidden"] = [spelled(pattern) for pattern in plan["forbidden"]]
        if "repairPaths" in plan:
            plan["repairPaths"] = [spelled(pattern) for pattern in plan["repairPaths"]]
        for step in plan["steps"]:
            step["paths"] = [spelled(pattern) for pattern in step["paths"]]
    if not plan["steps"]:
        plan["steps"] = [
            {
                "id": "S1",
                "title": task.title,
                "description": "",
                "paths": [],
                "checks": [],
                "dependsOn": [],
            }
        ]
    return plan


def _submit(ctx: Context, seen: Task, plan: object, reason: str | None) -> Json:
    ctx.expected_revision = seen.revision  # what was read must still be what is recorded
    return tasks.plan(ctx, plan, seen.id, reason)


def export(ctx: Context, task_id: str | None = None) -> Json:
    task = ctx.task(ctx.snapshot(any_version=True), task_id)
    plan = _current(task)
    return {
        "id": task.id,
        "revision": task.revision,
        "plan": plan,
        "markdown": plan_writer.write(plan),
        "planText": task.plan_text,
    }


def extend(
    ctx: Context,
    paths: Sequence[str] = (),
    checks: Sequence[str] = (),
    task_id: str | None = None,
    reason: str | None = None,
) -> Json:
    """Submit the Plan that the Task holds, with `paths` added.

    They go to the Steps that have none; else to each unfinished Step; else to repairs.
    """
    task = ctx.task(ctx.snapshot(), task_id, "draft")
    require_open(task)
    plan = _current(task)
    completed = {step.id for step in task.steps if step.evidence}
    unfinished = [step for step in plan["steps"] if step["id"] not in completed]
    if forbidden := [path for path in paths if any_match(task.forbidden, path)]:
        raise Refusal(
            "path_forbidden",
            f"the Plan forbids {listed(forbidden)}, and that wins over any Step's paths",
            hint=(
                "take it out of `forbidden`: `git workflow task export -o FILE`, edit that, then"
                " --plan FILE"
            ),
        )
    if paths and not unfinished:
        plan["repairPaths"] = list(dict.fromkeys([*plan.get("repairPaths", []), *paths]))
    for step in [step for step in unfinished if not step["paths"]] or unfinished:
        step["paths"] = list(dict.fromkeys([*step["paths"], *paths]))
    if lacking := [(step["id"], step["title"]) for step in unfinished if not step["paths"]]:
        raise written_plans.without_paths(task.id, lacking)
    plan["verify"] = list(dict.fromkeys([*plan["verify"], *checks]))
    return _submit(ctx, task, plan, reason)


def edit(
    ctx: Context,
    task_id: str | None = None,
    again: Callable[[WorkflowError], bool] = lambda _: False,
    reason: str | None = None,
) -> Json:
    """Open the Plan in Git's editor.

    `again` is asked after a Plan that is not valid. No edit is ever lost.
    """
    task = ctx.task(ctx.snapshot(), task_id, "draft")
    require_open(task)
    editor = ctx.repo.run("var", "GIT_EDITOR")
    if not editor.ok:
        raise BadInput(
            "no_editor", "no editor is set", hint="set core.editor or $EDITOR, or use --plan FILE"
        )
    if not os.isatty(0) and os.path.basename(editor.text.partition(" ")[0]) in _NEED_A_TERMINAL:
        hint = "use --path GLOB, or `git workflow task export -o FILE` and then --plan FILE"
        raise BadInput(
            "no_terminal", f"{editor.text} needs a terminal, and there is none", hint=hint
        )
    offered = _GUIDE + plan_writer.write(_current(task))
    descriptor, path = tempfile.mkstemp(".md", "PLAN_EDITMSG-", ctx.repo.git_dir)
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(offered)
    while True:
        try:
            _run_editor(editor.text, path)
            with inputs.plan_from(path) as written:
                plan = written.plan
                outcome = _submit(
                    ctx, task, {**_DELETED, **plan} if isinstance(plan, dict) else plan, reason
                )
        except WorkflowError as error:
            if isinstance(error, BadInput) and again(error):
                continue
            if _is_worth_keeping(path, offered):
                error.hint += (
                    f". Your text is kept: git workflow task plan --id {task.id} --plan {path}"
                )
            raise
        os.unlink(path)
        return outcome


def _run_editor(editor: str, path: str) -> None:
    # As Git runs it. Its output goes to stderr, so that stdout can stay one JSON object.
    status = subprocess.run(
        ["sh", "-c", f'{editor} "$@"', editor, path], stdout=2, check=False
    ).returncode
    if status or not inputs.read_text(path).strip():
        if status:
            cause = f"the editor exited with status {status}"
        else:
            cause = "the Plan is empty"
        raise Refusal(
            "edit_aborted",
            f"{cause}, so nothing has changed",
            hint="run the command again to edit it",
        )


def _is_worth_keeping(path: str, offered: str) -> bool:
    with open(path, "rb") as file:
        if file.read().strip() not in (b"", offered.strip().encode()):
            return True
    os.unlink(path)
    return False
