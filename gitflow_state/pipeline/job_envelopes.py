"""The envelope of each job of a run."""

from gitflow_state.git.repo import Repo
from gitflow_state.model.contract import Worker
from gitflow_state.model.review import Finding
from gitflow_state.model.run import Job, Run
from gitflow_state.model.task import Task
from gitflow_state.rules import reviews, runs
from gitflow_state.rules.world import World
from gitflow_state.state import local
from gitflow_state.values import Json
from gitflow_state.workers import envelopes, review_subject


def to_decide(task: Task, world: World) -> list[Finding]:
    """List the findings that an implementer answers: all of the last round's that no one has
    rejected.
    """
    review = reviews.current(task, world)
    if review is None or not review.answered or review.open_round:
        return []
    return [finding for finding in review.answered[-1].findings if finding not in review.rejected]


def check_output_file(repo: Repo, run: Run) -> str:
    """Name the file that hands a failed check's output, secrets and all, to the next worker."""
    return local.path(repo, "runs", run.id, "check-output")


def _product(run: Run, worker: Worker) -> Json | None:
    if worker == "create-plan":
        return run.plan.dump() if run.plan else None
    contract = run.latest(worker)
    return contract.spec.dump() if contract and contract.spec else None


def _particulars(repo: Repo, run: Run, job: Job, task: Task | None, world: World) -> Json:
    if job.worker in ("create-spec", "create-plan"):
        return {"previous": _product(run, job.worker)}
    if job.worker == "review-spec":
        return {"spec": _product(run, "create-spec")}
    if job.worker == "review-plan":
        return {"plan": _product(run, "create-plan")}
    if task is None or task.work is None:
        return {}
    if job.worker == "review-implement":
        target = review_subject.of_task(task, world)
        return envelopes.about_round(repo, target, is_panel=job.persona is not None)
    if job.worker == "qa-automation":
        return {
            **envelopes.about_change(repo, task.work.base, task.work.head, task),
            "checks": task.all_checks(),
        }
    step = next(step for step in task.steps if step.id == job.step)
    return {
        "step": step.definition(),
        "checks": step.checks,
        "findings": [finding.dump() for finding in to_decide(task, world) or run.findings],
        "checkOutput": local.read(check_output_file(repo, run)) if run.feedback else "",
    }


def build(repo: Repo, run: Run, job: Job, world: World) -> Json:
    task = runs.task_of(run, world)
    shared = {
        "job": job.id,
        "attempt": job.attempt,
        "directory": repo.work_tree,
        "request": run.request,
        "answers": run.answers,
        "feedback": run.feedback,
        "findings": [finding.dump() for finding in run.findings],
    }
    if job.worker.startswith("review-"):
        shared |= envelopes.NO_CHANGE
    about = shared | _particulars(repo, run, job, task, world)
    return envelopes.build(
        job.worker, job.persona, task, world.knowledge.canonical_files(), **about
    )
