"""A Review's rounds and decisions, and what its verdict means for the Task."""

from dataclasses import dataclass

from gitflow_state.errors import BadInput, Refusal
from gitflow_state.guard.scope import judge, started_permit
from gitflow_state.model.base import new_id
from gitflow_state.model.review import Decision, Fault, Finding, Independence, Opinion, Review, Round, Scope, Subject
from gitflow_state.model.task import STRICT, ReviewOutcome, Task
from gitflow_state.rules import results, rules_for, tasks
from gitflow_state.rules.world import World
from gitflow_state.values import counted, listed

_FILES_KEPT = 500
_LONGEST_LINE = 300


def gist(text: str) -> str:
    """The start of a text, for a place where it is one line among others."""
    line = text.strip().partition("\n")[0]
    return line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "..."


def subject_of(task: Task) -> Subject:
    assert task.work
    return Subject(
        base=task.work.base, head=task.work.head, brief_hash=task.brief_hash(), plan_hash=task.plan_hash(),
        evidence_hash=task.evidence_hash(),
    )  # fmt: skip


def current(task: Task, world: World) -> Review | None:
    review = world.get(Review, task.review_id) if task.review_id else None
    return review if review and review.status == "open" else None


def begin(world: World, task: Task | None, **fields: object) -> Review:
    given = {name: value for name, value in fields.items() if value is not None}
    about = {"taskId": task.id, "title": task.title} if task else {}
    review = Review.parse({"id": new_id("REV-"), "projectId": world.project.project_id, **about, **given}, "Review")
    if task:
        task.review_id = review.id
    world.add(review)
    return review


def require_open(review: Review) -> None:
    if review.status != "open":
        raise Refusal(
            "review_closed", f"{review.id} has ended: {review.status}", hint="`git workflow review open` begins another"
        )


def require_terms(review: Review, scope: Scope | None, max_rounds: int | None) -> None:
    if scope not in (None, review.scope) or max_rounds not in (None, review.max_rounds):
        raise Refusal(
            "scope_fixed",
            f"round 1 fixed {review.id} as {review.scope}, in at most {counted(review.max_rounds, 'round')}",
            hint="carry on without that option",
        )


def _require_fitting_scope(review: Review, files: list[str]) -> None:
    if review.scope == "production-change" and (review.plan_file or not files):
        raise Refusal(
            "no_changed_code",
            "the scope production-change needs code that has already changed",
            hint="review what is only planned with --scope plan-only",
        )
    if review.scope == "plan-only" and review.task_id and files:
        raise Refusal(
            "scope_too_narrow",
            "this review leads to the acceptance of changed files, so it cannot be plan-only",
            hint="choose another scope, or review the plan alone: `git workflow review open --plan FILE`",
        )


def open_round(
    review: Review, subject: Subject, files: list[str], changed: list[str], note: str, world: World
) -> Round:
    """The round for `subject`, opened if need be. `changed` is what differs from the last round that was answered."""
    require_open(review)
    if (waiting := review.open_round) and waiting.subject() == subject:
        return waiting
    if not review.rounds:
        _require_fitting_scope(review, files)
    if review.undecided:
        raise Refusal(
            "findings_undecided",
            f"{counted(len(review.undecided), 'finding')} of the last round still lack a decision",
            lines=[gist(finding.line()) for finding in review.undecided],
            hint=f"run `git workflow review respond --id {review.id} --accept ID REASON`, or --reject or --inline-fix",
        )
    for finding in review.rounds[-1].findings if review.rounds else ():
        assert finding.decision
        _require_made(finding.decision, changed)
    opened = {"number": len(review.rounds) + 1, "openedAt": world.now, "note": note}
    lists = {"files": files[:_FILES_KEPT], "changed": changed[:_FILES_KEPT]}
    review.rounds.append(Round.parse({**subject.dump(), **opened, **lists}, "round"))
    return review.rounds[-1]


def _require_made(decision: Decision, changed: list[str]) -> None:
    missing = [path for path in decision.files if path not in changed]
    if decision.decision != "REJECTED" and (missing or not decision.files):
        raise Refusal(
            "change_missing",
            f"{decision.finding} is {decision.decision}, but {listed(missing) or 'the work'} has not changed since it"
            " was reviewed",
            hint="make and commit the change first; or answer again with `git workflow review respond`, naming the"
            f" changed file with `--in {decision.finding} PATH` or rejecting the finding",
        )


@dataclass
class Files:
    """`changed` since the last verdict; `cited` are the files of the reviewed commit that its findings name."""

    changed: list[str]
    cited: list[str]


def decide(
    review: Review, task: Task | None, decisions: list[Decision], files: Files, world: World, by: str | None = None
) -> None:
    """Record decisions on the last round's findings. Until the next round opens, one may be corrected."""
    require_open(review)
    findings = {finding.id: finding for one in review.answered[-1:] for finding in one.findings}
    names = [decision.finding for decision in decisions]
    for decision in decisions:
        if decision.finding not in findings or names.count(decision.finding) > 1:
            raise BadInput(
                "invalid_decision",
                f"{decision.finding} is "
                + ("decided twice" if decision.finding in findings else "not an open finding"),
                hint=f"give one decision on each of: {listed(findings) or 'none, since no finding is open'}",
            )
        if review.open_round and (earlier := findings[decision.finding].decision):
            if earlier.decision == decision.decision:
                continue
            raise Refusal(
                "already_decided",
                f"{decision.finding} was {earlier.decision} when round {review.open_round.number} opened",
                hint="let the reviewer answer that round; it can raise the point again",
            )
        if decision.decision == "REJECTED":
            decision.files = []
        else:
            _place(decision, findings[decision.finding], review, task, files)
        finding = findings[decision.finding]
        earlier, finding.decision = finding.decision, decision
        if task and earlier != decision and decision.decision == "REJECTED":
            tasks.note(task, "dispute", _dispute(finding, decision), world, by)
        elif task and earlier and earlier.decision == "REJECTED" != decision.decision:
            tasks.note(task, "concession", _dispute(finding, decision), world, by)


def _dispute(finding: Finding, decision: Decision) -> str:
    return f"{finding.id} {gist(finding.summary)} ({gist(decision.reason)})"


def _place(decision: Decision, finding: Finding, review: Review, task: Task | None, files: Files) -> None:
    """A change is in the files that its author lists; else in the file that the finding cites; else anywhere."""
    if review.plan_file:
        decision.files = decision.files or [review.plan_file]
        outside = [path for path in decision.files if path != review.plan_file]
    else:
        is_a_file = finding.cited in (*files.changed, *files.cited)
        cited = finding.cited if is_a_file else finding.surely_cited
        decision.files = decision.files or ([cited] if cited else files.changed[:_FILES_KEPT])
        outside = list(judge(started_permit(task.dump()), decision.files)) if task else []
    if outside:
        raise Refusal(
            "finding_out_of_scope",
            f"{finding.id} would change {listed(outside)}, outside the scope of this review",
            hint=f"reject it, or name the file in scope that you changed with `--in {finding.id} PATH`",
        )
    _require_made(decision, files.changed)
    if decision.decision == "INLINE FIX" and len(decision.files) > 1:
        raise Refusal(
            "not_an_inline_fix",
            f"an INLINE FIX is local, and {finding.id} spans {counted(len(decision.files), 'file')}",
            hint=f"accept it, or name its one file with `--in {finding.id} PATH`",
        )


def needs_independence(review: Review | None, world: World) -> bool:
    """Would a claimed approval be refused?"""
    return world.project.policy.review == "strict" or bool(review and review.open_fault)


def require_countable(review: Review, independence: Independence, world: World) -> None:
    """Would an approval of this independence count?"""
    hint = "run `git workflow review run`, or have a person submit the review at a terminal, and answer its question"
    if review.task_id and world.project.policy.review == "strict" and independence not in STRICT:
        message = f"the policy is `review: strict`, and this review is only {independence}"
        raise Refusal("review_not_independent", message, hint=hint)
    if independence == "claimed" and (fault := review.open_fault):
        message = f"an earlier attempt was unverified, which a claimed approval cannot clear: {fault.cause}"
        raise Refusal("review_unverified", message, hint=hint, extra={"verdict": None, "independence": "unverified"})


def record_fault(review: Review, reviewer: str, cause: str, world: World) -> None:
    """The attempt gave no verdict, so it uses up no round."""
    assert review.open_round
    review.open_round.faults.append(Fault(reviewer=reviewer, cause=cause, at=world.now))
    review.open_round.independence = "unverified"


def answer(
    review: Review,
    task: Task | None,
    opinion: Opinion,
    reviewer: str | None,
    independence: Independence,
    world: World,
) -> None:
    """Record the verdict of the open round, and act on it. Without a `reviewer`, the actor hands it in."""
    answered = review.open_round
    assert answered
    if opinion.verdict == "APPROVED":
        require_countable(review, independence, world)
    closed = {finding.gist(): finding for finding in reversed(review.rejected)}
    for number, finding in enumerate(opinion.findings, len(review.findings) + 1):
        finding.id = f"F{number}"
        if earlier := closed.get(finding.gist()):
            reason = f"it repeats {earlier.id} without new evidence"
            finding.decision = Decision(finding=finding.id, decision="REJECTED", reason=reason)
    answered.verdict, answered.summary, answered.findings = opinion.verdict, opinion.summary, opinion.findings
    answered.score, answered.scores = opinion.score, opinion.scores
    answered.reviewer, answered.independence, answered.at = reviewer or world.actor, independence, world.now
    answered.via = world.via if reviewer is None and independence == "claimed" else None
    points = "; ".join(gist(finding.line()) for finding in opinion.findings[:10]) or gist(opinion.summary)
    if opinion.verdict == "APPROVED":
        review.status = "approved"
        if task:
            _approve(task, review, answered, world)
    elif opinion.verdict == "REJECTED" or len(review.answered) >= review.max_rounds:
        review.status = "failed" if opinion.verdict == "REJECTED" else "limit"
        review.reason = f"the review ended {review.status}" + f". Still disputed: {points}" * bool(points)
        if task:
            tasks.block(task, review.reason, world, by=reviewer)
    elif task:
        tasks.open_repair(task, "The review asks for work" + f": {points}" * bool(points))


def _approve(task: Task, review: Review, answered: Round, world: World) -> None:
    assert answered.reviewer and answered.independence
    outcome = ReviewOutcome(
        id=review.id,
        reviewer=answered.reviewer,
        via=answered.via,
        independence=answered.independence,
        rounds=task.earlier_rounds + len(review.rounds),
        rejected_findings=[_dispute(finding, finding.decision) for finding in review.rejected if finding.decision],
    )
    if task.run_id and rules_for(task.run_id).wants_qa(task, world):
        task.review = outcome
    else:
        results.present(task, outcome, world)


def cancel(review: Review, reason: str) -> None:
    require_open(review)
    if review.task_id:
        raise Refusal(
            "review_of_a_task",
            "a Task's review ends only with a verdict",
            hint=f"`git workflow next --id {review.task_id}` says what it needs",
        )
    review.status, review.reason = "cancelled", reason
