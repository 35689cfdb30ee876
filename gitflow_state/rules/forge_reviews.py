"""What an approval of its pull request, or a request for changes there, means for a Task."""

from datetime import UTC, datetime

from gitflow_state.model.base import Approval, Cosigner
from gitflow_state.model.task import ReviewOutcome, Task
from gitflow_state.rules import results, stages, tasks
from gitflow_state.rules.world import World
from gitflow_state.values import digest

Said = tuple[str, str]  # a login, and the time in the forge's own form


def _in_utc(moment: str) -> str:
    return datetime.fromisoformat(moment).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def outcome(logins: list[str], address: str) -> ReviewOutcome:
    return ReviewOutcome(id=address, reviewer=" and ".join(logins), independence="forge", rounds=1)


def accept(
    task: Task, approvals: list[Said], owning_authors: list[str], address: str, world: World
) -> None:
    """Record the approvals as the review and the acceptance.

    Nothing in that depends on the clone or the hour, so two clones that both notice it agree.
    """
    given = sorted((_in_utc(at), login) for login, at in approvals)
    review = outcome([login for _, login in given], address)
    if task.review:
        review.rejected_findings = task.review.rejected_findings
        review.open_findings = task.review.open_findings
    reason = "approved the pull request without it"
    if stages.needs_panel(task, world):
        stages.pass_over(task, "panel", review.reviewer, reason)
    if stages.needs_qa(task, world):
        stages.pass_over(task, "qa", review.reviewer, reason)
    results.present(task, review, world)
    *earlier, (at, actor) = given
    task.gate = None
    acceptance = Approval(
        kind="task_final_acceptance",
        binds=task.acceptance_binds(),
        nonce=digest(address)[:24],
        project_id=task.project_id,
        id=task.id,
        revision=0,
        cosigners=[
            Cosigner(actor=name, at=when, revision=0, signature=None) for when, name in earlier
        ],
        actor=actor,
        at=at,
        proof="forge",
        channel="forge",
        pull_request=address,
        owning_authors=owning_authors,
    )
    results.accept(task, acceptance, world)


def send_back(task: Task, said: Said, text: str, address: str, world: World) -> None:
    """Open a repair Step for a request for changes, unless that very request has had one."""
    login, at = said[0], _in_utc(said[1])
    if any((one.kind, one.by, one.at) == ("rejection", login, at) for one in task.history):
        return
    reason = f"{text.strip() or 'see the comments'} ({address})"
    incident = tasks.record_incident(task, "rejection", f"the Result: {reason}", world, login)
    incident.at, incident.change = at, task.work.identity if task.work else None
    task.summary = None
    tasks.open_repair(task, f"The Result was rejected: {reason}")
