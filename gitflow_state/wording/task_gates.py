"""What the gates of Tasks and of Milestones show."""

from __future__ import annotations

from gitflow_state.values import counted
from gitflow_state.wording.decisions import reviewed, setback_fields
from gitflow_state.wording.labels import as_lines, indented, labelled, labelled_lines
from gitflow_state.wording.plans import aim_fields, brief_fields, plan_lines
from gitflow_state.wording.questioning import questioning_fields
from gitflow_state.wording.work import (
    check_lines,
    file_change,
    file_count,
    last_checks,
    listed_files,
    unlisted_files,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitflow_state.state.record_types import MilestoneJson, PlanJson, TaskJson


_UNATTENDED = (
    "UNATTENDED: a member with passing checks, no caution and an isolated or sealed review merges"
    " into the local base without asking. Nothing reaches a remote's base before you accept the"
    " Milestone."
)


def authorization_lines(task: TaskJson, plan: PlanJson) -> list[str]:
    """Tell the Brief and the whole Plan, and what has happened to the Task so far."""
    lines = as_lines(brief_fields(task["brief"]))
    lines += _marked_if_amended(task, plan_lines(plan))
    if not task["targetsMustChange"]:
        lines += labelled_lines("Documents that may change", ", ".join(task["knowledgeTargets"]))
    completed = [step["id"] for step in task["steps"] if step["evidence"]]
    fields = [
        *labelled(
            "Documents that changed since the Plan was bound", ", ".join(_rebound_documents(task))
        ),
        *labelled(f"Adopts from {task['branch']}", task["adopted"]),
        *labelled("Already completed", ", ".join(completed)),
        *setback_fields(task),
    ]
    return lines + as_lines(fields)


def _marked_if_amended(task: TaskJson, lines: list[str]) -> list[str]:
    """After an amendment, mark each line of the Plan as a diff does."""
    previous: Any = task["previousPlan"]
    if not previous or (before := plan_lines(previous)) == lines:
        return lines
    import difflib  # half a millisecond, which only an amendment should pay

    diff = difflib.unified_diff(before, lines, n=len(before) + len(lines), lineterm="")
    _, _, _, *marked = diff  # the two file names, and the header of the one hunk
    heading = "The Plan has changed since it was authorized (- was, + is):"
    return [heading, *(f"{line[0]} {line[1:]}" for line in marked)]


def _rebound_documents(task: TaskJson) -> list[str]:
    """List the documents of the latest rebind, unless a person has authorized the Plan since."""
    if not task["knowledgeRebinds"]:
        return []
    authorized = None
    if task["authorizations"]:
        authorized = task["authorizations"][-1]["binds"].get("knowledgeMapHash")
    if authorized == task["knowledgeMapHash"]:
        return []
    return task["knowledgeRebinds"][-1]["changed"]


def acceptance_lines(task: TaskJson) -> list[str]:
    """Tell a Result: its aim, its change, its checks, its setbacks and its review."""
    result = task["result"]
    assert result
    commits, files = counted(len(result["commits"]), "commit"), file_count(result)
    diff = f"git diff {result['base'][:12]} {result['head'][:12]}"
    stat = [f"{file['path']} {file_change(file)}" for file in listed_files(result)]
    lost = [f"Step {name}" for name in task["lostSteps"]]
    checks = check_lines(last_checks(task)) or ["Checked: nothing, as the Plan has no checks"]
    return [
        f"Title: {task['title']}",
        *as_lines(aim_fields(task["planObjective"], task["acceptanceCriteria"], task["risks"])),
        f"Change: {commits} on {task['branch']}, {files} ({diff})",
        *indented(stat + unlisted_files(result)),
        *labelled_lines("Completed, but no change of it is left", lost),
        *checks,
        *as_lines(questioning_fields(task)),
        *as_lines(setback_fields(task)),
        f"Reviewed: {reviewed(result['review'])}",
    ]


def milestone_lines(milestone: MilestoneJson) -> list[str]:
    """Tell what a Milestone says itself, without its required members."""
    fields = [
        ("Milestone", milestone["title"]),
        *labelled("Outcome", milestone["outcome"]),
        *brief_fields(milestone["brief"]),
        *labelled("Runs on the base at the end", milestone["checks"]),
    ]
    for member in milestone["memberships"]:
        if member["disposition"] != "required":
            fields.append(
                (member["disposition"].capitalize(), f"{member['taskId']} ({member['reason']})")
            )
    return as_lines(fields)


def milestone_authorization_lines(
    milestone: MilestoneJson, members: list[tuple[TaskJson, PlanJson]]
) -> list[str]:
    lines = milestone_lines(milestone)
    if milestone["unattended"]:
        lines.append(_UNATTENDED)
    else:
        lines.append("Each Task will ask for its own acceptance.")
    for task, plan in members:
        if task["status"] in ("merged", "cancelled"):
            lines.append(f"Already merged: {task['title']} ({task['id']})")
        else:
            lines += [f"Task {task['id']}", *indented(authorization_lines(task, plan))]
    return lines


def milestone_acceptance_lines(
    milestone: MilestoneJson, members: list[TaskJson], unaccepted: list[TaskJson]
) -> list[str]:
    """`unaccepted` are the Tasks that merged unattended, which this gate accepts too."""
    validation = milestone["validation"]
    assert validation
    lines = [*milestone_lines(milestone), f"Validated at: {validation['commit']}"]
    lines += check_lines(validation["checks"]) or ["Checked: nothing, as it has no checks"]
    for task in members:
        if task["acceptance"]:
            lines.append(f"Accepted earlier: {task['title']} ({task['id']})")
    if unaccepted:
        lines.append(f"This also accepts {counted(len(unaccepted), 'Task')} merged unattended:")
    for task in unaccepted:
        lines += [f"Task {task['id']}", *indented(acceptance_lines(task))]
    return lines
