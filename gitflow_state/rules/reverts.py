"""A Task that undoes a merged one or backports it, and what the two records say of each other."""

from gitflow_state.errors import Refusal
from gitflow_state.model.task import Task
from gitflow_state.rules import tasks
from gitflow_state.rules.world import World


def begin(original: Task, world: World) -> Task:
    """Make the draft that will undo a merged Task."""
    if original.status != "merged":
        raise Refusal(
            "not_merged",
            f"{original.id} is {original.status}, so the base has nothing of it to revert",
            hint=f"`git workflow task cancel --id {original.id}` drops a Task that is open",
        )
    if original.revert_id:
        tense = "was" if original.is_reverted else "is being"
        raise Refusal(
            "already_reverted",
            f"{original.id} {tense} reverted by {original.revert_id}",
            hint=f"see `git workflow show {original.revert_id}`",
        )
    title = f'Revert "{original.title[:980]}"'
    task = tasks.draft(title, world, reverts=original.id, startWhenAuthorized=True)
    task.base_branch = original.base_branch
    original.revert_id = task.id
    return task


def begin_backport(original: Task, base: str | None, earlier: list[Task], world: World) -> Task:
    """Make the draft that repeats a merged Task on `base`. `earlier` are its other backports."""
    name = base or world.project.policy.base
    if original.status != "merged" or original.is_reverted:
        status = "reverted" if original.is_reverted else original.status
        raise Refusal(
            "not_merged",
            f"{original.id} is {status}, and only work that is on its base can be backported",
            hint=f"`git workflow next --id {original.id}` says what it needs",
        )
    for other in (original, *earlier):
        if other.base_branch == base and other.status != "cancelled" and not other.is_reverted:
            raise Refusal(
                "already_there",
                f"{other.id} brings this change to {name} already",
                hint=f"see `git workflow show {other.id}`",
            )
    title = f'Backport "{original.title[:700]}" to {name}'
    return tasks.draft(
        title, world, backports=original.id, baseBranch=base, startWhenAuthorized=True
    )


def settle(task: Task, world: World) -> None:
    """Tell the Task that this one undoes how that stands. Undoing this one brings it back."""
    if task.reverts is None:
        return
    original = world.get(Task, task.reverts)
    if original.revert_id not in (None, task.id):
        return
    if task.status == "cancelled" or task.is_reverted:
        original.revert_id, original.is_reverted = None, False
    else:
        original.revert_id, original.is_reverted = task.id, task.status == "merged"
