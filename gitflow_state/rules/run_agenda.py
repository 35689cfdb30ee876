"""How a run follows its Task, and what `next` says while it has a worker to dispatch."""

from gitflow_state.agenda.reading import quiet
from gitflow_state.model.contract import Worker
from gitflow_state.model.run import Run
from gitflow_state.model.task import CLOSED, WORKING, Task
from gitflow_state.rules import entries
from gitflow_state.rules import runs as rules
from gitflow_state.rules.world import World
from gitflow_state.values import Json, digest

_TAKEN_OVER = ("plan", "start_step", "work", "review")
_KEPT = ("title", "objective", "step", "answer")


def links(run: Run) -> list[entries.Link]:
    """Only a run that can go on is found by its name, its request or its plan file."""
    if run.status in ("finished", "cancelled"):
        return []
    found = [("run", ""), ("run", run.name), ("request", digest(run.request))]
    return found + [(kind, key) for kind, key in (("watch", run.task_id), ("plan-file", run.plan_file)) if key]


def wants_qa(task: Task, world: World) -> bool:
    assert task.run_id
    return rules.delivers(world.get(Run, task.run_id))


def settle(run: Run, world: World) -> None:
    """People act on the Task, and the run follows in the same transition."""
    task = rules.task_of(run, world)
    if task is None or run.status in ("finished", "cancelled"):
        return
    if task.status in CLOSED:
        run.status = "finished" if task.status == "merged" else "cancelled"
    elif task.status == "blocked":
        run.status = "waiting"
    else:
        _follow(run, task)
    if run.batch and _is_overtaken(run, task, world):
        if task.status == "awaiting_review":
            rules.succeed(run)
        rules.close_batch(run)


def _follow(run: Run, task: Task) -> None:
    if run.status == "waiting":
        run.answers += [f"{run.reason or 'It was blocked.'} Answer: {task.reason}"[-100_000:]] if task.reason else []
        run.status, run.repairs, run.questions, run.reason = "open", {}, [], None
    if task.status != "draft":
        run.stage = None
    elif run.stage is None and task.gate is None:
        run.stage = "create-plan" if task.steps or task.brief_approval else "create-spec"
        if task.reason:
            run.feedback, run.repairs = f"A person rejected it: {task.reason}", {}
    if task.brief and task.authorization and task.brief_approval is None:  # that gate showed and bound the spec too
        task.brief_approval = task.authorization.model_copy()
    if task.result:
        run.is_delivered = True
    elif run.is_delivered and task.status in WORKING:  # what a person sends back begins with a whole budget
        run.is_delivered, run.repairs = False, {}


def _is_overtaken(run: Run, task: Task, world: World) -> bool:
    assert run.batch
    done = {step.id for step in task.steps if step.evidence}
    return (
        run.batch.worker != rules.due(run, world)
        or run.batch.basis != rules.basis(task)
        or any(job.step in done for job in run.pending)
    )


def entry(run: Run, world: World) -> Json | None:
    """A run with a Task speaks through it."""
    if run.task_id or (worker := rules.due(run, world)) is None:
        return None
    return entries.entry(run, run.name, "work", "19", _answer(run, worker, run.id), _begun_here(run, run.id))


def _begun_here(run: Run, record_id: str) -> Json:
    """Before there is a Plan to authorize, plain `next` must not launch a worker on another clone's request."""
    elsewhere = quiet("wait", f"{record_id} is with the clone that began its run", record_id)
    return entries.fact("trusted", None, hash=run.request_hash(), unnamed=elsewhere)


def steer(found: Json, task: Task, world: World) -> Json:
    """Replace the answer of a Task's entry where a worker is due. What the entry assumes still comes first."""
    assert task.run_id
    run, said = world.get(Run, task.run_id), found["answer"]
    if said["action"] not in _TAKEN_OVER:
        return found
    if task.status == "draft":
        found = {**found, "assumes": [_begun_here(run, task.id), *found["assumes"]]}
    worker = rules.due(run, world)
    if worker == "review-implement" and worker not in run.launched and world.project.policy.review == "strict":
        return found  # no panel that a chat dispatches could count
    if worker:
        return {**found, "answer": {**_answer(run, worker, task.id), **{k: said[k] for k in _KEPT if k in said}}}
    if task.status == "draft":
        answer = entries.act("plan", "planner", task.id, "Its spec is approved", "run", "plan", "--id", task.id)
        return {**found, "answer": answer}
    return found


def _answer(run: Run, worker: Worker, record_id: str) -> Json:
    named = ("--id", record_id)
    if worker in run.launched:
        why = f"The pipeline launches {worker}"
        return entries.act("run", "coordinator", record_id, why, "run", run.mode, *named, worker=worker)
    why = f"Give the envelope that the command prints to a fresh agent, as {worker}; then submit its contract"
    jobs = [job.model_dump(include={"id", "persona", "step"}, exclude_none=True) for job in run.pending]
    submit = ["git", "workflow", "job", "submit", *named, "--file", "FILE"]
    return entries.act(
        "dispatch", "coordinator", record_id, why, "job", "start", *named, worker=worker, jobs=jobs, submit=submit
    )
