"""What `next` says about a Milestone, and how its gate follows its members."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitflow_state.agenda.actions import MILESTONE_RANK
from gitflow_state.model.milestone import Milestone
from gitflow_state.model.task import DONE, Task
from gitflow_state.rules import entries, gates, milestones, task_facts
from gitflow_state.rules.entries import Link, Situation, act, wait
from gitflow_state.rules.kinds import task as task_kind
from gitflow_state.rules.world import World
from gitflow_state.values import listed
from gitflow_state.wording.task_gates import milestone_lines

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer, Entry, Fact


def entry(milestone: Milestone, world: World) -> Entry | None:
    if milestone.is_closed:
        return None
    required = milestones.members(milestone, world)
    situation = _situation(milestone, required, world)
    if again := milestone.question_again():
        at_home = entries.left_to_its_home(milestone, situation.answer if milestone.gate else None)
        trusted = entries.trusted(again, milestone_lines(milestone.whole()))
        situation.assumes = [*at_home, trusted, *situation.assumes]
    found = entries.entry(milestone, milestone.title, MILESTONE_RANK, situation)
    found["progress"] = {
        "merged": sum(task.status in DONE and not task.is_reverted for task in required),
        "required": sum(not task.is_reverted for task in required),
    }
    return found


def links(milestone: Milestone) -> list[Link]:
    if milestone.is_closed:
        return []
    watched = [("watch", name) for name in milestone.required]
    return [*entries.gate_links(milestone), ("milestone", ""), *watched]


def settle(milestone: Milestone, world: World) -> None:
    milestones.follow_plans(milestone, world)


def _situation(milestone: Milestone, required: list[Task], world: World) -> Situation:
    amend = ("milestone", "amend", "--id", milestone.id)
    if cancelled := [task.id for task in required if task.status == "cancelled"]:
        why = f"It requires {cancelled[0]}, which is cancelled"
        return Situation(
            "work",
            act("plan", milestone.id, why, *amend, "--cancel", cancelled[0], "--reason", "TEXT"),
        )
    if milestone.status == "draft" and milestone.rejected_hash:
        why = f"It was rejected: {milestone.objection}. Amend it, or a member's Plan"
        return Situation("backlog", act("plan", milestone.id, why, *amend, "--reason", "TEXT"))
    if milestone.status == "draft":
        return Situation("wait", _first_unplanned(milestone, required, world))
    if milestone.status == "awaiting_execution_authorization":
        stand = [entries.only_at_home(milestone, fact) for fact in _plans_stand(required)]
        assumes = [*entries.left_to_its_home(milestone), *stand]
        return Situation("person", gates.ask(milestone, world), assumes)
    unsettled = (task for task in required if not milestones.is_settled(task))
    if unmerged := [task.revert_id or task.id for task in unsettled]:
        return Situation(
            "wait", wait(milestone.id, f"{milestone.id} waits for {listed(unmerged, 3)}")
        )
    return _all_merged(milestone, world)


def _first_unplanned(milestone: Milestone, required: list[Task], world: World) -> Answer:
    """Answer as the first member that lacks a Plan does."""
    for task in required:
        if milestones.lacks_plan(task) and (member := task_kind.entry(task, world)):
            return member["answer"]
    return wait(milestone.id, f"{milestone.id} waits for its members' Plans")


def _plans_stand(required: list[Task]) -> list[Fact]:
    """Assume fresh knowledge for the members, once for each binding that they have."""
    waiting = [task for task in required if task.status == "awaiting_execution_authorization"]
    by_binding = {(task.branch, task.knowledge_map_hash): task for task in waiting}
    return [
        task_facts.fresh_knowledge(task, with_targets=not task.is_started, voids=True)
        for task in by_binding.values()
    ]


def _all_merged(milestone: Milestone, world: World) -> Situation:
    validate = ("milestone", "validate", "--id", milestone.id)
    assumes = entries.landed(milestone.id, milestone.required)
    if milestone.validation is None:
        return Situation(
            "work",
            act("validate", milestone.id, "Every required Task is merged", *validate),
            assumes,
        )
    moved = act(
        "validate", milestone.id, "The base has moved since the Milestone was validated", *validate
    )
    assumes.append(
        {"fact": "base", "commit": milestone.validation.commit, "otherwise": moved, "voids": True}
    )
    if milestone.gate:
        return Situation("person", gates.ask(milestone, world), assumes)
    why = f"It needs a Task that fixes this: {milestone.objection}"
    return Situation(
        "backlog", act("plan", milestone.id, why, "task", "new", "--plan", "FILE"), assumes
    )
