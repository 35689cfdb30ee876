"""Which commits are a Task's own, and which of those its Steps do not cover."""

from __future__ import annotations

from gitflow_state.git import changes
from gitflow_state.git.changes import Commit
from gitflow_state.guard.scope import judge
from gitflow_state.state.bases import base_name, home_tip
from gitflow_state.state.reader import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Permit


def own_commits(
    state: State, task_id: str, tip: str, bases: list[str], base: str | None
) -> list[Commit]:
    """List `tip` less the recorded `bases`, the home `base` and the commits of its other Tasks.

    The local base excuses nothing, since anyone can move it. Nor does work for another base, which
    the Task would carry along unseen.
    """
    found = []
    for commit in changes.commits(state.repo, [tip], [*bases, home_tip(state, base)]):
        owners = state.tasks_with(commit.id)
        if task_id in owners or not any(_lands_on(state, name, base) for name in owners):
            found.append(commit)
    return found


def _lands_on(state: State, task_id: str, base: str | None) -> bool:
    if not state.settings["bases"]:
        return True
    return base_name(state, state.task(task_id)["baseBranch"]) == base_name(state, base)


def uncovered(
    state: State, commits: list[Commit], permit: Permit
) -> list[tuple[Commit, dict[str, str]]]:
    """List the commits that neither the permit nor an exception covers, oldest first, with their
    faults.
    """
    outside = [commit for commit in reversed(commits) if judge(permit, commit.changes)]
    if not outside:
        return []
    from gitflow_state.guard.exceptions import Exceptions

    exceptions = Exceptions(state)
    return [(commit, faults) for commit in outside if (faults := exceptions.faults(permit, commit))]


def how_to_drop(commit: Commit) -> str:
    if len(commit.parents) > 1:
        return f"make the merge {commit.id[:12]} again without them"
    return f"drop the commit with `git rebase --onto {commit.id[:12]}~ {commit.id[:12]}`"
