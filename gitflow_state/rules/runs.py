"""A run's bookkeeping: who is due, the jobs of a batch, the repair budgets, and stopping for the
user.
"""

import re
from dataclasses import dataclass

from gitflow_state import values
from gitflow_state.model.base import new_id
from gitflow_state.model.contract import PERSONAS, Contract, Worker
from gitflow_state.model.plan import Plan
from gitflow_state.model.review import Independence
from gitflow_state.model.run import PHASES, REPAIR_ROUNDS, Batch, Job, Mode, Run
from gitflow_state.model.task import WORKING, Step, Task
from gitflow_state.model.tokens import Tokens
from gitflow_state.rules import budgets, ownership, results, reviews, stages, steps, tasks
from gitflow_state.rules.world import World
from gitflow_state.values import digest, first_line

_CHECKLIST = {
    "purpose": r"purpose|goal|objective|so that|in order to|because",
    "flow": r"(work)?flow|steps?|journey",
    "happy path": r"happy[ -]?(path|case)|normal case|main case|on success",
    "edge cases": r"(edge|corner|error|failure)[ -]?cases?",
    "acceptance": r"acceptance|done when|definition of done|success criteria",
}
_LONGEST_REASON = 4000
_REACH = {"spec": 0, "debug": 0, "plan": 1, "implement": 2, "cook": 2}


def unmentioned_points(request: str) -> list[str]:
    """The points of the spec checklist that a requirement does not mention."""
    return [
        point
        for point, words in _CHECKLIST.items()
        if not re.search(rf"\b({words})\b", request, re.IGNORECASE)
    ]


def task_of(run: Run, world: World) -> Task | None:
    if not run.task_id:
        return None
    return world.get(Task, run.task_id)


def begin(name: str, mode: Mode, request: str, task: Task | None, world: World) -> Run:
    """Begin a run. Without a Task it is an investigation."""
    identity = {"id": new_id(Run.PREFIX), "projectId": world.project.project_id}
    run = Run.parse({**identity, "name": name, "request": request, "mode": mode}, "request")
    run.stage = _first_stage(run, task)
    if task:
        run.task_id = task.id
        task.run_id = run.id
        if task.authorization:
            stages.pass_over(task, "plan-review", "", "it was authorized before the run began")
    world.add(run)
    return run


def _first_stage(run: Run, task: Task | None) -> Worker | None:
    if task is None:
        return "debug-investigator"
    if task.gate:
        return None
    if run.mode == "implement":
        return "create-plan"
    is_vague = run.mode == "cook" or unmentioned_points(run.request)
    if run.mode == "spec" or (task.brief is None and is_vague):
        return "create-spec"
    return "create-plan"


def aim(run: Run, mode: Mode, jobs: int | None, worktree: bool, launched: list[Worker]) -> None:
    """Take a later command's options. It may take a run further, never back."""
    if _REACH[mode] > _REACH[run.mode]:
        run.mode = mode
    run.most_jobs = jobs or run.most_jobs
    run.worktree = worktree or run.worktree
    run.launched = launched


def add_words(run: Run, text: str) -> None:
    """Pass on what the user adds to the request."""
    if text not in (run.request, *run.answers):
        run.answers.append(text[:100_000])


def name_plan_file(run: Run, key: str) -> None:
    run.plan_file = key


def offer_plan(task: Task, plan: Plan, world: World) -> None:
    """Take a Plan in the planner's place. The spec, if one is due, and the panel still come."""
    run = stages.run_of(task, world)
    assert run
    tasks.withdraw_plan(task, world)
    run.offered, run.offered_after = plan, len(run.jobs)
    task.token_budget = plan.token_budget or task.token_budget  # it holds for the review too
    is_at_spec = task.gate or (run.stage and PHASES[run.stage] == "spec")
    if not is_at_spec:
        succeed(run, "review-plan")


def plan_stage(run: Run) -> Worker:
    """Return the worker that follows the spec."""
    return "review-plan" if run.offered else "create-plan"


def is_left_out(worker: Worker | None, task: Task | None) -> bool:
    """Is this the turn of a panel whose review of the Plan is waived? It has no jobs then."""
    return bool(task and worker == "review-plan" and stages.is_waived(task, "plan-review"))


def due_worker(run: Run, world: World) -> Worker | None:
    """Return the worker whose turn it is.

    None if it is a person's, or the run has gone as far as asked.
    """
    task = task_of(run, world)
    if run.status != "open":
        return None
    if task is None or task.status == "draft":
        is_past_its_aim = run.mode == "spec" and run.stage and PHASES[run.stage] == "plan"
        return None if is_past_its_aim else run.stage
    if not run.delivers:
        return None
    if task.status in WORKING:
        return "implement-plan"
    if task.status != "awaiting_review":
        return None
    if (review := reviews.current(task, world)) and review.undecided:
        return None
    if task.review:
        return "qa-automation" if stages.needs_qa(task, world) else None
    return None if stages.is_waived(task, "panel") else "review-implement"


def basis(task: Task | None) -> str:
    """Name the state of the Task that a batch is given."""
    if task is None:
        return ""
    reviewed = None
    if task.status == "awaiting_review":
        reviewed = reviews.subject_of(task).dump()
    return digest([task.plan_hash(), len(task.authorizations), reviewed])


def next_group(task: Task, most: int) -> list[Step]:
    """The ready Steps that can run together.

    One that has begun is never left out for the sake of `most`.
    """
    ready = steps.ready_steps(task)
    chosen = ready[:1]
    for step in ready[1:]:
        if (len(chosen) < most or step.since) and not any(
            ownership.shared_patterns(step, other) for other in chosen
        ):
            chosen.append(step)
    return chosen


def _add_job(run: Run, worker: Worker, persona: str | None, step: str | None) -> str:
    same = [
        job for job in run.jobs if (job.worker, job.persona, job.step) == (worker, persona, step)
    ]
    attempt = 1 + sum(job.status != "void" for job in same)
    job = Job(
        id=f"J{len(run.jobs) + 1}", worker=worker, persona=persona, step=step, attempt=attempt
    )
    run.jobs.append(job)
    return job.id


def open_batch(
    run: Run, worker: Worker, task: Task | None, seal: str | None, launched: list[Worker]
) -> None:
    """Make the jobs of a worker's turn. `launched` are the workers that have a runner now."""
    if task and worker == "implement-plan":
        jobs = [_add_job(run, worker, None, step.id) for step in task.running_steps]
    elif is_left_out(worker, task):
        jobs = []
    elif worker in ("review-plan", "review-implement"):
        jobs = [_add_job(run, worker, persona, None) for persona in PERSONAS]
    else:
        jobs = [_add_job(run, worker, None, None)]
    run.batch = Batch(worker=worker, jobs=jobs, basis=basis(task), seal=seal)
    run.launched = launched


def hand_out(job: Job, world: World) -> None:
    job.handed_out_at = job.handed_out_at or world.now


@dataclass
class JobEnd:
    """How a job ended: with `contract`, or with `cause`.

    `wrote`: a worker that may only read has written.
    """

    by: str
    independence: Independence
    contract: Contract | None = None
    cause: str | None = None
    wrote: bool = False
    seconds: float = 0
    tokens: Tokens | None = None  # as its host has reported them

    def used(self) -> Tokens | None:
        return self.tokens or (self.contract.tokens if self.contract else None)


def end_job(run: Run, job: Job, end: JobEnd, world: World) -> None:
    job.status = "done" if end.contract else "failed"
    job.contract = end.contract
    job.cause = end.cause
    job.by = end.by
    job.finished_at = world.now
    job.duration_ms = round(end.seconds * 1000)
    job.tokens = end.used()
    if job.is_judge:
        job.independence = end.independence if end.contract else "unverified"
    if task := task_of(run, world):
        task.usage = budgets.add(task.usage, job.worker, job.tokens)
    if (
        task
        and job.worker == "review-implement"
        and end.cause
        and (end.independence != "claimed" or end.wrote)
    ):
        if review := reviews.current(task, world):
            reviews.record_fault(review, job.label, end.cause, world)
    if end.wrote:
        stop(run, f"Scope violation: {job.label} may change no file, but {end.cause}.", [], world)


def close_batch(run: Run) -> None:
    for job in run.pending:
        job.status = "void"
    run.batch = None


def succeed(run: Run, stage: Worker | None = None) -> None:
    """End a batch that has done its work. The budget stays as it is."""
    close_batch(run)
    run.stage, run.findings, run.feedback = stage, [], ""


def deliver(run: Run, task: Task, world: World) -> None:
    """Put the reviewed work to a person."""
    assert task.review
    results.present(task, task.review, world)
    run.is_delivered = True
    succeed(run)


def stop(run: Run, why: str, questions: list[str], world: World) -> None:
    """Hand over to the user. Blocking the Task pauses its Steps and releases its lease."""
    close_batch(run)
    reason = " ".join([why, *(f"Question: {question}" for question in questions)])
    run.reason, run.questions = reason[:_LONGEST_REASON], questions
    if task := task_of(run, world):
        tasks.block(task, run.reason, world, by=tasks.PIPELINE)
    run.status = "waiting" if task else "finished"


def spend_repair_round(run: Run, why: str, world: World) -> bool:
    """Take one repair round from the budget of the batch's phase, or stop if none is left."""
    assert run.batch
    phase = PHASES[run.batch.worker]
    run.feedback = why[:_LONGEST_REASON]
    if run.repairs.get(phase, 0) >= REPAIR_ROUNDS:
        spent = (
            f"The retry budget of {REPAIR_ROUNDS} repair rounds for {phase} is spent."
            f" {values.first_line(why)}"
        )
        stop(run, spent, ["How should it go on?"] if run.task_id else [], world)
        return False
    run.repairs[phase] = run.repairs.get(phase, 0) + 1
    return True


def retry(run: Run, failures: dict[str, str], world: World) -> None:
    """Give the failed jobs, and only those, another attempt.

    `failures` has the cause for each job's id.
    """
    failed = [job for job in run.batch_jobs if job.id in failures]
    for job in failed:
        job.cause = failures[job.id]
    if spend_repair_round(
        run, "; ".join(f"{job.label} failed: {job.cause}" for job in failed), world
    ):
        assert run.batch
        run.batch.jobs = [name for name in run.batch.jobs if name not in failures]
        run.batch.jobs += [_add_job(run, job.worker, job.persona, job.step) for job in failed]


def alarm(job: Job) -> str | None:
    """Say why a job's contract needs the user at once.

    A judge's blocker is work for the implementer, not for the user.
    """
    contract = job.contract
    if contract is None:
        return None
    causes = []
    if contract.status == "WAITING_USER":
        causes.append("has a question")
    if contract.critical_impact:
        causes.append("reports a critical impact")
    if contract.uncertain:
        causes.append("is uncertain")
    if contract.scope_violation:
        causes.append("reports a scope violation")
    if contract.blockers and (not job.is_judge or contract.status == "PASS"):
        causes.append(f"reports a blocker ({'; '.join(contract.blockers)})")
    if not causes:
        return None
    return f"{job.label} {' and '.join(causes)}: {first_line(contract.report)}"


def stops_for_user(run: Run, world: World) -> bool:
    alarms = [words for words in map(alarm, run.batch_jobs) if words]
    if alarms:
        asked = (
            question
            for job in run.batch_jobs
            if job.contract
            for question in job.contract.questions
        )
        stop(run, " ".join(alarms), list(dict.fromkeys(asked)), world)
    return bool(alarms)
