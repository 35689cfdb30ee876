"""Acts on a batch whose jobs have all ended. A crash at any point leaves it to be settled again."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Refusal, WorkflowError
from gitflow_state.model.review import Opinion
from gitflow_state.model.run import Run
from gitflow_state.model.task import Task
from gitflow_state.pipeline import delivery, job_envelopes, ledger
from gitflow_state.pipeline.control import Control
from gitflow_state.rules import review_panel, run_verdicts
from gitflow_state.rules import runs as rules
from gitflow_state.state import local
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import listed
from gitflow_state.workspace.planning import give_plan


@contextmanager
def changing(ctx: Context, control: Control, seen: Run, event: str) -> Iterator[tuple[Transaction, Run]]:
    """A transition that only the run's controller may make, on the run as it saw it."""
    with ctx.transaction(event) as tx:
        control.require()
        yield tx, ctx.unchanged(tx, seen)


def settle(ctx: Context, control: Control, world: Snapshot, seen: Run) -> None:
    assert seen.batch
    if seen.batch.worker == "implement-plan":
        return _settle_implementers(ctx, control, world, seen)
    try:
        with changing(ctx, control, seen, "run settle") as (tx, run):
            _judge(tx, run)
    except _Unusable as error:
        with changing(ctx, control, seen, "run settle") as (tx, run):
            run.stage = "create-plan"
            run_verdicts.send_back(run, Opinion(verdict="NEEDS_WORK", summary=str(error)), tx)


class _Unusable(Exception):
    """The panel passed a Plan that the Task cannot take."""


def _judge(tx: Transaction, run: Run) -> None:
    assert run.batch
    worker, task = run.batch.worker, rules.task_of(run, tx)
    if task is None and run_verdicts.contracts(run):  # whatever an investigator found, its report is the end
        run.questions = run_verdicts.contracts(run)[worker].questions
        rules.succeed(run)
        run.status = "finished"
    elif rules.stops_for_user(run, tx):
        return
    elif failures := run_verdicts.failures(run):
        rules.retry(run, failures, tx)
    elif worker == "create-spec":
        run_verdicts.after_create_spec(run, tx)
    elif worker == "create-plan":
        rules.succeed(run, "review-plan")
    else:
        assert task
        after = {
            "review-spec": run_verdicts.after_review_spec, "review-plan": _after_review_plan,
            "review-implement": run_verdicts.after_review, "qa-automation": run_verdicts.after_qa,
        }  # fmt: skip
        after[worker](run, task, tx)


def _after_review_plan(run: Run, task: Task, tx: Transaction) -> None:
    opinion, written = review_panel.opinion(run_verdicts.contracts(run)), run.latest("create-plan")
    assert written and written.plan
    if opinion.verdict != "APPROVED":
        run.stage = "create-plan"
        return run_verdicts.send_back(run, opinion, tx)
    try:
        give_plan(tx, task, written.plan.model_copy(deep=True))
    except (BadInput, Refusal) as error:
        raise _Unusable(f"the Plan cannot be taken: {error.message}") from None
    rules.succeed(run)


def _settle_implementers(ctx: Context, control: Control, world: Snapshot, seen: Run) -> None:
    task = rules.task_of(seen, world)
    assert task
    refusals: Mapping[str, WorkflowError] = {}
    violation, failures = None, run_verdicts.failures(seen)
    try:
        if not failures and not any(map(rules.alarm, seen.batch_jobs)):
            refusals = _deliver(ctx, control, world, seen, task)
        elif outside := delivery.strays(ctx.repo, seen, task):
            violation = f"{listed(outside)} changed outside the Step's paths, and was left in place"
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
        failures |= {
            job.id: refusals[job.id].message for job in run.batch_jobs if job.id in refusals and job.step in running
        }
        if violation:
            rules.stop(run, f"Scope violation: {violation}.", ["Undo that, or should the Plan allow it?"], tx)
        elif rules.stops_for_user(run, tx):
            pass
        elif failures:
            rules.retry(run, failures, tx)
        elif task.unfinished_steps and all(step.repair for step in task.unfinished_steps) and not running:
            rules.spend(run, task.unfinished_steps[0].description, tx)
            rules.close_batch(run)
        else:
            rules.succeed(run)


def _deliver(ctx: Context, control: Control, world: Snapshot, seen: Run, task: Task) -> Mapping[str, WorkflowError]:
    """Commit the group's work, answer the review, and run each Step's checks. Returns each job's failure."""
    control.require()
    jobs = [job for job in seen.batch_jobs if any(step.id == job.step for step in task.running_steps)]
    if refused := delivery.commit_group(ctx.repo, seen, task):
        return refused
    if jobs and job_envelopes.to_decide(task, world):
        with changing(ctx, control, seen, "review respond") as (tx, _):
            if unfounded := delivery.decide(ctx.repo, tx.get(Task, task.id), jobs[0], tx):
                return {jobs[0].id: unfounded}
    return {job.id: refusal for job in jobs if (refusal := delivery.complete(ctx, task, job))}
