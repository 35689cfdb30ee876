"""Starting and completing Steps, and the lease that a running Step holds."""

from gitflow_state.errors import BadInput, Conflict, Refusal
from gitflow_state.model.task import WORKING, Evidence, Lease, Step, Task, Work
from gitflow_state.rules import membership, tasks
from gitflow_state.rules.world import World
from gitflow_state.values import listed

Holder = tuple[str, str]  # a clone and a worktree


def ready_steps(task: Task) -> list[Step]:
    """The Steps that could start: a paused one first, and a repair only when no planned Step is left."""
    done = {step.id for step in task.steps if step.status == "completed"}
    ready = [step for step in task.unfinished_steps if not step.repair and done.issuperset(step.depends_on)]
    return sorted(ready or task.unfinished_steps, key=lambda step: step.status != "paused")


def counts_targets(step: Step) -> bool:
    """Changed knowledge targets make a Task stale only when a planned Step would start for the first time."""
    return not step.repair and step.since is None


def require_holder(task: Task, holder: Holder) -> None:
    lease = task.lease
    if lease and (lease.clone, lease.worktree) != holder:
        place = "another clone" if lease.clone != holder[0] else "another worktree"
        raise Conflict(
            "lease_held",
            f"{lease.actor} holds {task.id} in {place}, since {lease.acquired_at}",
            hint="take other work with `git workflow step start --worktree`; if that holder is gone for good, "
            f"run `git workflow lease takeover --id {task.id}`",
        )


def choose(task: Task, step_ids: list[str], holder: Holder, world: World) -> list[Step]:
    """The Steps to start: those named, or the next one."""
    tasks.require_status(task, *WORKING)
    require_holder(task, holder)
    for step in task.running_steps:
        raise Conflict(
            "lease_held",
            f"Step {step.id} is already running in this worktree",
            hint="if it is yours, run `git workflow next`; a second agent uses `git workflow step start --worktree`",
        )
    follow = f"`git workflow next --id {task.id}` says more"
    if why := membership.parked(task, world):
        raise Refusal("not_scheduled", why, hint=follow)
    if not task.is_started and membership.is_authorized_with_milestone(task, world):
        raise Refusal("not_authorized", f"its Milestone {task.milestone_id} is not authorized", hint=follow)
    waiting, dead = membership.dependencies(task, world)
    if waiting or dead:
        raise Refusal("dependency_unmet", f"{task.id} depends on {listed(waiting + dead)}, not merged", hint=follow)
    ready, known = ready_steps(task), {step.id.upper(): step for step in task.steps}
    for name in step_ids:
        if name.upper() not in known:
            raise BadInput("unknown_step", f"the Task has no Step {name}", hint=f"it has {listed(known)}")
        if known[name.upper()] not in ready:
            raise Refusal(
                "step_not_ready", f"Step {name} is completed, or waits for another", hint=f"start {ready[0].id}"
            )
    return [known[name.upper()] for name in step_ids] or ready[:1]


def start(task: Task, steps: list[Step], holder: Holder, world: World) -> None:
    assert task.work
    for step in steps:
        step.status, step.since = "in_progress", step.since or task.work.head
    task.status, task.start_when_authorized = "in_progress", False
    take_lease(task, holder, world)


def take_lease(task: Task, holder: Holder, world: World) -> None:
    task.lease_epoch += 1
    task.home = holder[0]
    task.lease = Lease(
        clone=holder[0], worktree=holder[1], epoch=task.lease_epoch, actor=world.actor, acquired_at=world.now
    )


def running(task: Task, step_id: str | None = None) -> Step:
    for step in task.running_steps:
        if step_id is None or step.id.upper() == step_id.upper():
            return step
    raise Refusal(
        "no_running_step",
        f"{f'Step {step_id} is not' if step_id else 'no Step is'} running: the Task is {task.status}",
        hint=f"`git workflow next --id {task.id}` says what it needs",
    )


def complete(task: Task, step: Step, work: Work, evidence: Evidence, shortfall: str | None) -> None:
    """`shortfall` is what the Task as a whole still lacks when its last Step is done."""
    step.status, step.evidence, task.work = "completed", evidence, work
    if not task.running_steps:
        task.lease = None
    if shortfall:
        tasks.open_repair(task, shortfall)
    elif not task.unfinished_steps:
        task.status = "awaiting_review"
