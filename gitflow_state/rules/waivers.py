"""A person's waiver of a stage, and where the run goes on from it."""

from gitflow_state.errors import Refusal
from gitflow_state.model.run import PHASES, Run
from gitflow_state.model.stage import Stage, StageName
from gitflow_state.model.task import Task
from gitflow_state.rules import runs, stages, tasks
from gitflow_state.rules.world import World


def require_waivable(run: Run, task: Task, name: StageName) -> None:
    tasks.require_open(task)
    is_writing_spec = run.stage is not None and PHASES[run.stage] == "spec"
    if stages.is_waived(task, name):
        why = "it is waived already"
    elif name == "spec" and not is_writing_spec:
        why = "the run is not writing one"
    elif name in ("panel", "qa") and run.is_delivered:
        why = "the work is past it"
    else:
        return
    hint = f"run `git workflow next --id {task.id}`"
    raise Refusal("nothing_to_waive", f"{name} cannot be waived: {why}", hint=hint)


def waive(task: Task, name: StageName, reason: str, world: World) -> None:
    """Leave a stage out for the rest of the Task. A batch that is at it comes to nothing."""
    run = stages.run_of(task, world)
    assert run
    require_waivable(run, task, name)
    stages.record(task, Stage(name=name, by=world.actor, is_waived=True, lasts=True, reason=reason))
    if name == "spec":
        runs.succeed(run, runs.plan_stage(run))
    elif name == "plan-review" and run.stage == "review-plan":
        runs.close_batch(run)
    elif name == "qa" and task.status == "awaiting_review" and task.review:
        runs.deliver(run, task, world)
