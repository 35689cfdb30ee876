"""From an approved review to the Result, its acceptance and its landing."""

from gitflow_state.model.base import Approval, Gate
from gitflow_state.model.task import Evidence, Landing, Result, ReviewOutcome, Task, Work
from gitflow_state.rules import membership, tasks
from gitflow_state.rules.world import World
from gitflow_state.values import Json


def present(task: Task, review: ReviewOutcome, world: World) -> None:
    """Make the Result, and ask for its acceptance unless an unattended Milestone will ask at its
    end.
    """
    assert task.work and task.grant
    task.review = review
    task.result = Result(
        **task.work.dump(),
        plan_hash=task.plan_hash(),
        grant_hash=task.grant.hash(),
        evidence_hash=task.evidence_hash(),
        review=review,
        history=task.history,
    )
    if membership.is_unattended(task, world) and review.independence in ("isolated", "sealed"):
        task.status = "accepted"
    else:
        request_acceptance(task)


def review_again(task: Task) -> None:
    """Take the gate back for another review.

    Until a person has accepted, anyone may ask for one.
    """
    tasks.withdraw_result(task)
    task.status = "awaiting_review"


def request_acceptance(task: Task) -> None:
    """Open the gate. A Task that has merged unattended stays merged meanwhile."""
    if task.status != "merged":
        task.status = "awaiting_final_acceptance"
    task.gate = Gate(kind="task_final_acceptance", binds=task.acceptance_binds())


def acceptance_binds(task: Task, world: World) -> Json | None:
    if task.result and task.status in ("awaiting_final_acceptance", "merged"):
        return task.acceptance_binds()
    return None


def accept(task: Task, approval: Approval, world: World) -> None:
    task.acceptance = approval
    if task.status != "merged":
        task.status = "accepted"


def reject(task: Task, reason: str, world: World) -> None:
    tasks.record_incident(task, "rejection", f"the Result: {reason}", world)
    if task.status == "merged":
        tasks.follow_up(task, reason, world)
    else:
        tasks.open_repair(task, f"The Result was rejected: {reason}")


def reopen_changed(task: Task, tip: str, world: World) -> None:
    """Open a repair Step, because the branch no longer holds the change that was judged."""
    if task.acceptance:
        since = f"git diff {task.acceptance.binds['head'][:12]} {tip[:12]}"
        text = f"the branch changed after it was accepted ({since})"
        tasks.record_incident(task, "reopening", text, world, by="the tool")
    tasks.open_repair(task, "The branch's content changed after the evidence was recorded")


def carry(task: Task, work: Work, evidence: Evidence, world: World) -> None:
    """Record that the same change passed its checks on another base. Review and acceptance hold."""
    task.work = work
    task.rechecks.append(evidence)
    if task.status == "awaiting_final_acceptance":
        assert task.review
        present(task, task.review, world)


def land(task: Task, landing: Landing) -> None:
    task.status, task.landing = "merged", landing
