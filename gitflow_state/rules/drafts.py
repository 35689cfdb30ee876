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
    "plan_text",
    "checklist",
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


def keep_text(task: Task, text: str, checklist: str | None) -> None:
    """Keep the Markdown that a Plan came from. Only a draft takes a checklist, which is granted."""
    task.plan_text = text or task.plan_text
    if task.status == "draft":
        task.checklist = checklist or task.checklist


def hold(task: Task, plan: Plan, lacking: list[int], unclear: str | None) -> None:
    """Keep a Plan in a draft, until the Steps in the places `lacking` are given their paths, and
    what is `unclear` is written anew. In a run, the planner does both.
    """
    if not task.run_id:
        task.reason = unclear
    steps = [Step.model_validate(step.dump()) for step in plan.steps]
    for place in lacking:
        steps[place].paths = []
    task.take_plan(plan, steps)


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
