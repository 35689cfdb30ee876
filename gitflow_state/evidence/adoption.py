"""Gives a new Task the current branch, with the commits that it has already."""

from gitflow_state.errors import Refusal
from gitflow_state.evidence import measuring
from gitflow_state.git.changes import paths_in
from gitflow_state.guard.task_commits import own_commits
from gitflow_state.model.task import Task
from gitflow_state.rules import branching
from gitflow_state.state.bases import base_name, base_tip, is_base
from gitflow_state.state.reader import State
from gitflow_state.workspace import branches, checkout


def adopt_branch(state: State, task: Task, spike_id: str | None) -> list[str]:
    """Return the paths that the commits change. `spike_id` is a Task that gives its branch up."""
    repo, base = state.repo, base_name(state, task.base_branch)
    checkout.require_at_rest(repo)
    head, start = repo.head(), base_tip(state, base)
    fork = head and start and repo.merge_base(head, start)
    if repo.branch is None or is_base(state, repo.branch) or not head or not fork:
        raise Refusal(
            "cannot_adopt",
            f"only a branch off {base} can be adopted",
            hint="put the commits on one: `git switch -c NAME`",
        )
    if (owner := state.branch_entry(repo.branch)) and owner["id"] != spike_id:
        raise Refusal(
            "branch_taken",
            f"{owner['id']} owns {repo.branch}",
            hint="branch off it: `git switch -c NAME`",
        )
    commits = own_commits(state, task.id, head, [fork], base)
    if commits:
        _require_no_one_else_s(state, commits[-1].id, spike_id)
    work = branches.no_work_yet(repo, measuring.fork_point(state, commits, head, fork))
    described = [f"{commit.id[:12]} {commit.subject}" for commit in reversed(commits)]
    branching.take(task, repo.branch, fork, work, described)
    return paths_in(commits)


def _require_no_one_else_s(state: State, commit: str, spike_id: str | None) -> None:
    for other in state.started_tasks():
        tip = other["branch"] and state.repo.tip(other["branch"])
        if tip and other["id"] != spike_id and state.repo.is_ancestor(commit, tip):
            raise Refusal(
                "cannot_adopt",
                f"{commit[:12]} is unfinished work of {other['id']}",
                hint="complete that Task's Step first, or rebase this branch off it",
            )
