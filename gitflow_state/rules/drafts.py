"""Drafts that come from elsewhere: from another tool's files, or from a state that was replaced."""

from gitflow_state.model.plan import Plan
from gitflow_state.model.task import Step, Task
from gitflow_state.rules.world import World

_IMPORTED_FIELDS = (
    "title",
    "plan_objective",
    "acceptance_criteria",
    "priority",
    "steps",
    "depends_on",
    "risks",
    "forbidden",
    "verify",
    "knowledge_impact",
    "knowledge_impact_reason",
    "knowledge_targets",
    "targets_must_change",
    "graph_use",
)


def follows_its_file(task: Task) -> bool:
    """Does an import still refresh this draft? It does until someone gives it a Plan or a Brief."""
    return (
        task.status == "draft"
        and task.knowledge_map_hash is None
        and task.brief is None
        and not task.run_id
    )


def refresh(task: Task, fresh: Task) -> None:
    """Take what a draft's file now says."""
    for name in _IMPORTED_FIELDS:
        setattr(task, name, getattr(fresh, name))


def wait_for(task: Task, task_ids: list[str]) -> None:
    task.depends_on = task_ids


def carry_over(old: Task, carried: list[str], world: World) -> None:
    """Add a draft for a Task of another project. `carried` has the ids of all that come along.

    Approvals name their project, so only the Plan and the Brief can.
    """
    reason = "It came from a state that was replaced"
    if old.branch:
        reason += f"; its work is on {old.branch}"
    task = Task(
        id=old.id,
        project_id=world.project.project_id,
        title=old.title,
        brief=old.brief,
        origin=old.origin,
        plan_objective=old.plan_objective,
        priority=old.priority,
        reason=reason,
    )
    if old.planned_steps:
        plan = Plan.model_validate(old.plan())
        task.take_plan(plan, [Step.model_validate(step.dump()) for step in plan.steps])
    task.depends_on = [name for name in old.depends_on if name in carried]
    world.add(task)
