"""A review's verdict, and what it means for the Task."""

from gitflow_state.errors import Refusal
from gitflow_state.model.base import new_id
from gitflow_state.model.review import Independence, Review, Round, Verdict
from gitflow_state.model.task import ReviewOutcome, Task
from gitflow_state.rules import result, tasks
from gitflow_state.rules.world import World


def submit(task: Task, verdict: Verdict, summary: str, independence: Independence, world: World) -> Review:
    tasks.require_status(task, "awaiting_review")
    assert task.work
    if verdict == "APPROVED" and world.project.policy.review == "strict" and independence not in ("isolated", "person"):
        raise Refusal(
            "review_not_independent",
            f"the policy is `review: strict`, and this review is only {independence}",
            hint="have a person submit the review at a terminal",
        )
    review = _open_review(task, world)
    review.rounds.append(
        Round(
            number=len(review.rounds) + 1, head=task.work.head, brief_hash=task.brief_hash(),
            plan_hash=task.plan_hash(), evidence_hash=task.evidence_hash(), verdict=verdict, summary=summary,
            reviewer=world.actor, independence=independence, at=world.now,
        )
    )  # fmt: skip
    said = f": {summary}" if summary else ""
    if verdict == "APPROVED":
        review.status = "approved"
        outcome = ReviewOutcome(
            id=review.id, reviewer=world.actor, independence=independence, rounds=len(review.rounds)
        )
        result.present(task, outcome, world)
    elif verdict == "REJECTED" or len(review.rounds) >= review.max_rounds:
        review.status = "failed" if verdict == "REJECTED" else "limit"
        tasks.block(task, f"the review ended {review.status}{said}", world)
    else:
        tasks.open_repair(task, f"The review asks for work{said}")
    return review


def _open_review(task: Task, world: World) -> Review:
    if task.review_id and (review := world.get(Review, task.review_id)).status == "open":
        return review
    review = Review(id=new_id("REV-"), project_id=task.project_id, task_id=task.id)
    task.review_id = review.id
    world.add(review)
    return review
