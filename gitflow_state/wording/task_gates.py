"""What the gates of Tasks and of Milestones show."""

from __future__ import annotations

from gitflow_state.values import counted
from gitflow_state.wording.decisions import reviewed, setback_fields
from gitflow_state.wording.diffs import whole_diff_line
from gitflow_state.wording.labels import Field, as_lines, indented, labelled, labelled_lines
from gitflow_state.wording.plans import (
    aim_fields,
    brief_fields,
    checklist_fields,
    plan_lines,
    plan_statements,
)
from gitflow_state.wording.questioning import questioning_fields
from gitflow_state.wording.records import origin_fields, summary_fields
from gitflow_state.wording.stages import plan_stage_fields, result_stage_fields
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

    from gitflow_state.state.record_types import CriterionJson, MilestoneJson, PlanJson, TaskJson


_CHANGED = "The Plan has changed since it was authorized (- was, + is):"
_SPIKE = "it ends in a finding, and nothing of it lands unless another Task adopts it"
_TO_DROP = "To do without one Task, add `--drop ID` to your yes"
_AGAIN = "an earlier Result was accepted, and the work has been taken up again since"
_UNATTENDED = (
    "UNATTENDED: a member with passing checks, no caution and an isolated or sealed review merges"
    " into the local base without asking. Nothing reaches a remote's base before you accept the"
    " Milestone."
)


def authorization_lines(task: TaskJson, plan: PlanJson) -> list[str]:
    """Tell the Brief and the whole Plan, and what has happened to the Task so far."""
    lines = as_lines([*_why_asked(task), *brief_fields(task["brief"])])
    lines += _marked_if_amended(task, plan_lines(plan))
    completed = [step["id"] for step in task["steps"] if step["evidence"]]
    fields = [
        *labelled("Spike", _SPIKE if task["isSpike"] else None),
        *origin_fields(task),
        *checklist_fields(task),
        *_document_fields(task),
        *labelled(f"Adopts from {task['branch']}", task["adopted"]),
        *labelled("Already completed", ", ".join(completed)),
        *setback_fields(task),
        *plan_stage_fields(task),
    ]
    return lines + as_lines(fields)


def has_earlier_plan(task: TaskJson) -> bool:
    """Does a person know the Plan as it was, and is only an amendment or a rebind put to them?"""
    if not task["authorizations"] or task["authorizations"][-1]["rule"]:
        return False
    since = task["authorizations"][-1]["supersededAt"] or ""
    was_stopped = any(incident["at"] >= since for incident in task["history"])
    return bool(task["previousPlan"] or _rebound_documents(task)) and not was_stopped


def amendment_lines(task: TaskJson, plan: PlanJson) -> list[str]:
    """Tell why the Plan is asked again, and only what has changed."""
    previous: Any = task["previousPlan"] or plan
    lines = as_lines([*_why_asked(task), ("Title", task["title"])])
    if changes := _compared(plan_statements(previous), plan_statements(plan), 0):
        lines += [_CHANGED, *changes]
    return lines + as_lines(_document_fields(task) + plan_stage_fields(task))


def _why_asked(task: TaskJson) -> list[Field]:
    return [
        *labelled("Too large when last measured", task["outgrown"]),
        *labelled("The agent's reason", task["planReason"]),
        *labelled("Your yes makes this your answer to the pipeline", _relayed_answer(task)),
    ]


def _relayed_answer(task: TaskJson) -> str | None:
    """Return the answer to a run's question that the Task waits with, unless a person typed it."""
    if not task["runId"] or task["status"] != "awaiting_execution_authorization":
        return None
    for incident in task["history"][-1:]:
        if incident["kind"] == "answer" and incident["via"] in ("agent", "script"):
            return task["reason"]
    return None


def _document_fields(task: TaskJson) -> list[Field]:
    """Name the mapped documents that the paths hold without naming, and those bound anew."""
    named = {path for step in task["steps"] for path in step["paths"]}
    held = [path for path in task["knowledgeTargets"] if path not in named]
    if task["targetsMustChange"]:
        held = []
    rebound = ", ".join(_rebound_documents(task))
    return [
        *labelled("Its paths hold these documents, which agents rely on", ", ".join(held)),
        *labelled("Documents that changed since the Plan was bound", rebound),
    ]


def _compared(before: list[str], after: list[str], context: int) -> list[str]:
    import difflib  # half a millisecond, which only an amendment should pay

    _, _, *rows = list(difflib.unified_diff(before, after, n=context, lineterm="")) or ["", ""]
    return [f"{row[0]} {row[1:]}" for row in rows if not row.startswith("@@")]


def _marked_if_amended(task: TaskJson, lines: list[str]) -> list[str]:
    """After an amendment, mark each line of the Plan as a diff does."""
    previous: Any = task["previousPlan"]
    if not previous or (before := plan_lines(previous)) == lines:
        return lines
    return [_CHANGED, *_compared(before, lines, len(before) + len(lines))]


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
    """Tell a Result: its summary, its aim, its setbacks, its change, its checks and its review."""
    result = task["result"]
    assert result
    commits, files = counted(len(result["commits"]), "commit"), file_count(result)
    stat = [f"{file['path']} {file_change(file)}" for file in listed_files(result)]
    was_accepted = task["seen"] and task["seen"]["decision"] == "accepted"
    lost = [f"Step {name}" for name in task["lostSteps"]]
    checks = check_lines(last_checks(task)) or ["Checked: nothing, as the Plan has no checks"]
    return [
        *as_lines(summary_fields(task)),
        f"Title: {task['title']}",
        *as_lines(aim_fields(task["planObjective"], _criteria(task), task["risks"])),
        *labelled_lines("Asked again", _AGAIN if was_accepted else None),
        *as_lines(origin_fields(task) + setback_fields(task)),
        f"Change: {commits} on {task['branch']}, {files}",
        *indented(stat + unlisted_files(result)),
        whole_diff_line(task["id"]),
        *labelled_lines("Completed, but no change of it is left", lost),
        *checks,
        *as_lines(questioning_fields(task)),
        f"Reviewed: {reviewed(result['review'])}",
        *as_lines(result_stage_fields(result["stages"])),
        *labelled_lines("Authorized by the rule", task["rule"] and task["rule"]["name"]),
    ]


def _criteria(task: TaskJson) -> list[str | CriterionJson]:
    """Say of each criterion's test that it passed, unless a caution says otherwise."""
    doubts = "".join(one["why"] for one in task["cautions"] if one["kind"] == "criterion_unproven")
    found = list(task["acceptanceCriteria"])
    for place, criterion in enumerate(found):
        if isinstance(criterion, dict) and f"its test {criterion['test']} " not in doubts:
            found[place] = {**criterion, "test": f"{criterion['test']}, passed"}
    return found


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
        if task["status"] in ("merged", "cancelled", "concluded"):
            lines.append(f"Already {task['status']}: {task['title']} ({task['id']})")
        else:
            lines += [f"Task {task['id']}", *indented(authorization_lines(task, plan))]
    return [*lines, _TO_DROP]


def milestone_acceptance_lines(
    milestone: MilestoneJson, members: list[TaskJson], unaccepted: list[TaskJson]
) -> list[str]:
    """`unaccepted` are the Tasks that merged unattended, which this gate accepts too."""
    validation = milestone["validation"]
    assert validation
    lines = milestone_lines(milestone)
    lines += check_lines(validation["checks"]) or [
        "Checked together: nothing, as the Milestone has no checks"
    ]
    for task in {task["id"]: task for task in members + unaccepted}.values():
        if task["isReverted"]:
            lines.append(f"Dropped: {task['title']} ({task['id']}), reverted by {task['revertId']}")
        elif task["acceptance"]:
            lines.append(f"Accepted earlier: {task['title']} ({task['id']})")
        elif task["status"] == "concluded":
            lines.append(f"Finding of {task['title']}: {task['summary']}")
    if unaccepted := [task for task in unaccepted if not task["isReverted"]]:
        lines.append(f"This also accepts {counted(len(unaccepted), 'Task')} merged unattended:")
    for task in unaccepted:
        lines += [f"Task {task['id']}", *indented(acceptance_lines(task))]
    return [*lines, f"{_TO_DROP}. You then accept its revert, and the rest"]
