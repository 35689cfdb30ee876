"""Undoing a merged Task, or repeating it on another base, with a Task of its own."""

from gitflow_state.actions import steps
from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.git import changes
from gitflow_state.guard.local_base import landed_range, require_landed
from gitflow_state.model.task import Task
from gitflow_state.rules import reverts as revert_rules
from gitflow_state.state.bases import base_tip, is_base
from gitflow_state.state.reader import State
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json
from gitflow_state.workspace import authorship, checkout, planning


def revert(ctx: Context, task_id: str | None = None, reason: str | None = None) -> Json:
    """Make the Task that undoes a merged one, by default the last to land.

    As soon as it is authorized, it starts and commits the revert.
    """
    return revert_each(ctx, [task_id or _last_landed(ctx.state())], reason)


def revert_each(ctx: Context, task_ids: list[str], reason: str | None) -> Json:
    """Make a revert for each of these Tasks, and answer for the first."""
    with ctx.transaction("task revert") as tx:
        checkout.require_no_step_here(tx.state)
        tx.reason = reason
        first, *_ = [_plan(tx, ctx.task(tx, name), reason) for name in task_ids]
    return {**steps.start_if_due(ctx, first.id), "reverts": first.reverts}


def backport(ctx: Context, to: str, task_id: str | None = None) -> Json:
    """Make the Task that repeats a merged one on another base, by default the last to land.

    As soon as it is authorized, it starts and commits the change.
    """
    with ctx.transaction("task backport") as tx:
        checkout.require_no_step_here(tx.state)
        original = ctx.task(tx, task_id or _last_landed(tx.state))
        earlier = tx.linked(Task, "backport", original.id)
        task = revert_rules.begin_backport(original, planning.base_for(tx, to), earlier, tx)
        require_landed(tx.state, [original.id], base_tip(tx.state, original.base_branch) or "HEAD")
        fields = {"objective": original.plan_objective, "checks": original.all_checks()}
        planning.give_plan_over(tx, task, _files_of(tx, original), fields)
        authorship.note(tx, task, copied_from=original)
    return {**steps.start_if_due(ctx, task.id), "backports": original.id}


def _plan(tx: Transaction, original: Task, reason: str | None) -> Task:
    task = revert_rules.begin(original, tx)
    require_landed(tx.state, [original.id], base_tip(tx.state, task.base_branch) or "HEAD")
    planning.give_plan_over(tx, task, _files_of(tx, original), {"objective": reason})
    authorship.note(tx, task)
    return task


def _files_of(tx: Transaction, original: Task) -> list[str]:
    files = sorted(changes.between(tx.repo, *landed_range(tx.state, original.id)))
    if not files:
        raise Refusal("no_change", f"{original.id} changed nothing", hint="leave it as it is")
    return files


def _last_landed(state: State) -> str:
    base = base_tip(state, state.repo.branch if is_base(state, state.repo.branch) else None)
    for task in map(state.task, state.tasks_with(base) if base else []):
        if task["landing"] and task["landing"]["commit"] == base:
            return task["id"]
    raise BadInput(
        "usage",
        "the last commit of the base is no Task's landing, so name the Task",
        hint="`git workflow task list --all` or `git workflow why FILE` finds its id",
    )
