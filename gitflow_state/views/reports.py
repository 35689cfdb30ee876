"""The results of `sync`, `doctor` and the small reads, for people."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from gitflow_state.values import Json, counted
from gitflow_state.views.wrapping import fitted, unwrapped
from gitflow_state.wording.labels import labelled_lines
from gitflow_state.wording.project_gates import owner_lines
from gitflow_state.wording.standing import rule_lines

if TYPE_CHECKING:
    from gitflow_state.state.record_types import PolicyJson


def _warnings(result: Json) -> list[str]:
    return [f"warning: {warning}" for warning in result["warnings"]]


def _exchange_lines(result: Json) -> list[str]:
    lines = []
    if "backup" in result:
        lines.append(
            "Adopted the incoming state. The one from your own `init` is kept as"
            f" {result['backup']}."
        )
        lines += [f"  {name} came over as a draft" for name in result["drafts"]]
    if first := result.get("published"):
        lines.append(
            f"First push to {result['remote']}: published {' and '.join(first['refs'])}, with"
            f" {counted(first['tasks'], 'Task')}. Whoever can fetch from it can now read every"
            " Plan, review, reason and actor's name, and the files that approved exceptions"
            " changed. The output of checks and the reports of workers stay here."
        )
    return (
        lines
        + [f"{name} has landed, and is now merged" for name in result.get("landed", [])]
        + list(result.get("waits", []))
        + _warnings(result)
    )


def sync_text(result: Json) -> str:
    """For `sync` and `state import`."""
    done = []
    if result["received"]:
        done.append(f"took {counted(result['received'], 'record')}")
    if result.get("pushed"):
        done.append("pushed")
    lines = [
        f"{result.get('remote', 'Import')}: {', '.join(done) or 'nothing new in the state'}",
        *_exchange_lines(result),
    ]
    if "waiting" in result:
        lines.append(f"Waiting for a person: git workflow next --id {result['waiting']}")
    return fitted(lines) + unwrapped(result["setUp"])


def publish_text(result: Json) -> str:
    if result.get("alreadyLanded"):
        return fitted(
            [
                *_exchange_lines(result),
                f"Nothing to publish: {result['base']} has this work already.",
            ]
        )
    request = result["pullRequest"]
    lines = [*_exchange_lines(result), f"Pushed {result['branch']} to {result['remote']}."]
    if "address" in request:
        deed = "Opened" if request["isNew"] else "Updated"
        return fitted(lines) + unwrapped([f"{deed} {request['address']}"])
    after = [
        *result["remoteSays"],
        f"Open a pull request into {result['base']}, with this text:",
        "",
    ]
    return fitted(lines) + unwrapped([*after, *request["body"].split("\n")])


def resolve_text(result: Json) -> str:
    if "taken" in result:
        return fitted(
            [f"Took {result['taken']}: {result['id']} is {result['status'].replace('_', ' ')}"]
        )
    lines = [f"Two clones changed {result['recordId']}. For now, {result['inForce']} is in force."]
    for row in result["differences"]:
        lines += [f"  {row['field']}", f"    ours:   {row['ours']}", f"    theirs: {row['theirs']}"]
    return fitted(lines)


def doctor_text(result: Json) -> str:
    lines = [f"repaired: {message}" for message in result["repaired"]]
    for fault in result["faults"]:
        lines += [
            f"fault: {fault['message']}",
            *(f"  {line}" for line in fault["lines"]),
            f"hint: {fault['hint']}",
        ]
    if result["ok"]:
        lines.append("No faults found.")
    return unwrapped(lines)


def fields_text(result: Json) -> str:
    """Show any flat result, a field a line."""
    return unwrapped([f"{key}: {_value_text(value)}" for key, value in result.items()])


def policy_text(policy: Json) -> str:
    lines = []
    for rule in policy["standing"]:
        lines += rule_lines(rule)
        lines += labelled_lines("  Its excepted patterns", " ".join(rule["excepted"]))
    lines += labelled_lines("Owners", owner_lines(cast("PolicyJson", policy)))
    plain = {key: value for key, value in policy.items() if key not in ("standing", "owners")}
    return fields_text(plain) + fitted(lines)


def _value_text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_value_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_value_text, value)) or "none"
    return "none" if value is None else str(value)


def knowledge_text(record: Json) -> str:
    lines = [f"Knowledge Map, revision {record['revision']}: {record['status'].replace('_', ' ')}"]
    lines += [
        f"  {entry['category']:<19}{entry['role']:<11}{entry['path']}"
        for entry in record["entries"]
    ]
    if record["gaps"]:
        lines.append(f"No document for: {', '.join(record['gaps'])}")
    lines += [
        f"Conflict in {item['category']}: {', '.join(item['paths'])}"
        for item in record["conflicts"]
    ]
    lines += [f"Changed since it was reconciled: {path}" for path in record["changed"]]
    return unwrapped(lines)
