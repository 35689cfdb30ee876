"""Gives a Task its branch, here or in a worktree of its own."""

import os
import re
from itertools import count

from gitflow_state.actions import checkout, work
from gitflow_state.actions.context import Context
from gitflow_state.errors import Conflict, Refusal
from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo
from gitflow_state.guard import facts
from gitflow_state.guard.commit import is_ungoverned
from gitflow_state.guard.commits import base_tip, own_commits
from gitflow_state.guard.state import State
from gitflow_state.model.task import Task
from gitflow_state.rules.task_agenda import FETCH_IT
from gitflow_state.values import short_id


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
    refs = ("refs/heads/", "refs/remotes/origin/")
    return next(
        n for n in names if not state.linked("branch", n) and not any(state.repo.objects.id(r + n) for r in refs)
    )


def _own(state: State, task: Task, branch: str, start: str, head: str) -> None:
    task.branch, task.bases, task.work = branch, [start], work.nothing_yet(state, head)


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
    if task.branch and repo.branch == task.branch:
        return  # even in the middle of a merge, which only a running Step can conclude
    checkout.require_attached(repo, task.branch or state.settings["base"])
    if task.branch:
        require_not_elsewhere(repo, task)
        return checkout.switch(ctx, task.branch)
    current, head = repo.branch, repo.head()
    assert current
    unclaimed = current != state.settings["base"] and not state.linked("branch", current)
    if head and unclaimed and not is_ungoverned(state, current) and not own_commits(state, task.id, head, [start]):
        if head != start and repo.is_ancestor(head, start):
            checkout.require_clean(repo, [])
            checkout.fast_forward(repo, start)
            head = start
        if not facts.stale(state, head, task.knowledge_files, {}):
            return _own(state, task, current, start, head)
    name = free_name(state, task)
    if head == start:  # edits that were begun too early come along
        checkout.require_no_step_here(ctx)
        repo.git("switch", "--quiet", "--no-track", "--create", name)
    else:
        checkout.switch(ctx, "--no-track", "--create", name, start)
    _own(state, task, name, start, start)


def take_aside(ctx: Context, state: State, task: Task) -> str:
    """Check the Task's branch out in a worktree beside the repository, and return its path."""
    repo, start = ctx.repo, starting_point(state, task)
    if task.branch and (path := worktrees.checkouts(repo).get(task.branch)):
        return path
    name = task.branch or free_name(state, task)
    home = repo.common_dir.removesuffix("/.git").removesuffix(".git")
    folder = os.path.join(home + ".worktrees", name.removeprefix("task/").replace("/", "-"))
    path = next(p for n in count(1) if not os.path.lexists(p := folder + f"-{n}" * (n > 1)))
    checkout.forget_lost_worktrees(repo)
    repo.git("worktree", "add", "--quiet", *((path, name) if task.branch else ("--no-track", "-b", name, path, start)))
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
