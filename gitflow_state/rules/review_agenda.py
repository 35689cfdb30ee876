"""What `next` says about a Review."""

from gitflow_state.model.review import Review
from gitflow_state.model.task import Task
from gitflow_state.rules import entries, membership
from gitflow_state.rules.reviews import current, gist
from gitflow_state.rules.world import World
from gitflow_state.values import Json, counted

_FINDINGS_SHOWN = 10


def links(review: Review) -> list[entries.Link]:
    return []


def entry(review: Review, world: World) -> Json | None:
    """A Task's Review speaks through its Task."""
    if review.task_id or review.status != "open":
        return None
    answer = _under_way(review, review.id) or _ask(review.id, f"{review.title} awaits its review")
    return entries.entry(review, review.title, "work", "19", answer)


def answer_for(task: Task, world: World) -> tuple[Json, list[Json]]:
    """What a Task that awaits review needs, and what that assumes."""
    assert task.work
    review, change = current(task, world), {"base": task.work.base, "head": task.work.head}
    launch = {**_launch(task.id, "Every Step is done. The tool launches the reviewer"), **change}
    if under_way := review and _under_way(review, task.id):
        return {**under_way, **change}, []
    if membership.is_unattended(task, world) or world.project.policy.review == "strict":
        return launch, []
    ask = _ask(task.id, "Every Step is done. Someone other than the author reviews the change")
    return {**ask, **change}, [] if task.run_id else [entries.fact("noReviewer", launch)]


def _ask(record_id: str, why: str) -> Json:
    return entries.act(
        "review", "reviewer", record_id, why, "review", "submit", "--id", record_id, "--verdict", "VERDICT"
    )


def _launch(record_id: str, why: str) -> Json:
    return entries.act("review", "reviewer", record_id, why, "review", "run", "--id", record_id)


def _under_way(review: Review, record_id: str) -> Json | None:
    if undecided := review.undecided:
        why = f"Decide on {counted(len(undecided), 'finding')}: --accept or --inline-fix once changed, or --reject"
        command = ("review", "respond", "--id", record_id, "--accept", undecided[0].id, "REASON")
        findings = [
            {"id": one.id, "severity": one.severity, "summary": gist(one.summary), "evidence": gist(one.evidence)}
            for one in undecided[:_FINDINGS_SHOWN]
        ]
        return entries.act("respond", "worker", record_id, why, *command, findings=findings)
    if fault := review.open_fault:
        return _launch(record_id, f"The last review was unverified: {gist(fault.cause)}")
    if review.through_files:
        why = f"The reviewer answers in .dual-review/{review.id}"
        return entries.act("review", "reviewer", record_id, why, "review", "wait", "--id", record_id)
    return None
