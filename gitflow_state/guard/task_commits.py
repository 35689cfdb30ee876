"""Which commits are a Task's own, and which of those its Steps do not cover."""

from __future__ import annotations

from gitflow_state.git import changes
from gitflow_state.git.changes import Commit
from gitflow_state.guard.scope import judge
from gitflow_state.state.bases import home_tip
from gitflow_state.state.reader import State
from gitflow_state.values import Json


def own_commits(state: State, task_id: str, tip: str, bases: list[str]) -> list[Commit]:
    """`tip` less the recorded `bases`, the home base and other Tasks' commits. The local base excuses nothing."""
    return [
        commit
        for commit in changes.commits(state.repo, [tip], [*bases, home_tip(state)])
        if task_id in (owners := state.linked("commit", commit.id))
        or not any(owner.startswith("TASK-") for owner in owners)
    ]


def uncovered(state: State, commits: list[Commit], permit: Json) -> list[tuple[Commit, dict[str, str]]]:
    """The commits that neither the permit nor an exception covers, oldest first, each with its faults."""
    suspects = [(commit, faults) for commit in reversed(commits) if (faults := judge(permit, commit.changes))]
    if not suspects:
        return []
    from gitflow_state.guard.exceptions import Exceptions

    exceptions = Exceptions(state)
    return [
        (commit, faults)
        for commit, faults in suspects
        if exceptions.cover({path: commit.changes[path] for path in faults}, commit.first_parent, commit.id) is None
    ]


def how_to_drop(commit: Commit) -> str:
    if len(commit.parents) > 1:
        return f"make the merge {commit.id[:12]} again without them"
    return f"drop the commit with `git rebase --onto {commit.id[:12]}~ {commit.id[:12]}`"


def merged_unaccepted(state: State, entries: list[Json]) -> list[str]:
    """The Tasks, of those with these entries, whose work someone has put on the base before it was accepted."""
    repo = state.repo
    tips = {tip for tip in (repo.tip(state.settings["base"]), home_tip(state)) if tip}
    firsts = {}
    for entry in entries:
        commit, bases = entry["unaccepted"]["commit"], entry["unaccepted"]["bases"]
        if not commit or tips.issubset(bases) or not repo.objects.id(commit):
            continue
        if not any(name.startswith("EXC-") for name in state.linked("commit", commit)):
            firsts[entry["id"]] = commit
    apart = repo.only_in(firsts.values(), tips) if firsts else set()
    dropped = [name for tip in tips for name in state.linked("dropped", tip) if not state.linked("commit", tip)]
    return [*(task_id for task_id, commit in firsts.items() if commit not in apart), *dropped]


def is_merged_early(state: State, entry: Json) -> bool:
    """Does the local base hold commits of a Task that has not completed a Step, and so has recorded none?"""
    repo, known = state.repo, entry["unaccepted"]
    base, tip = repo.tip(state.settings["base"]), repo.tip(entry["branch"])
    if known["commit"] or not base or not tip or base in known["bases"] or base == home_tip(state):
        return False
    fork = repo.merge_base(tip, base)
    if not fork or fork in known["bases"]:
        return False
    from gitflow_state.guard.coverage import Coverage

    covers = Coverage(state, own_commits(state, entry["id"], fork, known["bases"])).covers
    return any(entry["id"] in cover.records for cover in covers.values())
