"""Who decided what, and how: approvals, reviews and setbacks."""

from __future__ import annotations

from gitflow_state.wording.labels import Field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import (
        ApprovalJson,
        MilestoneJson,
        ReviewOutcomeJson,
        TaskJson,
    )

_CHANNELS = {
    "command": "relayed by a command",
    "terminal": "witnessed at a terminal",
    "chat": "witnessed in the agent's chat",
    "elicitation": "witnessed in an MCP prompt",
    "inbox": "witnessed in the inbox",
    "ssh": "signed with an SSH key",
    "passkey": "signed with a passkey",
    "forge": "on the forge's word",
}
VIAS = {
    "terminal": "at a terminal",
    "chat": "in the agent's chat",
    "elicitation": "in an MCP prompt",
    "inbox": "in the inbox",
    "agent": "through an agent",
    "script": "from no terminal",
}
_INCIDENTS = {
    "block": "Blocked",
    "answer": "Unblocked",
    "rejection": "Rejected",
    "reopening": "Reopened",
    "dispute": "Rejected finding",
    "concession": "Accepted after all",
    "unanswered": "Unanswered finding",
}


def who(name: str, via: str | None) -> str:
    """A name, and where the command under that name came from."""
    return f"{name} ({VIAS[via]})" if via in VIAS else name


def setback_fields(task: TaskJson) -> list[Field]:
    """Tell each block, answer, rejection and disputed finding, oldest first."""
    found = []
    for incident in task["history"]:
        by = who(incident["by"], incident["via"])
        found.append(
            (_INCIDENTS[incident["kind"]], f"{incident['text']}; by {by}, {incident['at'][:10]}")
        )
    if review := task["review"]:
        told = {incident["text"] for incident in task["history"]}
        found += [
            (_INCIDENTS["dispute"], text) for text in review["rejectedFindings"] if text not in told
        ]
    return found


def actors(approval: ApprovalJson) -> str:
    """Name all who gave an approval."""
    earlier = [one["actor"] for one in approval.get("cosigners", [])]
    return " and ".join([*earlier, approval["actor"]])


def approved(approval: ApprovalJson) -> str:
    words = f"{actors(approval)}, {_CHANNELS[approval['channel']]}, {approval['at'][:10]}"
    if address := approval.get("pullRequest"):
        words += f", in {address}"
    if rule := approval.get("rule"):
        return f"by the standing rule {rule}, approved by {words}"
    return words


def approval_fields(label: str, approval: ApprovalJson | None) -> list[Field]:
    if not approval:
        return []
    return [(label, approved(approval))]


def reviewed(review: ReviewOutcomeJson) -> str:
    if review["independence"] == "forge":
        return f"{review['reviewer']}, on the pull request"
    words = f"{review['reviewer']}, {review['independence']}, approved in round {review['rounds']}"
    if review["independence"] == "claimed":
        words = f"No independent review ({words})"
    if review["via"]:
        words += f", handed in {VIAS[review['via']]}"
    if review["isSigned"]:
        words += ", signed"
    return f"{words}, self-reviewed" if review["isSelf"] else words


def decision_fields(record: TaskJson | MilestoneJson) -> list[Field]:
    """Tell who authorized, reviewed and accepted a Task or a Milestone, and how."""
    found = []
    for approval in record["authorizations"]:
        text = approved(approval)
        if approval["supersededAt"]:
            text += " (superseded)"
        found.append(("Authorized", text))
    if record["kind"] == "task":
        found += setback_fields(record)
        if record["review"]:
            found.append(("Reviewed", reviewed(record["review"])))
    if record["acceptance"]:
        found.append(("Accepted", approved(record["acceptance"])))
    elif record["kind"] == "task" and record["status"] in ("accepted", "merged"):
        found.append(("Accepted", f"not yet; unattended under {record['milestoneId']}"))
    return found
