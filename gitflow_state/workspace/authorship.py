"""Which Plans were written in this clone. It may run those, wherever they are authorized."""

from gitflow_state.git.repo import Repo
from gitflow_state.model.task import Task
from gitflow_state.state import local
from gitflow_state.store.transaction import Transaction


def _is_known(repo: Repo, definition_hash: str) -> bool:
    return local.is_trusted(repo, definition_hash) or local.has_written(repo, definition_hash)


def note(tx: Transaction, task: Task, copied_from: Task | None = None) -> None:
    """Remember a Plan that has just been given, unless it keeps a command from elsewhere."""
    earlier = copied_from or tx.stored_form(task)
    if earlier and set(earlier.all_checks()) & set(task.all_checks()):
        if not _is_known(tx.repo, earlier.definition_hash()):
            return
    local.note_written(tx.repo, task.definition_hash())
