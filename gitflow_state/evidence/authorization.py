"""Whether a Plan's authorization still lets this clone work under it."""

from gitflow_state.errors import Refusal
from gitflow_state.git.repo import Repo
from gitflow_state.guard.knowledge import stale_documents
from gitflow_state.model.task import Task
from gitflow_state.rules import binding
from gitflow_state.state import local
from gitflow_state.state.reader import State
from gitflow_state.values import listed


def require_trusted(repo: Repo, record_id: str, definition_hash: str) -> None:
    if not local.is_trusted(repo, definition_hash):
        raise Refusal(
            "not_authorized_here",
            f"{record_id} was authorized in another clone, so this one will not run its commands",
            hint=f"`git workflow next --id {record_id}` shows the gate for this clone",
        )


def staleness(state: State, task: Task, commit: str, *, with_targets: bool) -> Refusal | None:
    """Refuse a commit at which the documents that the Task relies on have changed."""
    relied_on = binding.relied_on(task, with_targets=with_targets)
    if stale := stale_documents(state, commit, relied_on, task.canonical_files):
        return Refusal(
            "knowledge_stale",
            f"the Task's Knowledge Map is stale: {listed(stale)} changed after the Plan was"
            " authorized",
            hint=(
                f"run `git workflow refresh --id {task.id}` to rebind it, then have the Plan"
                " authorized again"
            ),
        )
    return None
