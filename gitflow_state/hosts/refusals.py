"""What an agent's tools may never do, in the words of the refusal."""

from __future__ import annotations

from gitflow_state.errors import Refusal

# What in the Git directory the guard rests on.
GUARD_FILES = (
    "hooks",
    "hooks.user",
    "config",
    "config.worktree",
    "packed-refs",
    "reftable",
    "refs/workflow",
    "workflow",
)


def for_the_person() -> Refusal:
    return Refusal(
        "gate_needs_person",
        "only the user answers a gate",
        hint="show them the gate that `git workflow next` prints, whole, and end the turn",
    )


def for_the_reviewer() -> Refusal:
    return Refusal(
        "gate_needs_person",
        "only a person approves or merges a pull request",
        hint="give the user its address, and end the turn; later, `git workflow sync` looks",
    )


def guard_stays_on(what: str) -> Refusal:
    return Refusal(
        "guard_protected",
        f"{what}, which is not an agent's to do",
        hint="follow `git workflow next`; if the guard is in the way, stop and tell the user why",
    )
