"""Compares the facts that an agenda entry assumes with this clone.

The rules decide; this only compares.
"""

from __future__ import annotations

from gitflow_state.git import worktrees
from gitflow_state.guard.knowledge import stale_for
from gitflow_state.state import local
from gitflow_state.state.bases import base_name, base_tip, home_tip
from gitflow_state.state.reader import State
from gitflow_state.values import listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import (
        BranchFact,
        CoveredFact,
        Entry,
        Fact,
        LandedFact,
        PushedFact,
        TipFact,
    )


_NOTHING_TO_ADD = ""


def violation(state: State, fact: Fact) -> str | None:
    """Return None if a fact holds. Otherwise return a few words on what was found, or no words."""
    if "onlyIn" in fact and fact["onlyIn"] != local.clone_id(state.repo):
        return None
    match fact["fact"]:
        case "knowledge":
            return listed(stale_for(state, fact), 3) or None
        case "covered":
            return _uncovered_commit(state, fact)
        case "landed":
            return _missing_landings(state, fact)
        case "hasBase":
            if base_tip(state, fact.get("base")):
                return None
            return base_name(state, fact.get("base"))
        case "notElsewhere":
            return _other_worktree(state, fact)
        case _:
            return None if holds(state, fact) else _NOTHING_TO_ADD


def holds(state: State, fact: Fact) -> bool:
    repo = state.repo
    match fact["fact"]:
        case "knowledge" | "covered" | "landed" | "hasBase" | "notElsewhere":
            return violation(state, fact) is None
        case "trusted":
            is_lent = bool(fact.get("orGuest")) and local.is_guest(repo)
            return is_lent or local.is_trusted(repo, fact["hash"])
        case "clone" | "ours":
            return local.clone_id(repo) == fact["clone"]
        case "worktree":
            return repo.worktree_name == fact["worktree"]
        case "worktreeExists":
            return repo.worktree_name == fact["worktree"] or worktrees.exists(
                repo, fact["worktree"]
            )
        case "branch":
            return repo.tip(fact["branch"]) is not None
        case "checkedOut":
            return repo.branch == fact["branch"]
        case "tip":
            return repo.tip(fact["branch"]) == fact["commit"]
        case "base":
            return base_tip(state) == fact["commit"]
        case "home":
            return home_tip(state, fact.get("base")) == fact["commit"]
        case "born":
            return bool(repo.head() or base_tip(state))
        case "canSwitch":
            return bool(repo.top) and not worktrees.is_stranded(repo)
        case "fetched":
            return _is_fetched(state, fact)
        case "pushed":
            return _has_what_was_pushed(state, fact)
        case "noReviewer":
            return local.configured_runner(repo, "review-implement") is None


def is_elsewhere(state: State, record_id: str) -> bool:
    """Is an open record left to another clone?"""
    entry = state.entry(record_id)
    return bool(entry and is_left_to_another(state, entry))


def is_left_to_another(state: State, entry: Entry) -> bool:
    return any(fact["fact"] == "ours" and not holds(state, fact) for fact in entry["assumes"])


def _missing_landings(state: State, fact: LandedFact) -> str | None:
    from gitflow_state.guard.local_base import lacking

    tip = base_tip(state, fact.get("base"))
    if tip and (missing := lacking(state, fact["ids"], tip)):
        return listed(missing, 3)
    return None


def _other_worktree(state: State, fact: BranchFact) -> str | None:
    """Return the path of another worktree that holds the branch."""
    repo = state.repo
    if repo.branch == fact["branch"] or (fact.get("butForMain") and repo.worktree_name == "."):
        return None
    return worktrees.checkouts(repo).get(fact["branch"])


def _uncovered_commit(state: State, fact: CoveredFact) -> str | None:
    """Describe the first commit on the Task's branch that its Steps do not cover."""
    tip, judged = state.repo.tip(fact["branch"]), fact["judged"]
    if tip is None or tip in judged:
        return None
    from gitflow_state.guard.task_commits import how_to_drop, own_commits, uncovered

    base = fact.get("base")
    if not uncovered(state, own_commits(state, fact["id"], tip, judged, base), fact["permit"]):
        return None
    from gitflow_state.guard.local_base import vouched_base

    bases = judged + vouched_base(state, fact["id"], tip, judged, base)
    found = uncovered(state, own_commits(state, fact["id"], tip, bases, base), fact["permit"])
    if not found:
        return None
    commit, faults = found[0]
    return (
        f"{commit.id[:12]} changes {listed(faults, 3)}; to leave the Plan as it is,"
        f" {how_to_drop(commit)}"
    )


def _is_fetched(state: State, fact: TipFact) -> bool:
    """Has this clone the Task's last judged commit, or any copy of its branch?"""
    repo = state.repo
    if repo.tip(fact["branch"]) or repo.objects.id(fact["commit"]):
        return True
    return bool(repo.git("for-each-ref", f"refs/remotes/*/{fact['branch']}"))


def _has_what_was_pushed(state: State, fact: PushedFact) -> bool:
    """Has the Task's branch all that its published copy had when it was last fetched?"""
    theirs = state.repo.objects.id(fact["ref"])
    return (
        theirs is None or theirs in fact["known"] or state.repo.is_ancestor(theirs, fact["commit"])
    )
