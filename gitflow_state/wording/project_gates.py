"""What the gates of the policy, the Knowledge Map and exceptions show."""

from __future__ import annotations

from gitflow_state.values import counted
from gitflow_state.wording.labels import indented, labelled_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import (
        ExemptionJson,
        KnowledgeMapJson,
        MapEntryJson,
        PolicyJson,
        ProjectJson,
    )


def _setting(value: object) -> str:
    if isinstance(value, list):
        value = ", ".join(value)
    return str(value or "none")


def policy_change_lines(before: PolicyJson, after: PolicyJson) -> list[str]:
    old = dict(before)
    lines = [
        f"{key}: from {_setting(old[key])} to {_setting(value)}"
        for key, value in after.items()
        if value != old[key]
    ]
    if (before["checks"], before["setup"]) != (after["checks"], after["setup"]):
        lines += _command_lines(after)
    return lines


def _command_lines(policy: PolicyJson) -> list[str]:
    """Tell each command of a policy on a line of its own. A yes lets this clone run them."""
    return [
        *labelled_lines("Every Task must pass", policy["checks"]),
        *labelled_lines("Each new worktree runs", policy["setup"]),
    ]


def _documents(entries: list[MapEntryJson]) -> list[str]:
    return [f"{entry['path']} ({entry['category']}, {entry['role']})" for entry in entries]


def _survey_lines(knowledge: KnowledgeMapJson) -> list[str]:
    lines = labelled_lines("No document for", ", ".join(knowledge["gaps"]))
    for conflict in knowledge["conflicts"]:
        lines.append(
            f"Conflict: {', '.join(conflict['paths'])} are all canonical for {conflict['category']}"
        )
    return lines


def _latest(knowledge: KnowledgeMapJson) -> list[MapEntryJson]:
    if knowledge["proposed"] is None:
        return knowledge["entries"]
    return knowledge["proposed"]


def map_change_lines(knowledge: KnowledgeMapJson) -> list[str]:
    old, new = _documents(knowledge["entries"]), _documents(_latest(knowledge))
    removed, added = set(old) - set(new), set(new) - set(old)
    return [
        *(f"- {row}" for row in old if row in removed),
        *(f"+ {row}" for row in new if row in added),
        *_survey_lines(knowledge),
    ]


def first_gate_lines(knowledge: KnowledgeMapJson, project: ProjectJson) -> list[str]:
    """Tell the first Map, and the policy and the baseline that its gate binds too."""
    policy = project["policy"]
    settings = {key: value for key, value in policy.items() if key not in ("checks", "setup")}
    lines = [
        "Agents rely on these documents, and change them only where a Plan says so:",
        *indented(_documents(_latest(knowledge)) or ["none yet"]),
        *_survey_lines(knowledge),
        "Policy:",
        *(f"  {key}: {_setting(value)}" for key, value in settings.items() if value),
        *_command_lines(policy),
        f"Baseline: the history that {policy['base']} has now needs no Task",
    ]
    if project["openWork"]:
        tips = counted(len(project["openWork"]), "other tip")
        lines.append(f"Open work: {tips}, which may be pushed, but not land without a Task")
    directories = ", ".join(project["hookDirectories"])
    return lines + labelled_lines(
        "Allows a commit that only adds the guard's lines in", directories
    )


def _version(version: str | None) -> str:
    return version[:15] if version else "absent"


def exception_lines(exception: ExemptionJson) -> list[str]:
    lines = [
        f"Reason: {exception['reason']}",
        *labelled_lines("Commit", exception["commits"]),
        "Changes:",
    ]
    for edit in exception["changes"]:
        lines.append(f"  {edit['path']} ({_version(edit['old'])} to {_version(edit['new'])})")
    if exception["lands"]:
        lines.append(
            f"Counts as the landing of {exception['lands']}. It differs from what was accepted:"
        )
        lines += exception["difference"]
    return lines
