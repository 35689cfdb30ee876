"""The author's decisions on a review's findings."""

from collections.abc import Iterable
from dataclasses import dataclass

from gitflow_state.errors import BadInput, Refusal
from gitflow_state.guard.scope import judge, started_permit
from gitflow_state.model.review import Decision, Finding, Review, Round
from gitflow_state.model.task import IncidentKind, Task
from gitflow_state.rules import tasks
from gitflow_state.rules.world import World
from gitflow_state.values import counted, first_line, listed

FILES_KEPT = 500


def require_made(decision: Decision, changed: list[str]) -> None:
    missing = [path for path in decision.files if path not in changed]
    if decision.decision != "REJECTED" and (missing or not decision.files):
        raise Refusal(
            "change_missing",
            f"{decision.finding} is {decision.decision}, but {listed(missing) or 'the work'} has"
            " not changed since it was reviewed",
            hint=(
                "make the change first, and commit it unless the review is of uncommitted files; or"
                " answer again with `git workflow review"
                f" respond`, naming the changed file with `--in {decision.finding} PATH` or"
                " rejecting the finding"
            ),
        )


@dataclass
class Files:
    """`changed` since the last verdict; `cited` are the files of the reviewed commit that its
    findings name.
    """

    changed: list[str]
    cited: list[str]


def decide(
    review: Review,
    task: Task | None,
    decisions: list[Decision],
    files: Files,
    world: World,
    by: str | None = None,
) -> None:
    """Record decisions on the last round's findings.

    Until the next round opens, one may be corrected.
    """
    require_open(review)
    findings = {finding.id: finding for one in review.answered[-1:] for finding in one.findings}
    names = [decision.finding for decision in decisions]
    for decision in decisions:
        if decision.finding not in findings:
            raise _invalid(f"{decision.finding} is not an open finding", findings)
        if names.count(decision.finding) > 1:
            raise _invalid(f"{decision.finding} is decided twice", findings)
        finding = findings[decision.finding]
        if review.open_round and finding.decision:
            _require_same(decision, finding.decision, review.open_round)
            if not decision.files:
                continue
        if decision.decision == "REJECTED":
            decision.files = []
        else:
            _place(decision, finding, review, task, files)
        earlier, finding.decision = finding.decision, decision
        if task and (kind := _incident(earlier, decision)):
            incident = tasks.record_incident(task, kind, dispute_line(finding, decision), world, by)
            incident.is_major = finding.is_significant


def _invalid(message: str, findings: Iterable[str]) -> BadInput:
    names = listed(findings) or "none, since no finding is open"
    return BadInput("invalid_decision", message, hint=f"give one decision on each of: {names}")


def _require_same(decision: Decision, earlier: Decision, open_round: Round) -> None:
    if earlier.decision != decision.decision:
        raise Refusal(
            "already_decided",
            f"{decision.finding} was {earlier.decision} when round {open_round.number} opened",
            hint="let the reviewer answer that round; it can raise the point again",
        )


def _incident(earlier: Decision | None, decision: Decision) -> IncidentKind | None:
    """Say how a decision enters the Task's history: rejecting a finding does, and so does taking
    that back.
    """
    if decision.decision == "REJECTED":
        return "dispute" if earlier != decision else None
    if earlier and earlier.decision == "REJECTED":
        return "concession"
    return None


def dispute_line(finding: Finding, decision: Decision) -> str:
    return f"{finding.id} {first_line(finding.summary)} ({first_line(decision.reason)})"


def _place(
    decision: Decision, finding: Finding, review: Review, task: Task | None, files: Files
) -> None:
    """Fill in where a change was made, and check that it was, within the review's scope."""
    decision.files = decision.files or _usual_files(finding, review, files)
    outside = []
    if review.plan_file:
        outside = [path for path in decision.files if path != review.plan_file]
    elif review.paths:
        outside = [path for path in decision.files if path not in review.paths]
    elif task:
        outside = list(judge(started_permit(task.whole()), decision.files))
    if outside:
        raise Refusal(
            "finding_out_of_scope",
            f"{finding.id} would change {listed(outside)}, outside the scope of this review",
            hint=(
                f"reject it, or name the file in scope that you changed with `--in {finding.id}"
                " PATH`"
            ),
        )
    require_made(decision, files.changed)
    if decision.decision == "INLINE FIX" and len(decision.files) > 1:
        raise Refusal(
            "not_an_inline_fix",
            f"an INLINE FIX is local, and {finding.id} spans"
            f" {counted(len(decision.files), 'file')}",
            hint=f"accept it, or name its one file with `--in {finding.id} PATH`",
        )


def _usual_files(finding: Finding, review: Review, files: Files) -> list[str]:
    """Where its author names no file, a change is in the one that the finding cites, or else
    anywhere.
    """
    if review.plan_file:
        return [review.plan_file]
    if finding.cited and finding.cited in (*files.changed, *files.cited):
        return [finding.cited]
    if finding.surely_cited:
        return [finding.surely_cited]
    return files.changed[:FILES_KEPT]


def require_open(review: Review) -> None:
    if review.status != "open":
        raise Refusal(
            "review_closed",
            f"{review.id} has ended: {review.status}",
            hint="`git workflow review open` begins another",
        )
