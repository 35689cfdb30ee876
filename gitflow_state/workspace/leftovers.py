"""Removes the branches and worktrees that the tool made, once their Task has landed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo
from gitflow_state.git.worktrees import Worktree
from gitflow_state.guard.local_base import lacking
from gitflow_state.state import local
from gitflow_state.state.bases import base_tip
from gitflow_state.state.reader import State
from gitflow_state.values import listed
from gitflow_state.workspace import byproducts, checkout
from gitflow_state.workspace.ignored import REPLACEABLE, Ignored


def note_branch(repo: Repo, task_id: str, branch: str) -> None:
    """Remember that the tool has made this branch, in this clone."""
    local.write(local.path(repo, "branches", task_id), os.fsencode(branch))


def _ignored(repo: Repo) -> Iterator[str]:
    return Ignored(repo, REPLACEABLE).files()


def _repositories(top: str) -> Iterator[str]:
    """Yield the repositories below a worktree, even within what is installed there."""
    for folder, folders, _ in os.walk(top):
        if ".git" in folders:
            yield os.path.relpath(folder, top) + "/"
            folders.clear()


@contextmanager
def watching(repo: Repo) -> Iterator[None]:
    """In a worktree of the tool's, count the ignored files that the block makes as disposable."""
    if not checkout.is_own(repo, repo.worktree_name):
        yield
        return
    someone_s = set(_ignored(repo)).difference(byproducts.overlooked(repo))
    try:
        yield
    finally:
        made = (path for path in _ignored(repo) if path not in someone_s)
        byproducts.overlook(repo, [path for path in made if not path.endswith("/")])


def sweep(state: State) -> list[str]:
    """Remove what is left of closed Tasks, and holds nothing else. Return what to tell the user."""
    folder = local.path(state.repo, "branches")
    told: list[str] = []
    pending = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    while pending:
        task_id = pending.pop(0)
        if not state.has(task_id) or state.entry(task_id):
            continue
        note = os.path.join(folder, task_id)
        branch = local.read(note)
        if heir := next((name for name in state.linked("branch", branch) if name > task_id), None):
            note_branch(state.repo, heir, branch)  # it has adopted the branch
            pending.append(heir)
        elif _is_spent(state, task_id, branch) and not _remove(state.repo, branch, told):
            continue
        Path(note).unlink(missing_ok=True)
    return told


def _is_spent(state: State, task_id: str, branch: str) -> bool:
    """Does a closed Task's branch hold only what has landed, or no commit at all?"""
    task, tip = state.task(task_id), state.repo.tip(branch)
    base = base_tip(state, task["baseBranch"])
    if not task["work"] or task["work"]["head"] != tip or not base or state.branch_entry(branch):
        return False
    if task["status"] == "merged":
        return not lacking(state, [task_id], base)
    return task["status"] == "concluded"


def _remove(repo: Repo, branch: str, told: list[str]) -> bool:
    """Remove a branch with its worktree. False if that must wait until no one is working there."""
    if (tip := repo.tip(branch)) is None:
        return True
    for worktree in worktrees.listed(repo):
        if worktree.branch != branch:
            continue
        if not worktree.is_present or not checkout.is_own(repo, worktree.name):
            return False
        if _is_in_use(repo, worktree):
            told.append(f"the worktree {worktree.name} is in use, and goes with a later merge")
            return False
        if why := _remove_worktree(repo, worktree):
            told.append(f"kept the worktree {worktree.path}: {why}")
            return True
        told.append(f"removed the worktree {worktree.name}")
        with suppress(OSError):  # others are left
            os.rmdir(os.path.dirname(worktree.path))
    # `git branch -D` always writes the configuration, which would break a running review's seal.
    if repo.run("update-ref", "-d", f"refs/heads/{branch}", tip).ok:
        told.append(f"deleted the branch {branch}")
        if repo.config(f"branch.{branch}.merge"):
            repo.run("config", "--local", "--remove-section", f"branch.{branch}")
    return True


def _is_in_use(repo: Repo, worktree: Worktree) -> bool:
    """Is it the folder of a running program, such as a shell or an agent?"""
    if worktree.name == repo.worktree_name:
        return True
    import psutil  # 15 ms

    top = os.path.realpath(worktree.path) + os.sep
    return any(f"{one.info['cwd']}/".startswith(top) for one in psutil.process_iter(["cwd"]))


def _remove_worktree(repo: Repo, worktree: Worktree) -> str | None:
    """Remove a worktree, or say why not. Git itself would delete ignored files unasked."""
    with Repo(worktree.path) as there:
        changed, untracked = worktrees.status(there)
        disposable = byproducts.overlooked(there)
        present = [*untracked, *_ignored(there), *_repositories(worktree.path)]
        if held := changed + [path for path in present if path not in disposable]:
            return f"it holds {listed(dict.fromkeys(held), 3)}"
        if hidden := checkout.hidden_edits(there, bool):
            return f"it holds {listed(hidden, 3)}"
        for path in untracked:
            os.unlink(os.path.join(worktree.path, path))
    removal = repo.run("worktree", "remove", worktree.path)
    return None if removal.ok else removal.complaint
