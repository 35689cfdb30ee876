"""A run's bookkeeping: who is due, the jobs of a batch, the repair budgets, and stopping for the user."""

import re

from gitflow_state.model.contract import PERSONAS, Worker
from gitflow_state.model.run import PHASES, REPAIR_ROUNDS, Batch, Job, Run
from gitflow_state.model.task import WORKING, Step, Task
from gitflow_state.rules import ownership, reviews, steps, tasks
from gitflow_state.rules.world import World
from gitflow_state.values import digest

_CHECKLIST = {
    "purpose": r"purpose|goal|objective|so that|in order to|because",
    "flow": r"(work)?flow|steps?|journey",
    "happy path": r"happy[ -]?(path|case)|normal case|main case|on success",
    "edge cases": r"(edge|corner|error|failure)[ -]?cases?",
    "acceptance": r"acceptance|done when|definition of done|success criteria",
}
_LONGEST_REASON = 4000


def uncovered(request: str) -> list[str]:
    """The points of the spec checklist that a requirement does not mention."""
    return [point for point, words in _CHECKLIST.items() if not re.search(rf"\b({words})\b", request, re.IGNORECASE)]


def task_of(run: Run, world: World) -> Task | None:
    return world.get(Task, run.task_id) if run.task_id else None


def delivers(run: Run) -> bool:
    return run.mode in ("implement", "cook")


def due(run: Run, world: World) -> Worker | None:
    """The worker whose turn it is. None if it is a person's turn, or the run has gone as far as it was asked to."""
    task = task_of(run, world)
    if run.status != "open":
        return None
    if task is None or task.status == "draft":
        return None if run.mode == "spec" and run.stage and PHASES[run.stage] == "plan" else run.stage
    if not delivers(run):
        return None
    if task.status in WORKING:
        return "implement-plan"
    if task.status != "awaiting_review" or ((going := reviews.current(task, world)) and going.undecided):
        return None
    return "qa-automation" if task.review else "review-implement"


def basis(task: Task | None) -> str:
    if task is None:
        return ""
    reviewed = reviews.subject_of(task).dump() if task.status == "awaiting_review" else None
    return digest([task.plan_hash(), len(task.authorizations), reviewed])


def group(task: Task, most: int) -> list[Step]:
    """The ready Steps that can run together. One that has begun is never left out for the sake of `most`."""
    ready = steps.ready_steps(task)
    chosen = ready[:1]
    for step in ready[1:]:
        if (len(chosen) < most or step.since) and not any(ownership.shared(step, other) for other in chosen):
            chosen.append(step)
    return chosen


def _add_job(run: Run, worker: Worker, persona: str | None, step: str | None) -> str:
    earlier = [j for j in run.jobs if (j.worker, j.persona, j.step) == (worker, persona, step) and j.status != "void"]
    run.jobs.append(
        Job(id=f"J{len(run.jobs) + 1}", worker=worker, persona=persona, step=step, attempt=len(earlier) + 1)
    )
    return run.jobs[-1].id


def open_batch(run: Run, worker: Worker, task: Task | None, seal: str | None) -> None:
    if task and worker == "implement-plan":
        jobs = [_add_job(run, worker, None, step.id) for step in task.running_steps]
    elif worker in ("review-plan", "review-implement"):
        jobs = [_add_job(run, worker, persona, None) for persona in PERSONAS]
    else:
        jobs = [_add_job(run, worker, None, None)]
    run.batch = Batch(worker=worker, jobs=jobs, basis=basis(task), seal=seal)


def close_batch(run: Run) -> None:
    for job in run.pending:
        job.status = "void"
    run.batch = None


def succeed(run: Run, stage: Worker | None = None) -> None:
    """The batch has done its work. The budget stays as it is."""
    close_batch(run)
    run.stage, run.findings, run.feedback = stage, [], ""


def stop(run: Run, why: str, questions: list[str], world: World) -> None:
    """Hand over to the user. Blocking the Task pauses its Steps and releases its lease."""
    close_batch(run)
    reason = " ".join([why, *(f"Question: {question}" for question in questions)])
    run.reason, run.questions = reason[:_LONGEST_REASON], questions
    if task := task_of(run, world):
        tasks.block(task, run.reason, world, by="the pipeline")
    run.status = "waiting" if task else "finished"


def spend(run: Run, why: str, world: World) -> bool:
    """Take one repair round from the budget of the batch's phase, or stop if none is left."""
    assert run.batch
    phase = PHASES[run.batch.worker]
    run.feedback = why[:_LONGEST_REASON]
    if run.repairs.get(phase, 0) >= REPAIR_ROUNDS:
        spent = f"The retry budget of {REPAIR_ROUNDS} repair rounds for {phase} is spent. {reviews.gist(why)}"
        stop(run, spent, ["How should it go on?"] if run.task_id else [], world)
        return False
    run.repairs[phase] = run.repairs.get(phase, 0) + 1
    return True


def retry(run: Run, failures: dict[str, str], world: World) -> None:
    """Give the failed jobs, and only those, another attempt. `failures` has the cause for each job's id."""
    failed = [job for job in run.batch_jobs if job.id in failures]
    for job in failed:
        job.cause = failures[job.id]
    if spend(run, "; ".join(f"{job.label} failed: {job.cause}" for job in failed), world):
        assert run.batch
        run.batch.jobs = [name for name in run.batch.jobs if name not in failures]
        run.batch.jobs += [_add_job(run, job.worker, job.persona, job.step) for job in failed]


def alarm(job: Job) -> str | None:
    """Why this contract needs the user at once. A judge's blocker is work for the implementer, not for the user."""
    if (contract := job.contract) is None:
        return None
    judges = job.worker.startswith(("review-", "qa-")) and contract.status != "PASS"
    signals = {
        "has a question": contract.status == "WAITING_USER",
        "reports a critical impact": contract.critical_impact,
        "is uncertain": contract.uncertain,
        "reports a scope violation": contract.scope_violation,
        f"reports a blocker ({'; '.join(contract.blockers)})": bool(contract.blockers) and not judges,
    }
    found = [words for words, is_set in signals.items() if is_set]
    return f"{job.label} {' and '.join(found)}: {reviews.gist(contract.report)}" if found else None


def stops_for_user(run: Run, world: World) -> bool:
    alarms = [words for words in map(alarm, run.batch_jobs) if words]
    if alarms:
        asked = (question for job in run.batch_jobs if job.contract for question in job.contract.questions)
        stop(run, " ".join(alarms), list(dict.fromkeys(asked)), world)
    return bool(alarms)
