"""What a finished batch means for the run and its Task."""

from collections.abc import Callable

from gitflow_state import values
from gitflow_state.model.contract import Contract
from gitflow_state.model.plan import Plan
from gitflow_state.model.review import Independence, Opinion
from gitflow_state.model.run import Run
from gitflow_state.model.stage import Stage, StageName
from gitflow_state.model.task import Task
from gitflow_state.rules import review_panel, reviews, runs, stages, tasks
from gitflow_state.rules.world import World

_MOST_REMARKS = 5


def contracts(run: Run) -> dict[str, Contract]:
    return {job.persona or job.worker: job.contract for job in run.batch_jobs if job.contract}


def failures(run: Run) -> dict[str, str]:
    """The jobs that gave no contract, and the makers that say themselves that they have not
    finished.
    """
    found = {job.id: job.cause or "" for job in run.batch_jobs if job.status == "failed"}
    for job in run.batch_jobs:
        if job.contract and job.contract.status != "PASS" and not job.is_judge:
            found[job.id] = (
                f"it answered {job.contract.status}: {values.first_line(job.contract.report)}"
            )
    return found


def send_back(run: Run, opinion: Opinion, world: World) -> None:
    """End a batch whose judge wants more work. That costs a repair round."""
    assert run.batch
    run.findings = [
        finding.model_copy(update={"id": "", "decision": None}) for finding in opinion.findings
    ]
    runs.spend_repair_round(run, f"{run.batch.worker} asks for work: {opinion.summary}", world)
    runs.close_batch(run)


def _judges(run: Run) -> tuple[str, Independence]:
    """Name the batch's judges, and say how independent the least of them was."""
    jobs = run.batch_jobs
    independence = review_panel.weakest([job.independence or "claimed" for job in jobs])
    by = " and ".join(dict.fromkeys(job.by or "" for job in jobs))
    return (by if len(jobs) == 1 else f"a panel of four ({by})"), independence


def _record_pass(run: Run, task: Task, name: StageName, opinion: Opinion) -> None:
    by, independence = _judges(run)
    remarks = [values.first_line(finding.summary) for finding in opinion.findings]
    passed = Stage(
        name=name,
        by=by,
        independence=independence,
        attempt=min(job.attempt for job in run.batch_jobs),
        score=opinion.score if opinion.scores else None,
        open_findings=remarks[:_MOST_REMARKS],
    )
    stages.record(task, passed)


def _after_create_spec(run: Run, world: World) -> None:
    spec = contracts(run)["create-spec"].spec
    assert spec
    if open_questions := [unknown.question for unknown in spec.unknowns if unknown.blocking]:
        runs.stop(run, "The spec has a blocking unknown.", open_questions, world)
    else:
        runs.succeed(run, "review-spec")


def judge(run: Run, world: World, give_plan: Callable[[Task, Plan], None]) -> None:
    """Act on a finished batch of any worker but the implementers.

    `give_plan` gives the Task a Plan that the panel has passed, which needs Git.
    """
    assert run.batch
    worker, task = run.batch.worker, runs.task_of(run, world)
    if task is None and contracts(run):
        _after_investigation(run)
    elif runs.stops_for_user(run, world):
        return
    elif failed := failures(run):
        runs.retry(run, failed, world)
    elif worker == "create-spec":
        _after_create_spec(run, world)
    elif worker == "create-plan":
        runs.succeed(run, "review-plan")
    elif task and worker == "review-spec":
        _after_review_spec(run, task, world)
    elif task and worker == "review-plan":
        _after_review_plan(run, task, world, give_plan)
    elif task and worker == "review-implement":
        _after_review(run, task, world)
    else:
        assert task
        _after_qa(run, task, world)


def _after_investigation(run: Run) -> None:
    """Whatever an investigator found, its report is the end."""
    run.questions = contracts(run)["debug-investigator"].questions
    runs.succeed(run)
    run.status = "finished"


def _after_review_spec(run: Run, task: Task, world: World) -> None:
    opinion, written = review_panel.opinion(contracts(run)), run.latest("create-spec")
    assert written
    if opinion.verdict != "APPROVED":
        run.stage = "create-spec"
        send_back(run, opinion, world)
        return
    task.brief = written.spec
    task.brief_approval = task.reason = None
    _record_pass(run, task, "spec", opinion)
    if run.mode == "spec":
        tasks.request_spec_approval(task)
    runs.succeed(run, None if task.gate else runs.plan_stage(run))


def _after_review_plan(
    run: Run, task: Task, world: World, give_plan: Callable[[Task, Plan], None]
) -> None:
    assert run.plan
    opinion = review_panel.opinion(contracts(run)) if run.batch_jobs else None
    if opinion and opinion.verdict != "APPROVED":
        plan_again(run, opinion, world)
        return
    give_plan(task, run.plan.model_copy(deep=True))
    if opinion:
        _record_pass(run, task, "plan-review", opinion)
    runs.succeed(run)


def plan_again(run: Run, opinion: Opinion, world: World) -> None:
    run.stage = "create-plan"
    send_back(run, opinion, world)


def after_implementers(
    run: Run, task: Task, failed: dict[str, str], violation: str | None, world: World
) -> None:
    """Act on the implementers' batch, once its work is committed and, if possible, checked."""
    only_repairs_left = task.unfinished_steps and all(step.repair for step in task.unfinished_steps)
    if violation:
        runs.stop(
            run,
            f"Scope violation: {violation}.",
            ["Undo that, or should the Plan allow it?"],
            world,
        )
    elif runs.stops_for_user(run, world):
        return
    elif failed:
        runs.retry(run, failed, world)
    elif only_repairs_left and not task.running_steps:
        runs.spend_repair_round(run, task.unfinished_steps[0].description, world)
        runs.close_batch(run)
    else:
        runs.succeed(run)


def _after_review(run: Run, task: Task, world: World) -> None:
    review, opinion = reviews.current(task, world), review_panel.opinion(contracts(run))
    assert review
    reviews.record_verdict(review, task, opinion, *_judges(run), world)
    if opinion.verdict == "APPROVED":
        runs.succeed(run)
    elif task.status != "blocked":
        send_back(run, opinion, world)


def _after_qa(run: Run, task: Task, world: World) -> None:
    opinion = review_panel.opinion(contracts(run))
    if opinion.verdict == "APPROVED" and not any(
        finding.is_significant for finding in opinion.findings
    ):
        _record_pass(run, task, "qa", opinion)
        runs.deliver(run, task, world)
    else:
        tasks.open_repair(task, f"QA failed: {values.first_line(opinion.summary)}")
        send_back(run, opinion, world)
