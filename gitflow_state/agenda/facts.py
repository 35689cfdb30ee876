"""Compares the facts that an agenda entry assumes with this clone. The rules decide; this only compares.

Each check returns None if its fact holds, and otherwise a few words on what it found.
"""

from __future__ import annotations

from gitflow_state.git import worktrees
from gitflow_state.state import fields, local
from gitflow_state.state.reader import State
from gitflow_state.values import Json, listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.git.changes import Commit


def _commit(state: State, branch: str | None) -> str | None:
    """A branch's tip; without a branch, the commit that a new one would start from."""
    if branch:
        return state.repo.tip(branch)
    from gitflow_state.state.bases import base_tip

    return base_tip(state)


def stale(state: State, commit: str | None, files: Json, canonical: Json) -> list[str]:
    """The bound files that differ at `commit` or have been reclassified."""
    found = state.repo.objects.blobs(commit, list(files))
    changed = {path for path in files if found[path] != files[path]}
    return sorted(changed | {path for path in canonical if state.settings["canonical"].get(path) != canonical[path]})


def _knowledge(state: State, fact: Json) -> str | None:
    return listed(stale(state, _commit(state, fact["branch"]), fact["files"], fact["canonical"]), 3) or None


def _trusted(state: State, fact: Json) -> str | None:
    return None if local.is_trusted(state.repo, fact["hash"]) else ""


def _branch(state: State, fact: Json) -> str | None:
    return None if state.repo.tip(fact["branch"]) else ""


def _tip(state: State, fact: Json) -> str | None:
    return None if state.repo.tip(fact["branch"]) == fact["commit"] else ""


def _base(state: State, fact: Json) -> str | None:
    return None if _commit(state, None) == fact["commit"] else ""


def _home(state: State, fact: Json) -> str | None:
    from gitflow_state.state.bases import home_tip

    return None if home_tip(state) == fact["commit"] else ""


def _checked_out(state: State, fact: Json) -> str | None:
    return None if state.repo.branch == fact["branch"] else ""


def _can_switch(state: State, fact: Json) -> str | None:
    return None if state.repo.top and not worktrees.is_stranded(state.repo) else ""


def _born(state: State, fact: Json) -> str | None:
    return None if state.repo.head() or _commit(state, None) else ""


def _has_base(state: State, fact: Json) -> str | None:
    return None if _commit(state, None) else state.settings["base"]


def _landed(state: State, fact: Json) -> str | None:
    from gitflow_state.guard.local_base import lacking

    tip = _commit(state, None)
    return (tip and listed(lacking(state, fact["ids"], tip), 3)) or None


def _not_elsewhere(state: State, fact: Json) -> str | None:
    """With `butForMain`, the main worktree may act on any branch, since the agent in the other may have left."""
    if state.repo.branch == fact["branch"] or (fact.get("butForMain") and state.repo.worktree_name == "."):
        return None
    return worktrees.checkouts(state.repo).get(fact["branch"])


def _clone(state: State, fact: Json) -> str | None:
    return None if local.clone_id(state.repo) == fact["clone"] else ""


def _worktree(state: State, fact: Json) -> str | None:
    return None if state.repo.worktree_name == fact["worktree"] else ""


def _worktree_exists(state: State, fact: Json) -> str | None:
    if state.repo.worktree_name == fact["worktree"]:
        return None
    return None if worktrees.exists(state.repo, fact["worktree"]) else ""


def _covered(state: State, fact: Json) -> str | None:
    tip = state.repo.tip(fact["branch"])
    if tip is None or tip in fact["judged"]:
        return None
    from gitflow_state.guard.task_commits import how_to_drop, own_commits, uncovered

    def faults_after(bases: list[str]) -> list[tuple[Commit, dict[str, str]]]:
        return uncovered(state, own_commits(state, fact["id"], tip, bases), fact["permit"])

    if not faults_after(fact["judged"]):
        return None
    from gitflow_state.guard.local_base import vouched_base

    for commit, faults in faults_after(fact["judged"] + vouched_base(state, fact["id"], tip, fact["judged"])):
        return f"{commit.id[:12]} changes {listed(faults, 3)}; to leave the Plan as it is, {how_to_drop(commit)}"
    return None


def _fetched(state: State, fact: Json) -> str | None:
    """Has this clone the Task's last judged commit, or any copy of its branch?"""
    repo = state.repo
    if repo.tip(fact["branch"]) or repo.objects.id(fact["commit"]):
        return None
    return None if repo.git("for-each-ref", f"refs/remotes/*/{fact['branch']}") else ""


def _pushed(state: State, fact: Json) -> str | None:
    """Has the Task's branch all that its published copy had when it was last fetched?"""
    theirs = state.repo.objects.id(fact["ref"])
    if theirs is None or theirs in fact["known"] or state.repo.is_ancestor(theirs, fact["commit"]):
        return None
    return ""


def _no_reviewer(state: State, fact: Json) -> str | None:
    runners = (state.repo.config(f"workflow.runner.{name}") or "" for name in ("review-implement", "default"))
    return "" if any(map(str.strip, runners)) else None


_CHECKS = {
    "canSwitch": _can_switch, "base": _base, "born": _born, "branch": _branch, "checkedOut": _checked_out,
    "clone": _clone, "ours": _clone, "covered": _covered, "fetched": _fetched, "home": _home, "knowledge": _knowledge,
    "notElsewhere": _not_elsewhere, "tip": _tip, "trusted": _trusted, "worktree": _worktree,
    "worktreeExists": _worktree_exists, "hasBase": _has_base, "landed": _landed, "pushed": _pushed,
    "noReviewer": _no_reviewer,
}  # fmt: skip


def assumed(entry: Json) -> list[Json]:
    """The facts that an entry assumes, all of which this version can check."""
    found: list[Json] = entry["assumes"]
    for fact in found:
        if fact["fact"] not in _CHECKS:
            raise fields.too_new(f"the agenda of {entry['id']} assumes the fact {fact['fact']}")
    return found


def check(state: State, fact: Json) -> str | None:
    return _CHECKS[fact["fact"]](state, fact)
