"""What a finished batch means, for every worker whose result needs nothing from Git."""

from gitflow_state.model.base import Gate
from gitflow_state.model.contract import Contract
from gitflow_state.model.review import Opinion
from gitflow_state.model.run import Run
from gitflow_state.model.task import Task
from gitflow_state.rules import results, review_panel, reviews, tasks
from gitflow_state.rules import runs as rules
from gitflow_state.rules.world import World


def contracts(run: Run) -> dict[str, Contract]:
    return {job.persona or job.worker: job.contract for job in run.batch_jobs if job.contract}


def failures(run: Run) -> dict[str, str]:
    """The jobs that gave no contract, and the makers that say themselves that they have not finished."""
    found = {job.id: job.cause or "" for job in run.batch_jobs if job.status == "failed"}
    for job in run.batch_jobs:
        if job.contract and job.contract.status != "PASS" and not job.worker.startswith(("review-", "qa-")):
            found[job.id] = f"it answered {job.contract.status}: {reviews.gist(job.contract.report)}"
    return found


def send_back(run: Run, opinion: Opinion, world: World) -> None:
    """A judge wants more work, which costs a repair round."""
    assert run.batch
    run.findings = [finding.model_copy(update={"id": "", "decision": None}) for finding in opinion.findings]
    rules.spend(run, f"{run.batch.worker} asks for work: {opinion.summary}", world)
    rules.close_batch(run)


def after_create_spec(run: Run, world: World) -> None:
    spec = contracts(run)["create-spec"].spec
    assert spec
    if open_questions := [unknown.question for unknown in spec.unknowns if unknown.blocking]:
        rules.stop(run, "The spec has a blocking unknown.", open_questions, world)
    else:
        rules.succeed(run, "review-spec")


def after_review_spec(run: Run, task: Task, world: World) -> None:
    opinion, written = review_panel.opinion(contracts(run)), run.latest("create-spec")
    assert written
    if opinion.verdict != "APPROVED":
        run.stage = "create-spec"
        return send_back(run, opinion, world)
    task.brief, task.brief_approval, task.reason = written.spec, None, None
    if run.mode == "spec":
        task.gate = Gate(kind="spec_approval", binds={"briefHash": task.brief_hash()})
    rules.succeed(run, None if task.gate else "create-plan")


def after_review(run: Run, task: Task, world: World) -> None:
    going, opinion = reviews.current(task, world), review_panel.opinion(contracts(run))
    assert going
    independence = review_panel.weakest([job.independence or "claimed" for job in run.batch_jobs])
    reviews.answer(going, task, opinion, f"a panel of four ({run.batch_jobs[0].by})", independence, world)
    if opinion.verdict == "APPROVED":
        rules.succeed(run)
    elif task.status != "blocked":
        send_back(run, opinion, world)


def after_qa(run: Run, task: Task, world: World) -> None:
    opinion = review_panel.opinion(contracts(run))
    assert task.review
    if opinion.verdict == "APPROVED" and not any(finding.is_significant for finding in opinion.findings):
        results.present(task, task.review, world)
        rules.succeed(run)
    else:
        tasks.open_repair(task, f"QA failed: {reviews.gist(opinion.summary)}")
        send_back(run, opinion, world)
