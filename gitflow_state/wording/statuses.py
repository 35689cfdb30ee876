"""A status in few words, and its colour."""

from __future__ import annotations

from gitflow_state.wording.labels import spaced

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import TaskJson

_SHORT = {
    "awaiting_execution_authorization": "to authorize",
    "awaiting_review": "to review",
    "awaiting_final_acceptance": "to accept",
    "awaiting_approval": "to approve",
}
_TONES = {
    "good": (
        "accepted",
        "merged",
        "completed",
        "approved",
        "materialized",
        "finished",
        "pass",
        "concluded",
    ),
    "busy": ("authorized", "in_progress", "active", "awaiting_review", "open"),
    "bad": ("blocked", "failed", "limit", "rejected", "needs_work", "unverified", "fail"),
}


def is_delivered(task: TaskJson) -> bool:
    """Is a Task's work on the base, or for a spike, its finding in?"""
    return task["status"] in ("merged", "concluded") and not task["isReverted"]


def short_status(status: str) -> str:
    """A status in a word or two, for a column."""
    return _SHORT.get(status) or spaced(status)


def tone(status: str) -> str:
    """Name a status's colour: `good`, `busy`, `bad`, `person` or `quiet`."""
    for name, statuses in _TONES.items():
        if status.lower() in statuses:
            return name
    if status.startswith("awaiting_"):
        return "person"
    return "quiet"
