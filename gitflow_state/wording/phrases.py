"""How approvals, checks and reviews are put into words, from stored JSON, so that a read needs no model."""

from __future__ import annotations

from gitflow_state.values import Json

_CHANNELS = {
    "command": "relayed by a command",
    "terminal": "witnessed at a terminal",
    "chat": "witnessed in the agent's chat",
    "elicitation": "witnessed in an MCP prompt",
    "ssh": "signed with an SSH key",
}

VIAS = {
    "terminal": "at a terminal",
    "chat": "in the agent's chat",
    "elicitation": "in an MCP prompt",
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


def setbacks(task: Json) -> list[tuple[str, str]]:
    """A label and a text for each block, answer, rejection and disputed finding, oldest first."""
    told = [
        (_INCIDENTS[one["kind"]], f"{one['text']}; by {who(one['by'], one['via'])}, {one['at'][:10]}")
        for one in task["history"]
    ]
    known = {one["text"] for one in task["history"]}
    rejected = task["review"]["rejectedFindings"] if task["review"] else []
    return told + [(_INCIDENTS["dispute"], finding) for finding in rejected if finding not in known]


def approved(approval: Json) -> str:
    return f"{approval['actor']}, {_CHANNELS[approval['channel']]}, {approval['at'][:10]}"


def check_outcome(run: Json) -> str:
    outcome = f"failed with status {run['exitStatus']}" if run["exitStatus"] else "passed"
    return f"{outcome} in {run['durationMs'] / 1000:.1f} s"


def checked(run: Json) -> str:
    return f"{run['command']} {check_outcome(run)}"


def reviewed(review: Json) -> str:
    words = f"{review['reviewer']}, {review['independence']}, approved in round {review['rounds']}"
    if review["independence"] != "claimed":
        return words
    return f"No independent review ({words})" + (f", handed in {VIAS[review['via']]}" if review["via"] else "")


def last_checks(task: Json) -> list[Json]:
    """The latest run of each command."""
    evidence = [*(step["evidence"] for step in task["steps"] if step["evidence"]), *task["rechecks"]]
    runs = (run for one in sorted(evidence, key=lambda one: one["recordedAt"]) for run in one["checks"])
    return list({run["command"]: run for run in runs}.values())


def objective(task: Json) -> str | None:
    found: str | None = task["planObjective"] or (task["brief"] and task["brief"]["goal"])
    return found


def title(record: Json) -> str:
    """A few words for any record."""
    named = record.get("title") or record.get("goal") or record.get("name")
    if record["kind"] == "exception":
        named = record["reason"]
    return str(named or record["kind"].replace("_", " ").title())
