"""What a Task's Milestone and dependencies mean for it."""

from typing import TYPE_CHECKING

from gitflow_state.model.task import Task
from gitflow_state.rules.world import World

if TYPE_CHECKING:
    from gitflow_state.model.milestone import Milestone


def milestone_of(task: Task, world: World) -> "Milestone | None":
    if task.milestone_id is None:
        return None
    from gitflow_state.model.milestone import Milestone  # most commands never need the class

    return world.get(Milestone, task.milestone_id)


def parked(task: Task, world: World) -> str | None:
    """Why an unstarted Task is history: its Milestone has ended, or no longer requires it."""
    milestone = milestone_of(task, world)
    if milestone is None or task.is_started:
        return None
    if milestone.is_closed:
        return f"Its Milestone {milestone.id} is {milestone.status}"
    return None if task.id in milestone.required else f"Its Milestone {milestone.id} no longer requires it"


def is_authorized_with_milestone(task: Task, world: World) -> bool:
    """Does the Milestone's own gate, which is still to come, speak for this Task?"""
    milestone = milestone_of(task, world)
    return bool(
        milestone
        and milestone.status in ("draft", "awaiting_execution_authorization")
        and task.id in milestone.required
    )


def is_unattended(task: Task, world: World) -> bool:
    milestone = milestone_of(task, world)
    return bool(milestone and milestone.unattended and milestone.status == "active" and task.id in milestone.required)


def dependencies(task: Task, world: World) -> tuple[list[str], list[str]]:
    """The dependencies that are still to be merged, and those that never will be."""
    open_ones = [other for name in task.depends_on if (other := world.get(Task, name)).status != "merged"]
    dead = [other.id for other in open_ones if other.status == "cancelled" or parked(other, world)]
    return [other.id for other in open_ones if other.id not in dead], dead
