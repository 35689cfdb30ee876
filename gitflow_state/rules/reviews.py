"""A Review's rounds and decisions, and what its verdict means for the Task."""

from collections.abc import Sequence

from gitflow_state.errors import BadInput, Refusal
from gitflow_state.model.base import new_id
from gitflow_state.model.review import (
    Decision,
    Fault,
    Independence,
    Opinion,
    Review,
    Round,
    Scope,
    Subject,
)
from gitflow_state.model.stage import Stage
from gitflow_state.model.task import STRICT, ReviewOutcome, Task
from gitflow_state.model.tokens import Tokens
from gitflow_state.rules import budgets, quorum, results, stages, tasks
from gitflow_state.rules.findings import FILES_KEPT, dispute_line, require_made, require_open
from gitflow_state.rules.world import World
from gitflow_state.values import counted, first_line, short_id

_LONGEST_POINTS = 99_000  # so that they fit a Step's description


def subject_of(task: Task) -> Subject:
    assert task.work
    return Subject(
        base=task.work.base,
        head=task.work.head,
        brief_hash=task.brief_hash(),
        plan_hash=task.plan_hash(),
        evidence_hash=task.evidence_hash(),
        change_hash=task.work.change_hash(),
    )


def current(task: Task, world: World) -> Review | None:
    """Return the Task's Review, if that is open."""
    if task.review_id and (review := world.get(Review, task.review_id)).status == "open":
        return review
    return None


def use_files(review: Review) -> None:
    """From now on, talk to the reviewer through files."""
    review.through_files = True


def brief(review: Review, description: str | None, request: str | None) -> None:
    """Take the initiator's words, for the open round and the later ones."""
    review.description = description or review.description
    review.request = request or review.request


def add_paths(review: Review, paths: list[str]) -> None:
    """Have the later rounds of a review of files look at these too."""
    review.paths = sorted({*review.paths, *paths})
    require_few(review.paths)


def require_few(paths: list[str]) -> None:
    if len(paths) > FILES_KEPT:
        raise BadInput(
            "input_too_large",
            f"a review takes at most {FILES_KEPT} files, and these are {len(paths)}",
            hint="name fewer; or commit them, and review the commits with --range",
        )


def begin(world: World, task: Task | None, **fields: object) -> Review:
    given = {name: value for name, value in fields.items() if value is not None}
    about = {"taskId": task.id, "title": task.title} if task else {}
    review = Review.parse(
        {"id": new_id("REV-"), "projectId": world.project.project_id, **about, **given}, "Review"
    )
    if task:
        task.review_id = review.id
    if review.worktree:
        review.home = world.clone
    world.add(review)
    return review


def require_terms(review: Review, scope: Scope | None, max_rounds: int | None) -> None:
    if scope not in (None, review.scope) or max_rounds not in (None, review.max_rounds):
        raise Refusal(
            "scope_fixed",
            f"round 1 fixed {review.id} as {review.scope}, in at most"
            f" {counted(review.max_rounds, 'round')}",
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
            hint=(
                "choose another scope, or review the plan alone: `git workflow review open --plan"
                " FILE`"
            ),
        )


def open_round(
    review: Review, subject: Subject, files: list[str], changed: list[str], note: str, world: World
) -> Round:
    """Return the round for `subject`, opened if need be.

    `files` differ from the subject's base, and `changed` from the last answered round.
    """
    require_open(review)
    if (waiting := review.open_round) and waiting.subject() == subject:
        return waiting
    if review.rounds:
        _require_all_decided(review, changed)
    else:
        _require_fitting_scope(review, files)
    fields = {
        "number": len(review.rounds) + 1,
        "openedAt": world.now,
        "note": note,
        "files": review.paths or files[:FILES_KEPT],
        "changed": changed[:FILES_KEPT],
    }
    review.rounds.append(Round.parse({**subject.dump(), **fields}, "round"))
    return review.rounds[-1]


def _require_all_decided(review: Review, changed: list[str]) -> None:
    if review.undecided:
        raise Refusal(
            "findings_undecided",
            f"{counted(len(review.undecided), 'finding')} of the last round still lack a decision",
            lines=[finding.line() for finding in review.undecided],
            hint=(
                f"run `git workflow review respond --id {review.id} --accept ID REASON`, or"
                " --reject or --inline-fix"
            ),
        )
    for finding in review.rounds[-1].findings:
        assert finding.decision
        require_made(finding.decision, changed)


def needs_independence(review: Review | None, world: World) -> bool:
    """Would a claimed approval be refused?"""
    return world.project.policy.review == "strict" or bool(review and review.open_fault)


def require_countable(review: Review, independence: Independence, world: World) -> None:
    """Refuse an independence with which an approval would not count."""
    hint = (
        "run `git workflow review run`, or have a person submit the review at a terminal, and"
        " answer its question"
    )
    if review.task_id and world.project.policy.review == "strict" and independence not in STRICT:
        message = f"the policy is `review: strict`, and this review is only {independence}"
        raise Refusal("review_not_independent", message, hint=hint)
    if independence == "claimed" and (fault := review.open_fault):
        message = (
            "an earlier attempt was unverified, which a claimed approval cannot clear:"
            f" {fault.cause}"
        )
        raise Refusal(
            "review_unverified",
            message,
            hint=hint,
            extra={"verdict": None, "independence": "unverified"},
        )


def record_fault(review: Review, reviewer: str, cause: str, world: World) -> None:
    """Record an attempt that gave no verdict. It uses up no round."""
    assert review.open_round
    review.open_round.faults.append(Fault(reviewer=reviewer, cause=cause, at=world.now))
    review.open_round.independence = "unverified"


def record_tokens(review: Review, used: Sequence[Tokens | None], world: World) -> None:
    """Count what launched reviewers have used: for the Task, if the Review has one."""
    payer = world.get(Task, review.task_id) if review.task_id else review
    for tokens in used:
        payer.usage = budgets.add(payer.usage, review.worker, tokens)


def record_verdict(
    review: Review,
    task: Task | None,
    opinion: Opinion,
    reviewer: str | None,
    independence: Independence,
    world: World,
    signature: str | None = None,
) -> None:
    """Record the verdict of the open round, and act on it.

    Without a `reviewer`, the actor hands it in.
    """
    answered = review.open_round
    assert answered
    if task and signature and quorum.is_taken_for_author(task, world.project.policy, world.clone):
        task.signed_at_home = world.actor
    is_self = bool(task and reviewer is None and quorum.among(world.actor, quorum.authors(task)))
    if opinion.verdict == "APPROVED":
        require_countable(review, independence, world)
        if task and reviewer is None:
            _require_peer(task, is_self, signature, world)
        if task and stages.needs_panel(task, world):
            _take_for_panel(task, opinion, reviewer or world.actor, independence)
    _number_findings(review, opinion)
    answered.verdict = opinion.verdict
    answered.summary = opinion.summary
    answered.findings = opinion.findings
    answered.score = opinion.score
    answered.scores = opinion.scores
    answered.reviewer = reviewer or world.actor
    answered.independence = independence
    answered.is_self = is_self and not any(finding.place for finding in opinion.findings)
    answered.signature = signature
    answered.at = world.now
    if reviewer is None and independence == "claimed":
        answered.via = world.via
    if opinion.verdict == "APPROVED":
        review.status = "approved"
        if task:
            _approve(task, review, answered, world)
    elif opinion.verdict == "REJECTED" or len(review.answered) >= review.max_rounds:
        review.status = "failed" if opinion.verdict == "REJECTED" else "limit"
        review.reason = _with_points(
            f"the review ended {review.status}", ". Still disputed: ", opinion
        )
        if task:
            tasks.block(task, review.reason, world, by=reviewer)
    elif task:
        tasks.open_repair(task, _with_points("The review asks for work", ": ", opinion))


def _take_for_panel(task: Task, opinion: Opinion, by: str, independence: Independence) -> None:
    """Record an approval in a run, which only the panel or a person can give."""
    if opinion.scores:
        passed = Stage(name="panel", by=by, independence=independence, score=opinion.score)
        stages.record(task, passed)
    elif independence == "person":
        stages.pass_over(task, "panel", by, "gave a review of their own in its place")
    else:
        raise Refusal(
            "panel_required",
            f"{task.id} is in a run, in which a panel of four reviews the work",
            hint=(
                f"run `git workflow next --id {task.id}`. Only a person can do without the panel:"
                " `git workflow run waive panel --reason TEXT`"
            ),
        )


def _require_peer(task: Task, is_self: bool, signature: str | None, world: World) -> None:
    policy = world.project.policy
    if policy.review != "peer" or policy.acceptance == "forge" or (signature and not is_self):
        return
    flaw = f"{world.actor} is its author" if is_self else "this one is not signed"
    raise Refusal(
        "review_not_by_peer",
        f"the policy is `review: peer`, and {flaw}",
        hint=f"after `git workflow task publish`, {peer_command(task)}",
    )


def peer_command(task: Task) -> str:
    command = f"git workflow review submit --id {short_id(task.id)} --verdict APPROVED --key FILE"
    return f"another approver syncs, and runs `{command}`"


def _number_findings(review: Review, opinion: Opinion) -> None:
    """Give each new finding its id.

    One that only repeats a rejected finding is rejected at once.
    """
    rejected = {finding.gist(): finding for finding in reversed(review.rejected)}
    for number, finding in enumerate(opinion.findings, len(review.findings) + 1):
        finding.id = f"F{number}"
        if not finding.place and (earlier := rejected.get(finding.gist())):
            reason = f"it repeats {earlier.id} without new evidence"
            finding.decision = Decision(finding=finding.id, decision="REJECTED", reason=reason)


def _with_points(text: str, separator: str, opinion: Opinion) -> str:
    """Add an opinion's first findings to a text, or else its summary, if it has either."""
    told = [one for place, one in enumerate(opinion.findings) if place < 10 or one.place]
    lines = [finding.line() for finding in told]
    if rest := len(opinion.findings) - len(told):
        lines.append(f"and {rest} more, which `git workflow show` has")
    if points := "; ".join(lines)[:_LONGEST_POINTS] or first_line(opinion.summary):
        return text + separator + points
    return text


def _approve(task: Task, review: Review, answered: Round, world: World) -> None:
    assert answered.reviewer and answered.independence
    outcome = ReviewOutcome(
        id=review.id,
        reviewer=answered.reviewer,
        via=answered.via,
        independence=answered.independence,
        is_self=answered.is_self,
        is_signed=bool(answered.signature),
        rounds=task.earlier_rounds + len(review.rounds),
        rejected_findings=[
            dispute_line(finding, finding.decision)
            for finding in review.rejected
            if finding.decision
        ],
        open_findings=[
            finding.line()
            for finding in answered.findings
            if finding.is_significant and not finding.decision
        ],
    )
    if stages.needs_qa(task, world):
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
