"""From an approved review to the Result, its acceptance and its landing."""

from gitflow_state.model.base import Approval, Gate
from gitflow_state.model.evidence import Caution, Evidence
from gitflow_state.model.task import Landing, Result, ReviewOutcome, Seen, Task, Work
from gitflow_state.rules import cautions, membership, quorum, standing, tasks
from gitflow_state.rules.world import World
from gitflow_state.values import Json

CONTENT_CHANGED = "The branch's content changed after the evidence was recorded"


def present(task: Task, review: ReviewOutcome, world: World) -> None:
    """Make the Result, and ask for its acceptance.

    An unattended Milestone asks only at its end, if the review is independent and no caution is
    left. A standing rule may accept it.
    """
    assert task.work and task.grant
    policy = world.project.policy
    task.review = review
    task.cautions = cautions.standing(task)
    if not quorum.is_final(review, policy):
        return
    task.result = Result(
        **task.work.dump(),
        plan_hash=task.plan_hash(),
        grant_hash=task.grant.hash(),
        evidence_hash=task.evidence_hash(),
        review=review,
        history=task.history,
        cautions=[caution.model_copy() for caution in task.cautions],
        summary=task.summary,
        stages=task.stages,
    )
    is_independent = review.independence in ("isolated", "sealed")
    if policy.acceptance == "forge" or quorum.needs_others(policy, quorum.known_paths(task)):
        request_acceptance(task)
    elif membership.is_unattended(task, world) and is_independent and not task.cautions:
        task.gate = None
        task.status = "accepted"
    elif acceptance := standing.automatic_acceptance(task, world):
        task.gate = None
        accept(task, acceptance, world)
    else:
        request_acceptance(task)


def explain(task: Task, kind: str, claim: str, world: World) -> None:
    """Record the agent's reason for a caution. A gate that is open shows it under a new code."""
    tasks.require_status(task, "in_progress", "awaiting_review", "awaiting_final_acceptance")
    cautions.explain(task, kind, claim)
    _present_again(task, world)


def summarize(task: Task, summary: str, world: World) -> None:
    """Record the agent's words on its work, for the acceptance gate."""
    if summary != task.summary:
        task.summary = summary
        _present_again(task, world)


def _present_again(task: Task, world: World) -> None:
    if task.status == "awaiting_final_acceptance" and task.review:
        present(task, task.review, world)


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
    note_rejection(task, reason, world)
    if task.status == "merged":
        tasks.follow_up(task, reason, world)
    else:
        tasks.open_repair(task, f"The Result was rejected: {reason}")


def note_rejection(task: Task, reason: str, world: World) -> None:
    """Record a no to the Result, and what has been seen, so that only the repair is shown next."""
    incident = tasks.record_incident(task, "rejection", f"the Result: {reason}", world)
    if task.work:
        incident.change = task.work.identity
    if task.status != "merged":
        assert task.result
        if is_from_a_person(world):
            task.seen = Seen(base=task.result.base, head=task.result.head, decision="rejected")
        task.summary = None


def is_from_a_person(world: World) -> bool:
    """An agent can reject too, and no one has then read what it rejected."""
    if world.via == "script":
        return world.project.policy.approval == "relayed"
    return world.via != "agent"


def reopen_changed(task: Task, tip: str, world: World) -> None:
    """Open a repair Step, because the branch no longer holds the change that was judged."""
    if task.acceptance:
        since = f"git diff {task.acceptance.binds['head'][:12]} {tip[:12]}"
        text = f"the branch changed after it was accepted ({since})"
        tasks.record_incident(task, "reopening", text, world, by="the tool")
    tasks.open_repair(task, CONTENT_CHANGED)


def carry(task: Task, work: Work, evidence: Evidence, found: list[Caution], world: World) -> None:
    """Record that the same change passed its checks on another base, with the cautions `found`.

    The review holds. So does an acceptance, unless there is a caution that it did not have.
    """
    is_worse = not {one.kind for one in found} <= {one.kind for one in task.cautions}
    review = task.review
    task.work = work
    task.rechecks.append(evidence)
    if task.status == "accepted" and is_worse:
        tasks.withdraw_result(task)
    elif task.status == "accepted":
        return
    cautions.record(task, found)
    if review is None or task.status == "awaiting_review":
        return
    if world.project.policy.review == "peer" or world.project.policy.acceptance == "forge":
        review_again(task)  # a person's review is of one commit
    else:
        present(task, review, world)


def land(task: Task, landing: Landing) -> None:
    task.status, task.landing = "merged", landing
