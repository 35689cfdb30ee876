"""Gives a Task its branch, here or in a worktree of its own."""

import os
import re
from itertools import count

from gitflow_state.actions.context import Context
from gitflow_state.agenda import facts
from gitflow_state.errors import Conflict, Refusal
from gitflow_state.evidence import measuring
from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo
from gitflow_state.guard.staged import is_ungoverned
from gitflow_state.guard.task_commits import own_commits
from gitflow_state.model.task import Task
from gitflow_state.rules.task_agenda import FETCH_IT
from gitflow_state.state.bases import base_tip
from gitflow_state.state.reader import State
from gitflow_state.values import short_id
from gitflow_state.workspace import checkout, shelves

_LONG_LIVED = re.compile(
    r"(?i)main|master|trunk|dev|develop|development|prod|production|staging|stable|next|live|gh-pages|v?\d+\.[\dx.]+"
    r"|(releases?|stable|support|maint|maintenance|lts)([/_-].*)?"
)


def starting_point(state: State, task: Task) -> str:
    """The tip of the Task's branch, or the commit that it will start from."""
    if commit := state.repo.tip(task.branch) if task.branch else base_tip(state):
        return commit
    if task.branch:
        raise Refusal("branch_missing", f"the branch {task.branch} is gone", hint="run `git workflow refresh`")
    raise Refusal(
        "base_missing",
        f"the base branch {state.settings['base']} has no commit",
        hint="make the first commit, which needs no Task, or name the base: `git workflow policy set base BRANCH`",
    )


def free_name(state: State, task: Task) -> str:
    slug = re.sub(r"[\W_]+", "-", task.title.lower())[:40].strip("-") or short_id(task.id).lower()
    folder = "task-" if state.repo.tip("task") else "task/"
    names = (f"{folder}{slug}" + f"-{number}" * (number > 1) for number in count(1))
    return next(
        name
        for name in names
        if not state.linked("branch", name) and not state.repo.tip(name) and not _is_on_a_remote(state.repo, name)
    )


def _is_on_a_remote(repo: Repo, branch: str) -> bool:
    return bool(repo.git("for-each-ref", "--count=1", f"refs/remotes/*/{branch}"))


def _is_shared(state: State, branch: str) -> bool:
    """Might others build on this branch, or deploy from it?"""
    repo, base = state.repo, state.settings["base"]
    upstream = repo.config(f"branch.{branch}.merge")
    return (
        branch == base
        or bool(_LONG_LIVED.fullmatch(branch))
        or upstream not in (None, f"refs/heads/{base}")
        or _is_on_a_remote(repo, branch)
    )


def _can_take_current(state: State, task: Task, start: str) -> bool:
    """A Task takes only a private branch without work of its own, and never moves it."""
    repo = state.repo
    current, head = repo.branch, repo.head()
    if not current or not head or _is_shared(state, current):
        return False
    if state.linked("branch", current) or is_ungoverned(state, current):
        return False
    if head != start and (repo.is_ancestor(head, start) or own_commits(state, task.id, head, [start])):
        return False
    return not facts.stale(state, head, task.knowledge_files, {})


def _own(state: State, task: Task, branch: str, start: str, head: str) -> None:
    task.branch, task.bases, task.work = branch, [start], measuring.nothing_yet(state, head)


def require_not_elsewhere(repo: Repo, task: Task) -> None:
    if task.branch and (path := worktrees.checkouts(repo).get(task.branch)):
        raise Conflict(
            "lease_held",
            f"{task.branch} is checked out in {path}",
            hint="work there, or take other work with `git workflow step start --worktree`",
        )


def take_here(ctx: Context, state: State, task: Task) -> None:
    """Check the Task's branch out in this worktree. A Task without one takes the current branch if it can."""
    repo, start = ctx.repo, starting_point(state, task)
    if task.branch and repo.branch == task.branch:  # even in a merge, which only a running Step can conclude
        if not worktrees.operation(repo):
            ctx.warnings += shelves.put_away(repo, shelves.paused_edits(state, but_for=task.id))
        return
    checkout.require_nothing_stranded(repo)
    if task.branch:
        require_not_elsewhere(repo, task)
        return checkout.switch(ctx, task.branch)
    current, head = repo.branch, repo.head()
    if current and head and _can_take_current(state, task, start):
        ctx.warnings += shelves.put_away(repo, shelves.paused_edits(state))
        return _own(state, task, current, start, head)
    name = free_name(state, task)
    if head == start:  # edits that were begun too early come along
        checkout.require_no_step_here(ctx)
        ctx.warnings += shelves.put_away(repo, shelves.paused_edits(state))
        repo.git("switch", "--quiet", "--no-track", "--create", name)
    else:
        checkout.switch(ctx, name, start)
    _own(state, task, name, start, start)


def take_aside(ctx: Context, state: State, task: Task) -> str:
    """Check the Task's branch out in a worktree beside the repository, and return its path."""
    repo, start = ctx.repo, starting_point(state, task)
    if task.branch and (path := worktrees.checkouts(repo).get(task.branch)):
        return path
    name = task.branch or free_name(state, task)
    home = repo.common_dir.removesuffix("/.git").removesuffix(".git")
    folder = os.path.join(home + ".worktrees", name.removeprefix("task/").replace("/", "-"))
    taken = {worktree.path for worktree in worktrees.listed(repo)}
    paths = (folder + f"-{number}" * (number > 1) for number in count(1))
    path = next(path for path in paths if path not in taken and not os.path.lexists(path))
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
        _own(state, task, name, start, start)
    return path


def recover(ctx: Context, state: State, task: Task) -> None:
    """Follow a renamed branch, or make a deleted one again from the latest commit of it that this clone has."""
    assert task.branch and task.work
    repo, lost = ctx.repo, task.branch
    for name in repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n"):
        if name and name != state.settings["base"] and not state.branch_entry(name):
            renames = repo.run("reflog", "show", "--format=%gs", f"refs/heads/{name}", "--").text
            if f"renamed refs/heads/{lost} to " in renames:
                task.branch = name
                return
    pushed = repo.git("for-each-ref", "--format=%(objectname)", f"refs/remotes/*/{lost}").split()
    newer = [commit for commit in pushed if repo.is_ancestor(task.work.head, commit)]
    fresh = None if task.work.commits else base_tip(state)
    start = next((c for c in (*newer, task.work.head, *pushed, fresh) if c and repo.objects.id(c)), None)
    if start is None:
        raise Refusal("branch_missing", f"this clone lacks the commits of {lost}", hint=FETCH_IT)
    repo.git("branch", "--no-track", lost, start)
