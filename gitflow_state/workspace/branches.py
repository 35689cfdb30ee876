"""Gives a Task its branch, here or in a worktree of its own."""

import os
import re

from gitflow_state.errors import Conflict, Refusal
from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo
from gitflow_state.guard.knowledge import stale_documents
from gitflow_state.guard.staged import is_ungoverned
from gitflow_state.guard.suspects import changes_hash, paths_hash
from gitflow_state.guard.task_commits import own_commits
from gitflow_state.model.task import Task, Work
from gitflow_state.rules import branching
from gitflow_state.rules.task_facts import FETCH_IT
from gitflow_state.state.bases import base_name, base_tip, is_base
from gitflow_state.state.reader import State
from gitflow_state.values import numbered, short_id, slug
from gitflow_state.workspace import checkout, leftovers, shelves

_LONG_LIVED = re.compile(
    r"(?i)main|master|trunk|dev|develop|development|prod|production|staging|stable|next|live|gh-pages|v?\d+\.[\dx.]+"
    r"|(releases?|stable|support|maint|maintenance|lts)([/_-].*)?"
)


def starting_point(state: State, task: Task) -> str:
    """Return the tip of the Task's branch, or the commit that it will start from."""
    if task.branch:
        if tip := state.repo.tip(task.branch):
            return tip
        raise Refusal(
            "branch_missing", f"the branch {task.branch} is gone", hint="run `git workflow refresh`"
        )
    if base := base_tip(state, task.base_branch):
        return base
    raise Refusal(
        "base_missing",
        f"the base branch {base_name(state, task.base_branch)} has no commit",
        hint=(
            "make the first commit, which needs no Task, or name the base: `git workflow policy set"
            " base BRANCH`"
        ),
    )


def free_name(state: State, task: Task) -> str:
    """Name a branch after the Task, as no Task and no branch here or on a remote is named."""
    repo = state.repo
    folder = "task-" if repo.tip("task") else "task/"
    for name in numbered(folder + (slug(task.title) or short_id(task.id).lower())):
        if (
            not state.linked("branch", name)
            and not repo.tip(name)
            and not _is_on_a_remote(repo, name)
        ):
            break
    return name


def _is_on_a_remote(repo: Repo, branch: str) -> bool:
    return bool(repo.git("for-each-ref", "--count=1", f"refs/remotes/*/{branch}"))


def _is_shared(state: State, branch: str) -> bool:
    """Might others build on this branch, or deploy from it?"""
    repo = state.repo
    upstream = repo.config(f"branch.{branch}.merge")
    return (
        is_base(state, branch)
        or bool(_LONG_LIVED.fullmatch(branch))
        or (upstream is not None and not is_base(state, upstream.removeprefix("refs/heads/")))
        or _is_on_a_remote(repo, branch)
    )


def _can_take_current(state: State, task: Task, start: str) -> bool:
    """May the Task take the current branch?

    Only a private one without work of its own, and unmoved.
    """
    repo = state.repo
    current, head = repo.branch, repo.head()
    if not current or not head or _is_shared(state, current):
        return False
    if state.linked("branch", current) or is_ungoverned(state, current):
        return False
    if head != start and (
        repo.is_ancestor(head, start)
        or own_commits(state, task.id, head, [start], task.base_branch)
    ):
        return False
    return not stale_documents(state, head, task.knowledge_files, {})


def no_work_yet(repo: Repo, start: str) -> Work:
    """Describe the change of a Task that has no commit beyond `start`."""
    return Work(
        base=start,
        head=start,
        tree=repo.objects.tree_of(start),
        commits=[],
        files=0,
        stat=[],
        paths_hash=paths_hash({}),
        changes_hash=changes_hash({}),
    )


def require_not_elsewhere(repo: Repo, task: Task) -> None:
    if task.branch and (path := worktrees.checkouts(repo).get(task.branch)):
        raise Conflict(
            "lease_held",
            f"{task.branch} is checked out in {path}",
            hint="work there, or take other work with `git workflow step start --worktree`",
        )


def take_here(state: State, task: Task) -> list[str]:
    """Check the Task's branch out in this worktree. Return what to tell the user."""
    repo, start = state.repo, starting_point(state, task)
    if task.branch and repo.branch == task.branch:
        if worktrees.operation(repo):  # such as a merge, which only a running Step can conclude
            return []
        return shelves.put_away(repo, shelves.paused_edits(state, but_for=task.id))
    checkout.require_nothing_stranded(repo)
    if task.branch:
        require_not_elsewhere(repo, task)
        return checkout.switch(repo, task.branch)
    return _take_first_branch(state, task, start)


def _take_first_branch(state: State, task: Task, start: str) -> list[str]:
    """Give the Task the current branch if it can take that, and else a new one."""
    repo = state.repo
    current, head = repo.branch, repo.head()
    if current and head and _can_take_current(state, task, start):
        branching.take(task, current, start, no_work_yet(repo, head))
        return shelves.put_away(repo, shelves.paused_edits(state))
    name = free_name(state, task)
    if head == start:  # edits that were begun too early come along
        checkout.require_no_step_here(state)
        told = shelves.put_away(repo, shelves.paused_edits(state))
        repo.git("switch", "--quiet", "--no-track", "--create", name)
    else:
        told = checkout.switch(repo, name, start)
    leftovers.note_branch(repo, task.id, name)
    branching.take(task, name, start, no_work_yet(repo, start))
    return told


def take_aside(state: State, task: Task) -> str:
    """Check the Task's branch out in a worktree beside the repository, and return its path."""
    repo, start = state.repo, starting_point(state, task)
    if task.branch and (path := worktrees.checkouts(repo).get(task.branch)):
        return path
    name = task.branch or free_name(state, task)
    path = _free_folder(repo, name)
    if not task.branch:
        target = ["--no-track", "-b", name, path, start]
    elif checkout.is_reserved(repo, name):
        target = ["--force", path, name]
    else:
        target = [path, name]
    repo.git("worktree", "add", "--quiet", *target)
    with Repo(path) as there:
        checkout.mark_as_own(there)
    if not task.branch:
        leftovers.note_branch(repo, task.id, name)
        branching.take(task, name, start, no_work_yet(repo, start))
    return path


def _free_folder(repo: Repo, branch: str) -> str:
    home = repo.common_dir.removesuffix("/.git").removesuffix(".git")
    folder = os.path.join(home + ".worktrees", branch.removeprefix("task/").replace("/", "-"))
    taken = {worktree.path for worktree in worktrees.listed(repo)}
    return next(
        path for path in numbered(folder) if path not in taken and not os.path.lexists(path)
    )


def recover(state: State, task: Task) -> None:
    """Follow a renamed branch, or make a deleted one again from its latest commit in this clone."""
    assert task.branch and task.work
    repo, lost = state.repo, task.branch
    if name := _new_name(state, lost):
        branching.rename(task, name)
        return
    pushed = repo.git("for-each-ref", "--format=%(objectname)", f"refs/remotes/*/{lost}").split()
    newer = [commit for commit in pushed if repo.is_ancestor(task.work.head, commit)]
    candidates = [*newer, task.work.head, *pushed]
    if not task.work.commits and (base := base_tip(state, task.base_branch)):
        candidates.append(base)
    start = next(filter(repo.objects.id, candidates), None)
    if start is None:
        raise Refusal("branch_missing", f"this clone lacks the commits of {lost}", hint=FETCH_IT)
    repo.git("branch", "--no-track", lost, start)


def _new_name(state: State, lost: str) -> str | None:
    """Find in the reflogs what a branch was renamed to."""
    repo = state.repo
    for name in repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n"):
        if name and not is_base(state, name) and not state.branch_entry(name):
            reflog = repo.run("reflog", "show", "--format=%gs", f"refs/heads/{name}", "--").text
            if f"renamed refs/heads/{lost} to " in reflog:
                return name
    return None


def take_from_others(state: State, task: Task) -> list[str]:
    """Check the Task's branch out here.

    A worktree that holds it is detached, and keeps its files.
    """
    assert task.branch
    repo = state.repo
    checkout.require_no_step_here(state)
    checkout.require_clean(repo, [])
    if path := worktrees.checkouts(repo).get(task.branch):
        with Repo(path) as there:
            there.git("switch", "--quiet", "--detach")
    if not repo.tip(task.branch):
        recover(state, task)
    return checkout.switch(repo, task.branch)
