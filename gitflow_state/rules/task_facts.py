"""The facts about Git and this clone that a Task's answers assume, each with the answer if it
fails.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitflow_state.agenda import actions
from gitflow_state.guard.scope import started_permit
from gitflow_state.model.task import Publication, Task
from gitflow_state.rules import binding
from gitflow_state.rules.entries import act, refresh, wait

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import BranchFact, Fact


FETCH_IT = (
    "push it where it is and fetch it here, or if it is lost for good, make the branch again with"
    " `git branch`"
)


def fresh_knowledge(task: Task, *, with_targets: bool, voids: bool = False) -> Fact:
    return {
        "fact": "knowledge",
        "branch": task.branch,
        "files": binding.relied_on(task, with_targets=with_targets),
        "canonical": task.canonical_files,
        "otherwise": refresh(task.id, "Its knowledge is stale"),
        "voids": voids,
    }


def has_commits(task: Task) -> Fact:
    assert task.branch and task.work
    absent = wait(task.id, f"This clone lacks the commits of {task.branch}; {FETCH_IT}")
    return {"fact": "fetched", "branch": task.branch, "commit": task.work.head, "otherwise": absent}


def has_first_commit(task: Task) -> Fact:
    command = ["git", "commit", "--allow-empty", "--only", "--message", "Start the history"]
    unborn = actions.answer(
        "commit_root", "The repository has no commit to branch from", task.id, command
    )
    return {"fact": "born", "otherwise": unborn}


def has_base(task: Task) -> Fact:
    why = "The base branch was renamed or deleted, so restore it or name the new one"
    return {
        "fact": "hasBase",
        "otherwise": act("resolve", task.id, why, "policy", "set", "base", "BRANCH"),
    }


def branch_exists(task: Task) -> Fact:
    assert task.branch
    gone = refresh(task.id, f"The branch {task.branch} is gone")
    return {"fact": "branch", "branch": task.branch, "otherwise": gone}


def branch_unmoved(task: Task) -> Fact:
    assert task.branch and task.work
    moved = refresh(task.id, f"{task.branch} has moved since its checks ran")
    return {
        "fact": "tip",
        "branch": task.branch,
        "commit": task.work.head,
        "otherwise": moved,
        "voids": True,
    }


def not_elsewhere(task: Task, *, even_if_named: bool = False) -> BranchFact:
    """Assume that no other worktree holds the branch."""
    assert task.branch
    elsewhere = wait(task.id, f"{task.id} is with another worktree, and goes on there")
    otherwise = elsewhere if even_if_named else None
    return {
        "fact": "notElsewhere",
        "branch": task.branch,
        "otherwise": otherwise,
        "unnamed": elsewhere,
    }


def running_here(task: Task) -> list[Fact]:
    """Assume that the running Step is this worktree's, and that its commits and knowledge are in
    order.
    """
    assert task.lease and task.branch and task.work
    lease, running = task.lease, f"Step {task.running_steps[0].id} of {task.id} is running"
    takeover = act(
        "takeover",
        task.id,
        f"{running} in a worktree that is gone",
        "lease",
        "takeover",
        "--id",
        task.id,
    )
    left = refresh(task.id, f"{running}, but {task.branch} is not checked out")
    return [
        {
            "fact": "clone",
            "clone": lease.clone,
            "otherwise": wait(task.id, f"{running} in another clone"),
        },
        {"fact": "worktreeExists", "worktree": lease.worktree, "otherwise": takeover},
        {
            "fact": "worktree",
            "worktree": lease.worktree,
            "otherwise": wait(task.id, f"{running} in another worktree"),
        },
        {"fact": "checkedOut", "branch": task.branch, "otherwise": left},
        _commits_covered(task),
        fresh_knowledge(task, with_targets=False),
    ]


def _commits_covered(task: Task) -> Fact:
    assert task.branch and task.work
    why = "Amend the Plan, which does not cover a commit"
    return {
        "fact": "covered",
        "id": task.id,
        "branch": task.branch,
        "judged": [*task.bases, task.work.head],
        "permit": started_permit(task.whole()),
        "otherwise": act("plan", task.id, why, "task", "plan", "--id", task.id, "--plan", "FILE"),
    }


def nothing_pushed(task: Task, published: Publication) -> Fact:
    """Assume that no one else has pushed to the published branch."""
    assert task.work
    return {
        "fact": "pushed",
        "ref": f"refs/remotes/{published.remote}/{task.branch}",
        "known": [published.head, published.taken],
        "commit": task.work.head,
        "otherwise": refresh(task.id, f"Someone has pushed to {task.branch} on {published.remote}"),
    }


def home_unmoved(task: Task, published: Publication) -> Fact:
    moved = refresh(task.id, "The home base has moved")
    return {"fact": "home", "commit": published.home_seen, "otherwise": moved}
