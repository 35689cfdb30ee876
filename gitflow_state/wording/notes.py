"""A note: `Key: value` lines that someone who has never seen the tool can read in `git log`."""

from __future__ import annotations

from gitflow_state.wording.cautions import caution_lines
from gitflow_state.wording.decisions import approved, reviewed, setback_fields
from gitflow_state.wording.labels import as_lines, labelled_lines
from gitflow_state.wording.questioning import questioning_fields
from gitflow_state.wording.records import fate_fields, summary_fields
from gitflow_state.wording.stages import result_stage_fields
from gitflow_state.wording.work import check_lines, last_checks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import ExemptionJson, ResultJson, StepJson, TaskJson


Notes = dict[str, list[str]]  # the lines for each commit


def exception_notes(exception: ExemptionJson) -> Notes:
    if not exception["approval"]:
        return {}
    lines = [
        f"Exception: {exception['reason']} ({exception['id']})",
        f"Allowed: {approved(exception['approval'])}",
    ]
    if review := exception["review"]:
        lines.append(f"Reviewed: {reviewed(review)} {review['id']}")
    return dict.fromkeys([*exception["commits"], *exception["landed"]], lines)


def task_notes(task: TaskJson) -> Notes:
    """Give each commit its Step's story, and the last ones the whole story once it is accepted."""
    work = task["work"]
    if work is None:
        return {}
    completed = [step for step in task["steps"] if step["evidence"]]
    notes = dict.fromkeys(work["commits"], _steps_story(task, completed))
    for step in task["steps"]:
        if step["evidence"]:
            notes.update(dict.fromkeys(step["evidence"]["commits"], _steps_story(task, [step])))
    if task["result"] and task["status"] in ("accepted", "merged"):
        story = _whole_story(task, task["result"])
        notes[work["head"]] = story
        if task["landing"]:
            notes[task["landing"]["commit"]] = story
    return notes


def _authorized_steps(task: TaskJson, steps: list[StepJson]) -> list[str]:
    lines = [
        f"Step: {step['id']} {step['title']}, within {', '.join(step['paths'])}" for step in steps
    ]
    if task["authorizations"]:
        approval = task["authorizations"][-1]
        binds = approval["binds"]
        bound = f"plan {binds['planHash'][:8]}, knowledge map {binds['knowledgeMapRevision']}"
        lines.append(f"Authorized: {approved(approval)} ({bound})")
    return lines


def _steps_story(task: TaskJson, steps: list[StepJson]) -> list[str]:
    runs = [run for step in steps if step["evidence"] for run in step["evidence"]["checks"]]
    return [
        f"Task: {task['title']} ({task['id']})",
        *_authorized_steps(task, steps),
        *check_lines(runs),
    ]


def _whole_story(task: TaskJson, result: ResultJson) -> list[str]:
    lines = [
        f"Task: {task['title']} ({task['id']})",
        *caution_lines(result["cautions"]),
        *labelled_lines("Objective", task["planObjective"]),
        *as_lines(summary_fields(task) + fate_fields(task)),
        *_authorized_steps(task, task["steps"]),
        *check_lines(last_checks(task)),
        *as_lines(questioning_fields(task)),
        *as_lines(setback_fields(task)),
        f"Reviewed: {reviewed(result['review'])}",
        *as_lines(result_stage_fields(result["stages"])),
    ]
    if task["acceptance"]:
        lines.append(f"Accepted: {approved(task['acceptance'])}")
    else:
        lines.append(f"Accepted: not yet; merged unattended under {task['milestoneId']}")
    if task["landing"] and task["landing"]["how"] == "exception":
        commit = task["landing"]["commit"][:12]
        lines.append(f"Landed: as {commit}, with a difference that a person allowed")
    return lines
