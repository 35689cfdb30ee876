"""`run`, `job start` and `job submit`: the two ways to drive one controller."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Conflict, Refusal
from gitflow_state.git.repo import Repo
from gitflow_state.model.contract import Contract
from gitflow_state.model.run import Job, Mode, Run
from gitflow_state.model.stage import StageName
from gitflow_state.model.task import Task
from gitflow_state.pipeline import control, job_envelopes, ledger, lookup
from gitflow_state.pipeline.controller import Controller, launched_workers
from gitflow_state.rules import runs, steps, waivers
from gitflow_state.rules.runs import JobEnd
from gitflow_state.state import reports
from gitflow_state.store import local_questions
from gitflow_state.values import Json, counted, first_line, listed
from gitflow_state.workers import contracts, withholding
from gitflow_state.workspace import checkout

_WITHOUT: dict[StageName, str] = {
    "spec": "The Plan is then written from the request alone",
    "plan-review": "No panel then reviews the Plan before you do",
    "panel": "One review of the change is then enough",
    "qa": "No one then tries the change before you accept it",
}


def _outcome(controller: Controller, **more: object) -> Json:
    world = controller.ctx.snapshot()
    run = world.get(Run, controller.run_id)
    task, done = runs.task_of(run, world), controller.said
    stage, rounds = runs.due_worker(run, world), sum(run.repairs.values())
    recovered = bool(rounds and not stage and not run.reason and run.status != "waiting")
    if recovered:
        spent = ", ".join(
            f"{counted(number, 'repair round')} in {phase}" for phase, number in run.repairs.items()
        )
        done.append(f"Recovered after retry: {spent}")
    if task is None and run.status == "finished":
        more |= _findings(controller.ctx.repo, run)
    about = {
        "run": run.id,
        "name": run.name,
        "stage": stage,
        "repairs": run.repairs,
        "recovered": recovered,
    }
    stopped = {"stopped": run.reason, "questions": run.questions}
    return controller.ctx.outcome(run.task_id or run.id, **about, **stopped, done=done, **more)


def _findings(repo: Repo, run: Run) -> Json:
    """How an investigation ends: its report, and the command that would plan the fix."""
    if (contract := run.latest("debug-investigator")) is None:
        hint = "see to the cause, then run `git workflow run debug` again"
        raise Refusal("worker_failed", reports.revealed(repo, run.reason or ""), hint=hint)
    fix = contract.fix_scope or f"Fix: {first_line(run.request)}"
    return {"report": contract.report, "suggestion": ["git", "workflow", "run", "plan", fix]}


@contextmanager
def _controlling(
    ctx: Context, run: Run, *, launches: bool, takeover: bool = False
) -> Iterator[Controller]:
    epoch = ctx.state().task(run.task_id)["leaseEpoch"] if run.task_id else 0
    ctx.expected_revision = None
    with control.held(ctx.repo, run.id, epoch, is_brief=not launches, takeover=takeover) as held:
        yield Controller(ctx, held, run.id, launches=launches)


def run(
    ctx: Context,
    mode: Mode,
    text: str | None = None,
    record_id: str | None = None,
    *,
    name: str | None = None,
    plan_file: str | None = None,
    jobs: int | None = None,
    worktree: bool = False,
    seconds: float | None = None,
    takeover: bool = False,
) -> Json:
    """Begin a run from `text`, or resume one, and drive it until it needs a person or a worker
    without a runner.
    """
    found = lookup.find_or_begin(ctx, mode, text, record_id, name, plan_file)
    if isinstance(found, Task):
        return ctx.outcome(found.id)
    with _controlling(ctx, found, launches=True, takeover=takeover) as controller:
        with ctx.transaction("run") as tx:
            runs.aim(tx.get(Run, found.id), mode, jobs, worktree, launched_workers(ctx.repo))
        controller.mode, controller.seconds = mode, seconds
        controller.advance()
        return _outcome(controller)


def _run_of(ctx: Context, record_id: str | None) -> Run:
    world = ctx.snapshot()
    found = lookup.find(ctx, world, record_id)
    if isinstance(found, Task):
        raise Refusal(
            "no_run",
            f"{found.id} is in no run",
            hint=f"`git workflow run implement --id {found.id}` begins one",
        )
    ctx.expect(runs.task_of(found, world) or found)
    return found


def waive(ctx: Context, stage: StageName, reason: str, record_id: str | None = None) -> Json:
    """Ask a person to leave a stage out. Their yes to the gate that this raises does it."""
    found = _run_of(ctx, record_id)
    with ctx.transaction("run waive") as tx:
        if (task := runs.task_of(found, tx)) is None:
            hint = "let it finish"
            raise Refusal("nothing_to_waive", "an investigation has no such stage", hint=hint)
        waivers.require_waivable(found, task, stage)
        why = f"Waive a stage of the pipeline? {_WITHOUT[stage]}"
        lines = [f"Title: {task.title}", f"Stage: {stage}", f"Reason: {reason}"]
        raise local_questions.ask(
            tx.state, task.id, "stage_waiver", why, lines, reason=reason, subject=stage
        )


def _chosen(run: Run, name: str | None) -> Job | None:
    """The job with this id, or the open batch's for this persona or Step; without a name, the first
    that is pending.
    """
    if name is None:
        return next(iter(run.pending), None)
    candidates = [*run.pending, *reversed(run.jobs)]
    for job in candidates:
        if name.lower() in (word.lower() for word in (job.id, job.persona, job.step) if word):
            return job
    waiting = listed(job.id for job in run.pending) or "none"
    raise BadInput(
        "unknown_job", f"the run has no job {name}", hint=f"those that are pending: {waiting}"
    )


def _not_pending(run: Run, job: Job | None) -> Refusal | Conflict:
    hint = f"run `git workflow next --id {run.task_id or run.id}`"
    if job is None:
        return Refusal("no_pending_job", "no job is waiting for a worker", hint=hint)
    return Conflict("job_closed", f"{job.id} ({job.label}) is {job.status} already", hint=hint)


def start_job(ctx: Context, record_id: str | None = None, name: str | None = None) -> Json:
    """Hand out a job: the answer holds its envelope.

    It holds none if the run has come to a stop.
    """
    with _controlling(ctx, _run_of(ctx, record_id), launches=False) as controller:
        controller.advance()
        with ctx.transaction("job start") as tx:
            run = tx.get(Run, controller.run_id)
            if (job := _chosen(run, name)) and job.status != "pending":
                raise _not_pending(run, job)
            if job:
                runs.hand_out(job, tx)
        answer = _outcome(controller)
        if job is None or answer["next"]["action"] not in ("dispatch", "run"):
            return answer
        submit = [
            "git",
            "workflow",
            "job",
            "submit",
            "--id",
            answer["id"],
            "--job",
            job.id,
            "--file",
            "FILE",
        ]
        with controller.place(run, runs.task_of(run, tx)) as there:
            return {
                **answer,
                **reports.revealed(ctx.repo, job_envelopes.build(there.repo, run, job, tx)),
                "submit": submit,
            }


def _repeated(repo: Repo, run: Run, name: str | None, value: object) -> Job | None:
    """Find the job that already has this very contract."""
    job = _chosen(run, name) if name else _last_ended(run)
    if job is None or job.contract is None:
        return None
    try:
        contract = contracts.checked_contract(value, job.worker, job.persona)
    except BadInput:
        return None
    is_same = reports.revealed(repo, job.contract.dump()) == contract.dump()
    if is_same or job.contract == withholding.of_contract(repo, contract):
        return job
    return None


def _last_ended(run: Run) -> Job | None:
    """Return the job that an unnamed contract may repeat, unless the caller has taken an envelope
    since.
    """
    if run.pending and run.pending[0].handed_out_at:
        return None
    ended = [job for job in run.jobs if job.finished_at and (job.handed_out_at or not run.pending)]
    return max(reversed(ended), key=lambda job: job.finished_at or "", default=None)


def submit_job(
    ctx: Context,
    text: str | None,
    record_id: str | None = None,
    name: str | None = None,
    *,
    failure: str | None = None,
    file: str | None = None,
) -> Json:
    """Record the contract in `text`, or the `failure` of a worker that gave none, and go on.

    `file` held the text.
    """
    value = contracts.contract_value(text) if text is not None else None
    if name is None and isinstance(value, dict):
        name = next(
            (value[key] for key in ("job", "persona") if isinstance(value.get(key), str)), None
        )
    with _controlling(ctx, _run_of(ctx, record_id), launches=False) as controller:
        earlier = _repeated(ctx.repo, ctx.snapshot().get(Run, controller.run_id), name, value)
        controller.has_worked = True
        controller.advance()
        controller.has_worked = False
        if earlier:
            controller.said.append(f"{earlier.label} has this contract already")
            return _outcome(controller, job=earlier.id, duplicate=True)
        job = _record_handed_in(controller, name, value, failure, file)
        controller.advance()
        return _outcome(controller, job=job.id, duplicate=False)


def _record_handed_in(
    controller: Controller, name: str | None, value: object, failure: str | None, file: str | None
) -> Job:
    ctx = controller.ctx
    world = ctx.snapshot()
    run = world.get(Run, controller.run_id)
    task, job = runs.task_of(run, world), _chosen(run, name)
    if job is None or job.status != "pending":
        raise _not_pending(run, job)
    end = JobEnd(ctx.actor, "claimed")
    if job.handed_out_at:
        end.seconds = (
            datetime.now(UTC) - datetime.fromisoformat(job.handed_out_at)
        ).total_seconds()
    with controller.place(run, task) as there:
        if task:
            steps.require_holder(task, checkout.holder(there.repo))
        if file and job.worker == "implement-plan":
            ledger.excuse(there.repo, run, file)
        if failure is None:
            end.contract = _storable_contract(there.repo, job, task, value)
        else:
            end.cause = reports.withhold(ctx.repo, failure)
        controller.record(there, run, task, job, end)
    return job


def _storable_contract(repo: Repo, job: Job, task: Task | None, value: object) -> Contract:
    contract = contracts.checked_contract(value, job.worker, job.persona)
    reviewed = []
    if job.worker == "review-implement" and task and task.work:
        reviewed = [task.work.head, task.work.base]
    if cause := contracts.unsound(repo, contract, job.worker, reviewed):
        raise BadInput(
            "invalid_contract", cause, hint="have the worker correct it, then submit it again"
        )
    return withholding.of_contract(repo, contract)
