"""How a run follows its Task, and what `next` says while it has a worker to dispatch."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from gitflow_state.agenda.actions import WITHOUT_TASK_RANK
from gitflow_state.model.contract import Worker
from gitflow_state.model.run import Run
from gitflow_state.model.task import WORKING, Task
from gitflow_state.rules import entries, runs, stages
from gitflow_state.rules.entries import Link, Situation
from gitflow_state.rules.world import World
from gitflow_state.values import digest

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer, Details, Entry, Fact


_TAKEN_OVER = ("plan", "start_step", "work", "review")


def entry(run: Run, world: World) -> Entry | None:
    """A run with a Task has no entry: it speaks through its Task, in `steer`."""
    if run.task_id or (worker := runs.due_worker(run, world)) is None:
        return None
    situation = Situation("work", _dispatch(run, worker, run.id), [_begun_here(run, run.id)])
    return entries.entry(run, run.name, WITHOUT_TASK_RANK, situation)


def links(run: Run) -> list[Link]:
    """Only a run that can go on is found by its name, its request or its plan file."""
    if run.is_over:
        return []
    found = [("run", ""), ("run", run.name), ("request", digest(run.request))]
    if run.task_id:
        found.append(("watch", run.task_id))
    if run.plan_file:
        found.append(("plan-file", run.plan_file))
    return found


def settle(run: Run, world: World) -> None:
    """Follow the Task, on which people act, in the same transition."""
    task = runs.task_of(run, world)
    if task is None or run.is_over:
        return
    if task.status == "merged":
        run.status = "finished"
    elif task.status in ("cancelled", "concluded"):
        run.status = "cancelled"
    elif task.status == "blocked":
        run.status = "waiting"
    else:
        _follow(run, task)
    if run.batch and _is_overtaken(run, task, world):
        if task.status == "awaiting_review":
            runs.succeed(run)
        runs.close_batch(run)


def _follow(run: Run, task: Task) -> None:
    if run.status == "waiting":
        _resume(run, task)
    if task.status != "draft":
        run.stage = None
    elif run.stage is None and task.gate is None:
        if task.knowledge_map_hash:  # a Plan has been at its gate
            run.stage = "create-plan"
        elif task.brief_approval:
            run.stage = runs.plan_stage(run)
        else:
            run.stage = "create-spec"
        if task.reason:
            run.feedback = f"A person rejected it: {task.reason}"
            run.repairs = {}
    if task.brief and task.authorization and task.brief_approval is None:
        # that gate showed and bound the spec too
        task.brief_approval = task.authorization.model_copy()
    if task.result:
        run.is_delivered = True
    elif run.is_delivered and (task.status in WORKING or not task.review):
        run.is_delivered = False
        run.repairs = {}  # what a person sends back begins with a whole budget


def _resume(run: Run, task: Task) -> None:
    """Take a person's answer to the run's stop."""
    if task.reason:
        answer = f"{run.reason or 'It was blocked.'} Answer: {task.reason}"
        run.answers.append(answer[-100_000:])
    run.status = "open"
    run.reason = None
    run.questions = []
    run.repairs = {}


def _is_overtaken(run: Run, task: Task, world: World) -> bool:
    """Has the Task moved on from what the open batch was given?"""
    assert run.batch
    done = {step.id for step in task.steps if step.evidence}
    return (
        run.batch.worker != runs.due_worker(run, world)
        or run.batch.basis != runs.basis(task)
        or any(job.step in done for job in run.pending)
    )


def _begun_here(run: Run, record_id: str) -> Fact:
    """Keep plain `next` from launching a worker on another clone's request, before any Plan is
    authorized.
    """
    elsewhere = entries.wait(record_id, f"{record_id} is with the clone that began its run")
    return {"fact": "trusted", "hash": run.request_hash(), "otherwise": None, "unnamed": elsewhere}


def steer(task_entry: Entry, task: Task, world: World) -> None:
    """Replace the answer of a Task's entry where a worker is due.

    What it assumes still comes first.
    """
    assert task.run_id
    run, own_answer = world.get(Run, task.run_id), task_entry["answer"]
    if own_answer["action"] not in _TAKEN_OVER:
        return
    if task.status == "draft":
        task_entry["assumes"].insert(0, _begun_here(run, task.id))
    worker = runs.due_worker(run, world)
    if (
        worker == "review-implement"
        and worker not in run.launched
        and world.project.policy.review == "strict"
    ):
        return  # no panel that a chat dispatches could count
    if runs.is_left_out(worker, task):
        why = "The Plan's review is waived"
        task_entry["answer"] = entries.act("run", task.id, why, "run", run.mode, "--id", task.id)
    elif worker:
        task_entry["answer"] = {**_dispatch(run, worker, task.id), **_briefing_in(own_answer)}
    elif task.status == "draft":
        why = f"Its spec is {'waived' if stages.is_waived(task, 'spec') else 'approved'}"
        task_entry["answer"] = entries.act("plan", task.id, why, "run", "plan", "--id", task.id)


def _briefing_in(answer: Answer) -> Details:
    kept = {
        key: value
        for key, value in answer.items()
        if key in ("title", "objective", "step", "answer")
    }
    return cast("Details", kept)


def _dispatch(run: Run, worker: Worker, record_id: str) -> Answer:
    named = ("--id", record_id)
    if worker in run.launched:
        return entries.act(
            "run",
            record_id,
            f"The pipeline launches {worker}",
            "run",
            run.mode,
            *named,
            worker=worker,
        )
    why = (
        f"Give the envelope that the command prints to a fresh agent, as {worker}; then submit its"
        ' contract, with "tokens": {"input": N, "output": N} if you are told what it used'
    )
    jobs = [
        job.model_dump(include={"id", "persona", "step"}, exclude_none=True) for job in run.pending
    ]
    submit = ["git", "workflow", "job", "submit", *named, "--file", "FILE"]
    return entries.act(
        "dispatch", record_id, why, "job", "start", *named, worker=worker, jobs=jobs, submit=submit
    )
