"""What `next` says about a Review."""

from gitflow_state.model.review import Review
from gitflow_state.model.task import Task
from gitflow_state.rules import answers
from gitflow_state.rules.world import World
from gitflow_state.values import Json


def links(review: Review) -> list[answers.Link]:
    return []


def entry(review: Review, world: World) -> Json | None:
    """A Task's Review speaks through its Task."""
    return None


def answer_for(task: Task, world: World) -> Json:
    """What a Task that awaits review needs."""
    assert task.work
    why = "Every Step is done. Someone other than the author reviews the change"
    command = ("review", "submit", "--id", task.id, "--verdict", "VERDICT")
    return answers.act("review", "reviewer", task.id, why, *command, base=task.work.base, head=task.work.head)
