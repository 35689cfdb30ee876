"""What `next` says about a Milestone, and the words of its gates."""

from gitflow_state.agenda.reading import quiet
from gitflow_state.model import words
from gitflow_state.model.base import Question
from gitflow_state.model.milestone import Milestone
from gitflow_state.model.task import CLOSED, Task
from gitflow_state.rules import entries, task_agenda
from gitflow_state.rules.entries import act, ask, fact
from gitflow_state.rules.milestones import approve, members, reject, settle, unaccepted
from gitflow_state.rules.world import World
from gitflow_state.values import Json, counted, listed

__all__ = ["approve", "entry", "links", "question_again", "reject", "settle"]

_UNATTENDED = (
    "UNATTENDED: a member whose checks pass and whose review is isolated or sealed merges into the local base"
    " without asking. Nothing reaches a remote's base before you accept the Milestone."
)


def question_again(milestone: Milestone) -> Question | None:
    if milestone.status not in ("active", "awaiting_final_acceptance"):
        return None
    return entries.question_again(milestone, milestone.authorizations, milestone.plan_hash())


def links(milestone: Milestone) -> list[entries.Link]:
    if milestone.is_closed:
        return []
    found = [*entries.gate_links(milestone), ("milestone", ""), *(("watch", name) for name in milestone.required)]
    return found + ([("code", again.code())] if (again := question_again(milestone)) else [])


def entry(milestone: Milestone, world: World) -> Json | None:
    if milestone.is_closed:
        return None
    required = members(milestone, world)
    lane, answer, assumes = _situation(milestone, required, world)
    if again := question_again(milestone):
        assumes.insert(0, entries.trusted(again, _own_lines(milestone)))
    progress = {"merged": sum(task.status == "merged" for task in required), "required": len(required)}
    return entries.entry(milestone, milestone.title, lane, "12", answer, *assumes, progress=progress)


def _situation(milestone: Milestone, required: list[Task], world: World) -> tuple[str, Json, list[Json]]:
    name = milestone.id
    amend = ("milestone", "amend", "--id", name)
    for task in required:
        if task.status == "cancelled":
            why = f"It requires {task.id}, which is cancelled"
            return "work", act("plan", "planner", name, why, *amend, "--cancel", task.id, "--reason", "TEXT"), []
    if milestone.status == "draft" and milestone.rejected_hash:
        why = f"It was rejected: {milestone.objection}. Amend it, or a member's Plan"
        return "backlog", act("plan", "planner", name, why, *amend, "--reason", "TEXT"), []
    if milestone.status == "draft":
        first = next(task for task in required if task.status == "draft" or task.knowledge_map_hash is None)
        member = task_agenda.entry(first, world)
        assert member
        return "wait", member["answer"], []
    if milestone.status == "awaiting_execution_authorization":
        waiting = [task for task in required if task.status == "awaiting_execution_authorization"]
        bindings = {(task.branch, task.knowledge_map_hash): task for task in waiting}.values()
        fresh = [task_agenda.fresh(task, with_targets=not task.is_started, voids=True) for task in bindings]
        assumes = [*entries.left_to_its_home(milestone), *fresh]
        why = "Authorize this Milestone, and the Plans of its Tasks?"
        return "person", ask(milestone.question(), why, _authorization_lines(milestone, required)), assumes
    if open_ones := [task.id for task in required if task.status != "merged"]:
        return "wait", quiet("wait", f"{name} waits for {listed(open_ones, 3)}", name), []
    command = ("milestone", "validate", "--id", name)
    present = entries.landed(name, milestone.required)
    if milestone.validation is None:
        return "work", act("validate", "coordinator", name, "Every required Task is merged", *command), present
    moved = act("validate", "coordinator", name, "The base has moved since the Milestone was validated", *command)
    unmoved = fact("base", moved, commit=milestone.validation.commit, voids=True)
    if milestone.gate:
        return (
            "person",
            ask(milestone.question(), "Accept this Milestone?", _acceptance_lines(milestone, world)),
            [*present, unmoved],
        )
    why = f"It needs a Task that fixes this: {milestone.objection}"
    return "backlog", act("plan", "planner", name, why, "task", "new", "--plan", "FILE"), [*present, unmoved]


def _own_lines(milestone: Milestone) -> list[str]:
    left_out = [member for member in milestone.memberships if member.disposition != "required"]
    return [
        f"Milestone: {milestone.title}",
        *words.labelled("Outcome", milestone.outcome),
        *words.brief_lines(milestone.brief),
        *words.labelled("Runs on the base at the end", milestone.checks),
        *(f"{member.disposition.capitalize()}: {member.task_id} ({member.reason})" for member in left_out),
    ]


def _authorization_lines(milestone: Milestone, required: list[Task]) -> list[str]:
    lines = [
        *_own_lines(milestone),
        _UNATTENDED if milestone.unattended else "Each Task will ask for its own acceptance.",
    ]
    for task in required:
        if task.status in CLOSED:
            lines.append(f"Already merged: {task.title} ({task.id})")
        else:
            lines += [f"Task {task.id}", *(f"  {line}" for line in words.authorization_lines(task))]
    return lines


def _acceptance_lines(milestone: Milestone, world: World) -> list[str]:
    assert milestone.validation
    lines = [*_own_lines(milestone), f"Validated at: {milestone.validation.commit}"]
    lines += words.check_lines(milestone.validation.dump()["checks"]) or ["Checked: nothing, as it has no checks"]
    for task in members(milestone, world):
        if task.acceptance:
            lines.append(f"Accepted earlier: {task.title} ({task.id})")
    if pending := unaccepted(milestone, world):
        lines.append(f"This also accepts {counted(len(pending), 'Task')} merged unattended:")
    for task in pending:
        lines += [f"Task {task.id}", *(f"  {line}" for line in words.acceptance_lines(task))]
    return lines
