"""What `next` says about a Review."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitflow_state import values
from gitflow_state.agenda.actions import WITHOUT_TASK_RANK
from gitflow_state.model.review import Finding, Review
from gitflow_state.model.task import Task
from gitflow_state.rules import entries, membership, reviews, stages
from gitflow_state.rules.entries import Link, Situation
from gitflow_state.rules.world import World
from gitflow_state.values import counted, short_id

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer, Details, Entry, Fact, FindingBriefing


_FINDINGS_SHOWN = 10


def entry(review: Review, world: World) -> Entry | None:
    """A Task's Review has no entry: it speaks through its Task."""
    if review.task_id or review.status != "open":
        return None
    why = f"{review.title} awaits its review"
    if under_way := _under_way(review, review.id):
        situation = Situation("work", under_way)
    else:
        has_none: Fact = {"fact": "noReviewer", "otherwise": _launch(review.id, why)}
        situation = Situation("work", _hand_in(review.id, why), [has_none])
    situation.assumes = [*_where_its_files_are(review), *situation.assumes]
    return entries.entry(review, review.title, WITHOUT_TASK_RANK, situation)


def _where_its_files_are(review: Review) -> list[Fact]:
    if not review.home or not review.worktree:
        return []
    elsewhere = entries.wait(review.id, f"{review.id} is of files in another worktree")
    return [
        {"fact": "clone", "clone": review.home, "otherwise": elsewhere},
        {"fact": "worktree", "worktree": review.worktree, "otherwise": elsewhere},
    ]


def links(review: Review) -> list[Link]:
    return []


def settle(review: Review, world: World) -> None:
    """It follows no other record."""


def is_up_to_a_teammate(task: Task, world: World) -> bool:
    """Does a Task that awaits review need a person elsewhere, and nothing more from here?"""
    policy, review = world.project.policy, reviews.current(task, world)
    if policy.acceptance != "forge" and policy.review != "peer":
        return False
    is_busy = review and _under_way(review, task.id)
    is_in_run = stages.needs_panel(task, world) or stages.needs_qa(task, world)
    return not is_busy and not is_in_run


def for_a_peer(task: Task) -> Answer:
    """Say what an approver does in another clone."""
    assert task.work
    why = f"It needs a peer's review. `git workflow show {short_id(task.id)} --diff` shows it"
    answer = _hand_in(task.id, why)
    return {**answer, "command": [*(answer["command"] or []), "--key", "FILE"]}


def first_by_runner(task: Task) -> list[Fact]:
    """Have a configured reviewer look before a peer is asked to."""
    if task.review:
        return []
    why = "Every Step is done. The tool launches the reviewer, before a peer's review"
    return [{"fact": "noReviewer", "otherwise": _launch(task.id, why)}]


def situation_of(task: Task, world: World) -> Situation:
    """Say what a Task that awaits review needs."""
    assert task.work
    change: Details = {"base": task.work.base, "head": task.work.head}
    review = reviews.current(task, world)
    if review and (under_way := _under_way(review, task.id)):
        return Situation("work", {**under_way, **change})
    launch: Answer = {
        **_launch(task.id, "Every Step is done. The tool launches the reviewer"),
        **change,
    }
    if membership.is_unattended(task, world) or world.project.policy.review == "strict":
        return Situation("work", launch)
    hand_in = _hand_in(
        task.id, "Every Step is done. Someone other than the author reviews the change"
    )
    situation = Situation("work", {**hand_in, **change})
    if not task.run_id or (stages.is_waived(task, "panel") and not task.review):
        situation.assumes.append({"fact": "noReviewer", "otherwise": launch})
    return situation


def _hand_in(record_id: str, why: str) -> Answer:
    return entries.act(
        "review", record_id, why, "review", "submit", "--id", record_id, "--verdict", "VERDICT"
    )


def _launch(record_id: str, why: str) -> Answer:
    return entries.act("review", record_id, why, "review", "run", "--id", record_id)


def _briefing(finding: Finding) -> FindingBriefing:
    return {
        "id": finding.id,
        "severity": finding.severity,
        "summary": finding.told,
        "evidence": values.first_line(finding.evidence),
    }


def _under_way(review: Review, record_id: str) -> Answer | None:
    """Say how a Review that has begun goes on, unless it only needs a verdict."""
    if undecided := review.undecided:
        why = (
            f"Decide on {counted(len(undecided), 'finding')}: --accept or --inline-fix once"
            " changed, or --reject"
        )
        command = ("review", "respond", "--id", record_id, "--accept", undecided[0].id, "REASON")
        findings = [_briefing(finding) for finding in undecided[:_FINDINGS_SHOWN]]
        return entries.act("respond", record_id, why, *command, findings=findings)
    if fault := review.open_fault:
        return _launch(
            record_id, f"The last review was unverified: {values.first_line(fault.cause)}"
        )
    if review.through_files:
        why = f"The reviewer answers in .dual-review/{review.id}"
        return entries.act("review", record_id, why, "review", "wait", "--id", record_id)
    return None
