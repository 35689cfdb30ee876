"""The notes of format 1, word for word.

Its states vouch for no note, so theirs are known by this. Never edit it.
"""

from gitflow_state.values import Json

_CHANNELS = {
    "command": "relayed by a command",
    "terminal": "witnessed at a terminal",
    "chat": "witnessed in the agent's chat",
    "elicitation": "witnessed in an MCP prompt",
    "ssh": "signed with an SSH key",
}


def notes_of(record: Json) -> dict[str, list[str]]:
    if record["kind"] == "exception" and record["approval"]:
        lines = [
            f"Exception: {record['reason']} ({record['id']})",
            f"Allowed: {_approval(record['approval'])}",
        ]
        return dict.fromkeys(record["commits"], lines)
    if record["kind"] != "task" or record["work"] is None:
        return {}
    completed = [step for step in record["steps"] if step["evidence"]]
    notes = dict.fromkeys(record["work"]["commits"], _part(record, completed))
    for step in completed:
        notes |= dict.fromkeys(step["evidence"]["commits"], _part(record, [step]))
    if record["result"] and record["status"] in ("accepted", "merged"):
        notes[record["work"]["head"]] = _whole(record)
        if record["landing"]:
            notes[record["landing"]["commit"]] = _whole(record)
    return notes


def _approval(approval: Json) -> str:
    return f"{approval['actor']}, {_CHANNELS[approval['channel']]}, {approval['at'][:10]}"


def _plan(task: Json, steps: list[Json]) -> list[str]:
    lines = [
        f"Step: {step['id']} {step['title']}, within {', '.join(step['paths'])}" for step in steps
    ]
    if task["authorizations"]:
        last = task["authorizations"][-1]
        bound = (
            f"plan {last['binds']['planHash'][:8]}, knowledge map"
            f" {last['binds']['knowledgeMapRevision']}"
        )
        lines.append(f"Authorized: {_approval(last)} ({bound})")
    return lines


def _check(run: Json) -> str:
    if run["exitStatus"]:
        outcome = f"failed with status {run['exitStatus']}"
    else:
        outcome = "passed"
    return f"Checked: {run['command']} {outcome} in {run['durationMs'] / 1000:.1f} s"


def _part(task: Json, steps: list[Json]) -> list[str]:
    checks = [_check(run) for step in steps for run in step["evidence"]["checks"]]
    return [f"Task: {task['title']} ({task['id']})", *_plan(task, steps), *checks]


def _whole(task: Json) -> list[str]:
    lines = [f"Task: {task['title']} ({task['id']})"]
    if task["planObjective"]:
        lines.append(f"Objective: {task['planObjective']}")
    lines += _plan(task, task["steps"])
    evidence = [
        *(step["evidence"] for step in task["steps"] if step["evidence"]),
        *task["rechecks"],
    ]
    evidence.sort(key=lambda one: one["recordedAt"])
    lines += {run["command"]: _check(run) for one in evidence for run in one["checks"]}.values()
    review = task["result"]["review"]
    reviewed = (
        f"{review['reviewer']}, {review['independence']}, approved in round {review['rounds']}"
    )
    if review["independence"] == "claimed":
        reviewed = f"No independent review ({reviewed})"
    lines.append(f"Reviewed: {reviewed}")
    lines += [f"Rejected finding: {finding}" for finding in review["rejectedFindings"] if finding]
    if task["acceptance"]:
        lines.append(f"Accepted: {_approval(task['acceptance'])}")
    else:
        lines.append(f"Accepted: not yet; merged unattended under {task['milestoneId']}")
    if task["landing"] and task["landing"]["how"] == "exception":
        lines.append(
            f"Landed: as {task['landing']['commit'][:12]}, with a difference that a person allowed"
        )
    return lines
