"""Acts on a batch whose jobs have all ended. A crash at any point leaves it to be settled again."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Refusal, WorkflowError
from gitflow_state.model.plan import Plan
from gitflow_state.model.review import Opinion
from gitflow_state.model.run import Run
from gitflow_state.model.task import Task
from gitflow_state.pipeline import delivery, job_envelopes, ledger
from gitflow_state.pipeline.control import Control
from gitflow_state.rules import run_verdicts, runs
from gitflow_state.state import local
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.store.transaction import Transaction
from gitflow_state.workspace.planning import give_plan


@contextmanager
def changing(
    ctx: Context, control: Control, seen: Run, event: str
) -> Iterator[tuple[Transaction, Run]]:
    """A transition that only the run's controller may make, on the run as it saw it."""
    with ctx.transaction(event) as tx:
        control.require()
        yield tx, ctx.unchanged(tx, seen)


def settle(ctx: Context, control: Control, world: Snapshot, seen: Run) -> None:
    assert seen.batch
    if seen.batch.worker == "implement-plan":
        _settle_implementers(ctx, control, world, seen)
        return
    try:
        with changing(ctx, control, seen, "run settle") as (tx, run):
            run_verdicts.judge(run, tx, partial(_give_plan, tx))
    except _UnusablePlan as error:
        with changing(ctx, control, seen, "run settle") as (tx, run):
            run_verdicts.plan_again(run, Opinion(verdict="NEEDS_WORK", summary=str(error)), tx)


def _give_plan(tx: Transaction, task: Task, plan: Plan) -> None:
    try:
        give_plan(tx, task, plan)
    except (BadInput, Refusal) as error:
        raise _UnusablePlan(f"the Plan cannot be taken: {error.message}") from None


class _UnusablePlan(Exception):
    """The panel passed a Plan that the Task cannot take."""


def _settle_implementers(ctx: Context, control: Control, world: Snapshot, seen: Run) -> None:
    task = runs.task_of(seen, world)
    assert task
    failures = run_verdicts.failures(seen)
    refusals: Mapping[str, WorkflowError] = {}
    violation = None
    try:
        if failures or any(map(runs.alarm, seen.batch_jobs)):
            delivery.require_no_strays(ctx.repo, seen, task)
        else:
            refusals = _deliver(ctx, control, world, seen, task)
    except delivery.ScopeViolation as error:
        violation = str(error)
    ledger.note_made(ctx.repo, seen, task)
    printed = "\n".join(line for refusal in refusals.values() for line in refusal.lines)
    local.write(job_envelopes.check_output_file(ctx.repo, seen), printed.encode(errors="replace"))
    with ctx.transaction("run settle") as tx:
        control.require()
        run, task = tx.get(Run, seen.id), tx.get(Task, task.id)
        if run.batch != seen.batch:  # the last Step has completed, or a person has stepped in
            return
        running = {step.id for step in task.running_steps}
        for job in run.batch_jobs:
            if job.id in refusals and job.step in running:
                failures[job.id] = refusals[job.id].message
        run_verdicts.after_implementers(run, task, failures, violation, tx)


def _deliver(
    ctx: Context, control: Control, world: Snapshot, seen: Run, task: Task
) -> Mapping[str, WorkflowError]:
    """Commit the group's work, answer the review, and run each Step's checks.

    Returns each job's failure.
    """
    control.require()
    jobs = [
        job for job in seen.batch_jobs if any(step.id == job.step for step in task.running_steps)
    ]
    if refused := delivery.commit_group(ctx.repo, seen, task):
        return refused
    if jobs and job_envelopes.to_decide(task, world):
        with changing(ctx, control, seen, "review respond") as (tx, _):
            if unfounded := delivery.decide(ctx.repo, tx.get(Task, task.id), jobs[0], tx):
                return {jobs[0].id: unfounded}
    return {job.id: refusal for job in jobs if (refusal := delivery.complete(ctx, task, job))}
