"""Undoes a merged Task's change, on the branch of the Task that reverts it."""

from gitflow_state.git import changes
from gitflow_state.git.scratch import replays
from gitflow_state.guard.local_base import landed_range
from gitflow_state.model.task import Task
from gitflow_state.state.reader import State
from gitflow_state.values import inert, listed


def is_exact(state: State, task_id: str, base: str, head: str) -> bool:
    """Does `base..head` undo a merged Task, and do nothing else?"""
    before, after = landed_range(state, task_id)
    return replays(state.repo, after, state.repo.objects.tree_of(before), base, head)


def apply(state: State, task: Task) -> list[str]:
    """Commit the revert, or leave its conflicts in the work tree. Return what to tell the user."""
    assert task.reverts
    repo = state.repo
    before, after = landed_range(state, task.reverts)
    whole = repo.git("commit-tree", "-m", task.reverts, "-p", before, f"{after}^{{tree}}")
    result = repo.run("revert", "--no-commit", whole)
    if conflicts := repo.git("diff", "--name-only", "--diff-filter=U", "-z").split("\0")[:-1]:
        return [
            f"later work conflicts with the revert in {listed(conflicts)}: resolve that, and commit"
        ]
    if result.ok and not changes.staged(repo):
        repo.run("revert", "--quit")
        return ["its change is already gone from the base; `git workflow task cancel` ends this"]
    if result.ok:
        message = f"{inert(task.title)}\n\nThis reverts {task.reverts}.\n"
        result = repo.run("commit", "--quiet", "--file=-", data=message.encode())
    if not result.ok:
        return [f"the revert is not committed, so finish it by hand: {result.complaint}"]
    return []
