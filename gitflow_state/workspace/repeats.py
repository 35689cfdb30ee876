"""Undoes a merged Task's change, or repeats it on another base, on the branch of a new Task."""

from gitflow_state.git import changes
from gitflow_state.git.scratch import replays
from gitflow_state.guard.local_base import landed_range
from gitflow_state.model.task import Task
from gitflow_state.state.reader import State
from gitflow_state.values import inert, listed


def _ends(state: State, task: Task) -> tuple[str, str]:
    """Return the commits from which and to which the change of a revert or a backport leads."""
    assert task.original
    before, after = landed_range(state, task.original)
    return (after, before) if task.reverts else (before, after)


def is_exact(state: State, task: Task, base: str, head: str) -> bool:
    """Does `base..head` make that change, and nothing else?"""
    start, end = _ends(state, task)
    return replays(state.repo, start, state.repo.objects.tree_of(end), base, head)


def apply(state: State, task: Task) -> tuple[list[str], list[str]]:
    """Commit the change, or leave its conflicts in the work tree.

    Return what was done, and what went wrong.
    """
    assert task.original
    repo = state.repo
    what, command = ("revert", "revert") if task.reverts else ("backport", "cherry-pick")
    before, after = landed_range(state, task.original)
    whole = repo.git("commit-tree", "-m", task.title, "-p", before, f"{after}^{{tree}}")
    result = repo.run(command, "--no-commit", whole)
    if conflicts := changes.unmerged(repo):
        other = "later work" if task.reverts else "the base"
        where = listed(conflicts)
        return [], [f"{other} conflicts with the {what} in {where}: resolve that, and commit"]
    if result.ok and not changes.staged(repo):
        repo.run(command, "--quit")
        how = "gone from" if task.reverts else "on"
        return [], [f"its change is already {how} the base; `git workflow task cancel` ends this"]
    if result.ok:
        message = f"{inert(task.title)}\n\nThis {what}s {task.original}.\n"
        result = repo.run("commit", "--quiet", "--file=-", data=message.encode())
    if not result.ok:
        return [], [f"the {what} is not committed, so finish it by hand: {result.complaint}"]
    return [f"committed the {what} of {task.original}, so only `advance` is left"], []
