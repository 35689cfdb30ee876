"""Stops before further workers start, once a Task's budget of tokens is spent."""

from gitflow_state.model.task import Task
from gitflow_state.rules import budgets
from gitflow_state.store import local_questions
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.wording.labels import as_lines
from gitflow_state.wording.tokens import usage_fields


def require_budget(world: Snapshot, task: Task, worker: str) -> None:
    """Ask a person for more, if need be. The Task stays as it is, so no work is done twice."""
    policy = world.project.policy
    if spent := budgets.exhaustion(task, policy):
        why = f"{spent}. Allow {budgets.limit(task, policy):,} more?"
        used = as_lines(usage_fields(task.whole()["usage"]))
        lines = [f"Title: {task.title}", *used, f"Next: {worker}", "A no blocks the Task"]
        raise local_questions.ask(
            world.state, task.id, "budget_renewal", why, lines, is_done_by_a_yes=False
        )
