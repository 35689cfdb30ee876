"""Undoing a merged Task, with a Task of its own."""

from gitflow_state.actions import steps
from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.git import changes
from gitflow_state.guard.local_base import require_landed
from gitflow_state.rules import reverts as revert_rules
from gitflow_state.state.bases import base_tip
from gitflow_state.state.reader import State
from gitflow_state.values import Json
from gitflow_state.workspace import planning, reverts


def revert(ctx: Context, task_id: str | None = None, reason: str | None = None) -> Json:
    """Make the Task that undoes a merged one, by default the last to land.

    As soon as it is authorized, it starts and commits the revert.
    """
    with ctx.transaction("task revert") as tx:
        original = ctx.task(tx, task_id or _last_landed(tx.state))
        task, tx.reason = revert_rules.begin(original, tx), reason
        require_landed(tx.state, [original.id], base_tip(tx.state) or "HEAD")
        files = sorted(changes.between(ctx.repo, *reverts.landed_range(tx.state, original.id)))
        if not files:
            raise Refusal("no_change", f"{original.id} changed nothing", hint="leave it as it is")
        planning.give_plan_over(tx, task, files, {"objective": reason})
    return {**steps.start_if_due(ctx, task.id), "reverts": original.id}


def _last_landed(state: State) -> str:
    base = base_tip(state)
    for task in map(state.task, state.tasks_with(base) if base else []):
        if task["landing"] and task["landing"]["commit"] == base:
            return task["id"]
    raise BadInput(
        "usage",
        "the last commit of the base is no Task's landing, so name the Task to revert",
        hint="`git workflow task list --all` or `git workflow why FILE` finds its id",
    )
