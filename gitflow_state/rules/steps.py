"""Starting and completing Steps, and the lease that a running Step holds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitflow_state.errors import BadInput, Conflict, Refusal
from gitflow_state.model.evidence import Caution, Evidence
from gitflow_state.model.task import WORKING, Lease, Step, Task, Work
from gitflow_state.rules import cautions, membership, tasks
from gitflow_state.rules.world import World
from gitflow_state.values import listed

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Permit


Holder = tuple[str, str]  # a clone and a worktree


def ready_steps(task: Task) -> list[Step]:
    """The Steps that could start: a paused one first, and a repair only when no planned Step is
    left.
    """
    done = {step.id for step in task.steps if step.status == "completed"}
    ready = [
        step
        for step in task.unfinished_steps
        if not step.repair and done.issuperset(step.depends_on)
    ]
    return sorted(ready or task.unfinished_steps, key=lambda step: step.status != "paused")


def counts_targets(step: Step) -> bool:
    """Do changed knowledge targets make the Task stale? Only at a planned Step's first start."""
    return not step.repair and step.since is None


def require_holder(task: Task, holder: Holder) -> None:
    lease = task.lease
    if lease and (lease.clone, lease.worktree) != holder:
        place = "another clone" if lease.clone != holder[0] else "another worktree"
        raise Conflict(
            "lease_held",
            f"{lease.actor} holds {task.id} in {place}, since {lease.acquired_at}",
            hint=(
                "take other work with `git workflow step start --worktree`; if that holder is gone"
                f" for good, run `git workflow lease takeover --id {task.id}`"
            ),
        )


def running_permit(task: Task) -> Permit:
    """Return what the running Steps may change."""
    assert task.grant
    paths = task.paths_of(*task.running_steps)
    return {"paths": paths, "forbidden": task.grant.forbidden, "protected": task.grant.protected}


def choose(task: Task, step_ids: list[str], holder: Holder, world: World) -> list[Step]:
    """Return the Steps to start: those named, or the next one."""
    tasks.require_status(task, *WORKING)
    require_holder(task, holder)
    if task.lease and task.lease.is_resumed:  # its holder may not know that, and start it again
        tasks.pause(task)
    if running := task.running_steps:
        raise Conflict(
            "lease_held",
            f"Step {running[0].id} is already running in this worktree",
            hint=(
                "if it is yours, run `git workflow next`; a second agent uses `git workflow step"
                " start --worktree`"
            ),
        )
    _require_scheduled(task, world)
    ready = ready_steps(task)
    known = {step.id.upper(): step for step in task.steps}
    for name in step_ids:
        if name.upper() not in known:
            raise BadInput(
                "unknown_step", f"the Task has no Step {name}", hint=f"it has {listed(known)}"
            )
        if known[name.upper()] not in ready:
            raise Refusal(
                "step_not_ready",
                f"Step {name} is completed, or waits for another",
                hint=f"start {ready[0].id}",
            )
    return [known[name.upper()] for name in step_ids] or ready[:1]


def all_remaining(task: Task) -> list[Step]:
    """List the Steps for work that is done in one piece elsewhere, with no check in between."""
    return [step for step in task.unfinished_steps if not step.repair] or task.unfinished_steps


def _require_scheduled(task: Task, world: World) -> None:
    """Refuse a Task that its Milestone or its dependencies hold back."""
    hint = f"`git workflow next --id {task.id}` says more"
    if why := membership.parked(task, world):
        raise Refusal("not_scheduled", why, hint=hint)
    if not task.is_started and membership.is_authorized_with_milestone(task, world):
        raise Refusal(
            "not_authorized", f"its Milestone {task.milestone_id} is not authorized", hint=hint
        )
    unmerged, dead = membership.dependencies(task, world)
    if unmerged or dead:
        raise Refusal(
            "dependency_unmet",
            f"{task.id} depends on {listed(unmerged + dead)}, not merged",
            hint=hint,
        )


def start(task: Task, steps: list[Step], holder: Holder, world: World) -> None:
    assert task.work
    for step in steps:
        step.status, step.since = "in_progress", step.since or task.work.head
    task.status = "in_progress"
    task.start_when_authorized = task.resumes = False
    take_lease(task, holder, world)


def note_resumed(task: Task, head: str | None) -> None:
    assert task.lease
    task.lease.is_resumed, task.lease.head = True, head


def take_lease(task: Task, holder: Holder, world: World) -> None:
    task.lease_epoch += 1
    task.home = holder[0]
    task.lease = Lease(
        clone=holder[0],
        worktree=holder[1],
        epoch=task.lease_epoch,
        actor=world.actor,
        acquired_at=world.now,
    )


def running_step(task: Task, step_id: str | None = None) -> Step:
    """Return the running Step with this id, or the first."""
    for step in task.running_steps:
        if step_id is None or step.id.upper() == step_id.upper():
            return step
    what = f"Step {step_id} is not" if step_id else "no Step is"
    raise Refusal(
        "no_running_step",
        f"{what} running: the Task is {task.status}",
        hint=f"`git workflow next --id {task.id}` says what it needs",
    )


def complete(
    task: Task,
    step: Step,
    work: Work,
    evidence: Evidence,
    shortfall: str | None,
    lost_steps: Sequence[str] = (),
    found: Sequence[Caution] = (),
) -> None:
    """Record a Step's evidence, and the cautions `found` in the work so far.

    `shortfall` is what the Task still lacks when its last Step is done.
    """
    step.status = "completed"
    step.evidence = evidence
    task.work = work
    task.lost_steps = list(lost_steps)
    task.added_paths = []
    cautions.record(task, list(found))
    if not task.running_steps:
        task.lease = None
    if shortfall:
        tasks.open_repair(task, shortfall)
    elif not task.unfinished_steps:
        task.status = "awaiting_review"
