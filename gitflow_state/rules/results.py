"""From an approved review to the Result, its acceptance and its landing."""

from gitflow_state.model.base import Approval, Gate
from gitflow_state.model.task import Evidence, Landing, Result, ReviewOutcome, Task, Work
from gitflow_state.rules import membership, tasks
from gitflow_state.rules.world import World


def present(task: Task, review: ReviewOutcome, world: World) -> None:
    """Make the Result, and ask for its acceptance unless an unattended Milestone will ask at its end."""
    assert task.work and task.grant
    hashes = {"planHash": task.plan_hash(), "grantHash": task.grant.hash(), "evidenceHash": task.evidence_hash()}
    task.review = review
    task.result = Result.model_validate({**task.work.dump(), **hashes, "review": review, "history": task.history})
    if membership.is_unattended(task, world) and review.independence in ("isolated", "sealed"):
        task.status = "accepted"
    else:
        request_acceptance(task)


def review_again(task: Task) -> None:
    """Until a person has accepted the work, anyone may review it again. The gate waits for that verdict."""
    tasks.withdraw_result(task)
    task.status = "awaiting_review"


def request_acceptance(task: Task) -> None:
    task.status = "awaiting_final_acceptance"
    task.gate = Gate(kind="task_final_acceptance", binds=task.acceptance_binds())


def accept(task: Task, approval: Approval) -> None:
    task.acceptance = approval
    if task.status != "merged":
        task.status = "accepted"


def carry(task: Task, work: Work, evidence: Evidence, world: World) -> None:
    """The same change now stands on another base, and its checks passed there. Review and acceptance hold."""
    task.work = work
    task.rechecks.append(evidence)
    if task.status == "awaiting_final_acceptance":
        assert task.review
        present(task, task.review, world)


def land(task: Task, landing: Landing) -> None:
    task.status, task.landing = "merged", landing
