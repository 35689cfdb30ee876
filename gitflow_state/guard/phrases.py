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


def approved(approval: Json) -> str:
    return f"{approval['actor']}, {_CHANNELS[approval['channel']]}, {approval['at'][:10]}"


def check_outcome(run: Json) -> str:
    outcome = f"failed with status {run['exitStatus']}" if run["exitStatus"] else "passed"
    return f"{outcome} in {run['durationMs'] / 1000:.1f} s"


def checked(run: Json) -> str:
    return f"{run['command']} {check_outcome(run)}"


def reviewed(review: Json) -> str:
    words = f"{review['reviewer']}, {review['independence']}, approved in round {review['rounds']}"
    return f"No independent review ({words})" if review["independence"] == "claimed" else words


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
