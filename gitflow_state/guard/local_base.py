"""What the local base really holds.

Anyone can move it, so neither its commits nor a recorded landing go unchecked.
"""

from __future__ import annotations

from gitflow_state.errors import Refusal
from gitflow_state.git import changes
from gitflow_state.guard.coverage import UNATTENDED, Coverage
from gitflow_state.guard.landings import found_in
from gitflow_state.state.bases import base_name, baseline, home_tip, local_tip
from gitflow_state.state.reader import State
from gitflow_state.values import counted, listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import TaskJson


def vouched_base(
    state: State, task_id: str, tip: str, bases: list[str], base: str | None
) -> list[str]:
    """Find where `tip` leaves the local base, if all that is new up to there may be relied on.

    That is others' accepted work, and exceptions. After `git pull --rebase` it has new ids, which
    no record names.
    """
    local = local_tip(state, base)
    fork = local and state.repo.merge_base(tip, local)
    if not fork or fork in bases:
        return []
    commits = changes.commits(state.repo, [fork], [*bases, home_tip(state, base)])
    if not commits:
        return []
    coverage = Coverage(state, commits)
    if coverage.below(UNATTENDED) or task_id in coverage.landings:
        return []
    return [fork]


def require_accepted_merge(state: State, base: str, merged: list[str]) -> None:
    """Refuse a merge into a base that brings in unaccepted work.

    It may bring finished work, exceptions, and what a remote's base has already.
    """
    repo = state.repo
    published = repo.git("for-each-ref", "--format=%(objectname)", f"refs/remotes/*/{base}").split()
    commits = changes.commits(repo, merged, [repo.head(), *published, *baseline(state, merged[0])])
    if faults := Coverage(state, commits, onto=base).below(UNATTENDED):
        raise Refusal(
            "unaccepted_commit",
            f"this merge would put {counted(len(faults), 'commit')} on {base} that no one has"
            " accepted",
            lines=faults[:20],
            hint=(
                "run `git merge --abort`; then finish the Task, make one with `git workflow task"
                " new --adopt` on that branch, or have a person run `git workflow allow --commit"
                " RANGE`"
            ),
        )


def lacking(state: State, task_ids: list[str], tip: str) -> list[str]:
    """List the merged Tasks among these whose work is not in the history of `tip`, even rebased."""
    repo = state.repo
    landed = [
        (task, task["landing"]["commit"]) for task in map(state.task, task_ids) if task["landing"]
    ]
    absent = repo.run("rev-list", "-1", *(commit for _, commit in landed), f"^{tip}")
    if absent.ok and not absent.out:
        return []
    return [
        task["id"]
        for task, commit in landed
        if not repo.is_ancestor(commit, tip) and not _is_rewritten_in(state, task, tip)
    ]


def _is_rewritten_in(state: State, task: TaskJson, tip: str) -> bool:
    """Is a Task's work there under other ids?

    A rebase through a conflict cannot be replayed, so there a person's `allow --commit` on its
    files counts.
    """
    result = task["result"]
    if result is None:
        return False
    commits = changes.commits(state.repo, [tip], [result["base"], *task["bases"]])
    files = {file["path"] for file in result["stat"]}
    if any(state.is_excepted(commit.id) and files & commit.changes.keys() for commit in commits):
        return True
    return task["id"] in found_in(state, commits)


def require_landed(state: State, task_ids: list[str], tip: str) -> None:
    missing = lacking(state, task_ids, tip)
    if not missing:
        return
    task = state.task(missing[0])
    landing, base = task["landing"], base_name(state, task["baseBranch"])
    assert landing
    raise Refusal(
        "landing_missing",
        f"the base lacks the work of {listed(missing)}, which is recorded as merged into {base}",
        hint=(
            f"pull the base, or `git merge {landing['commit'][:12]}` on it; if a rebase changed the"
            " work, `allow --commit` that"
        ),
    )


def landed_range(state: State, task_id: str) -> tuple[str, str]:
    """Return the commits before and after a merged Task's change."""
    repo, task = state.repo, state.task(task_id)
    work, result, landing = task["work"], task["result"], task["landing"]
    assert work and result and landing
    if repo.objects.id(work["head"]) and landing["how"] != "exception":
        return work["base"], work["head"]
    commits = changes.commits(repo, [landing["commit"]], [result["base"], *task["bases"]])
    own = {landing["commit"], *Coverage(state, commits).commits_of(task_id)}
    oldest = next(commit for commit in reversed(commits) if commit.id in own)
    return oldest.parents[0], landing["commit"]
