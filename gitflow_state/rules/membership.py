"""What a Task's Milestone and dependencies mean for it."""

from gitflow_state.model.milestone import Milestone
from gitflow_state.model.task import CLOSED, DONE, Task
from gitflow_state.rules.world import World


def milestone_of(task: Task, world: World) -> Milestone | None:
    if task.milestone_id is None:
        return None
    return world.get(Milestone, task.milestone_id)


def parked(task: Task, world: World) -> str | None:
    """Say why an unstarted Task is history: its Milestone has ended, or no longer requires it."""
    milestone = milestone_of(task, world)
    if milestone is None or task.is_started:
        return None
    if milestone.is_closed:
        return f"Its Milestone {milestone.id} is {milestone.status}"
    if task.id not in milestone.required:
        return f"Its Milestone {milestone.id} no longer requires it"
    return None


def is_authorized_with_milestone(task: Task, world: World) -> bool:
    """Does the Milestone's own gate, which is still to come, speak for this Task?"""
    milestone = milestone_of(task, world)
    if milestone is None or task.id not in milestone.required:
        return False
    return milestone.status in ("draft", "awaiting_execution_authorization")


def is_unattended(task: Task, world: World) -> bool:
    milestone = milestone_of(task, world)
    if milestone is None or task.id not in milestone.required:
        return False
    return milestone.unattended and milestone.status == "active"


def dependencies(task: Task, world: World) -> tuple[list[str], list[str]]:
    """List the dependencies that are still to be merged, and those that are gone for good."""
    unmerged, dead = [], []
    for other in (world.get(Task, name) for name in task.depends_on):
        if other.status in DONE and not other.is_reverted:
            continue
        if other.status in CLOSED or parked(other, world):
            dead.append(other.id)
        else:
            unmerged.append(other.id)
    return unmerged, dead
