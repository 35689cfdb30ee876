"""Opening a review's rounds, recording verdicts that are handed in, and answering findings."""

import time

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.formats import review_answers, review_texts
from gitflow_state.git.repo import Repo
from gitflow_state.model.review import Decision, Independence, Opinion, Review, Scope, Subject, Verdict
from gitflow_state.model.task import Task
from gitflow_state.rules import reviews as rules
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json, canonical
from gitflow_state.workers import review_subject as subjects
from gitflow_state.workers import withholding
from gitflow_state.workers.review_subject import Target

WAIT_SECONDS = 1800.0
_LOOK_EVERY = 0.2


def outcome(ctx: Context, target: Target, done: list[str], **more: object) -> Json:
    """The answer of every review command. It also brings the protocol files up to date."""
    review = target.review
    assert review
    if review.through_files:
        from gitflow_state.workers import review_files

        more["directory"] = str(review_files.publish(ctx.repo, review, target.task))
    ending = review_texts.ending(review) if review.status != "open" else []
    about = {"review": review.id, "reviewStatus": review.status, "scope": review.scope, "round": len(review.rounds)}
    return ctx.outcome(target.id, **about, done=[*done, *ending], **more)


def verdict_outcome(ctx: Context, target: Target) -> Json:
    assert target.review
    last = target.review.rounds[-1]
    said = last.model_dump(include={"verdict", "independence", "summary", "findings", "score", "scores"})
    return outcome(ctx, target, review_texts.round_summary(last) if last.verdict else [], **said)


def unverified(cause: str, hint: str, lines: list[str] | None = None) -> Refusal:
    extra = {"verdict": None, "independence": "unverified"}
    return Refusal("review_unverified", f"the review is unverified: {cause}", hint=hint, lines=lines, extra=extra)


def _alone(
    ctx: Context, tx: Snapshot, plan: str | None, commits: str | None, **terms: object
) -> tuple[Target, Subject | None]:
    """The open Review of this plan file or range, begun if there is none."""
    repo, subject, branch = ctx.repo, None, None
    path = subjects.plan_path(repo, plan) if plan else None
    if commits:
        from gitflow_state.git.revisions import parse_range

        tips, excluded = parse_range(repo, commits)
        base = repo.merge_base(tips[0], excluded[0]) if excluded else repo.objects.id(tips[0] + "^")
        if not base:
            raise BadInput("unknown_revision", f"{commits} stands on no commit", hint="give a range such as main..HEAD")
        subject = Subject(base=base, head=tips[0])
        end = repo.run("rev-parse", "--symbolic-full-name", commits.rpartition("..")[2].lstrip(".") or "HEAD").text
        branch = end.removeprefix("refs/heads/") if end.startswith("refs/heads/") else None
    title = path or f"The commits {commits}"
    for entry in tx.state.lane("work"):
        if entry["id"].startswith("REV-") and entry["title"] == title:
            if (review := tx.get(Review, entry["id"])).branch == branch:
                return Target(None, review), None
    terms["scope"] = terms["scope"] or ("plan-only" if path else None)
    return Target(None, rules.begin(tx, None, title=title, planFile=path, branch=branch, **terms)), subject


def open_round(
    ctx: Context, record_id: str | None = None, *, plan: str | None = None, commits: str | None = None,
    scope: Scope | None = None, max_rounds: int | None = None, note: str = "", files: bool = False,
) -> Json:  # fmt: skip
    """Open a round on a Task, on the file `plan`, or on the range `commits`. An open round is shown again."""
    with ctx.transaction("review open") as tx:
        if plan or commits:
            target, subject = _alone(ctx, tx, plan, commits, scope=scope, maxRounds=max_rounds)
        else:
            target, subject = subjects.find(ctx, tx, record_id), None
        review, opened = subjects.open_round(
            ctx.repo, tx, target, note, subject=subject, scope=scope, max_rounds=max_rounds
        )
        review.through_files |= files
    from gitflow_state.workers import review_files
    from gitflow_state.workers.envelopes import role

    done = [f"Round {opened.number} of {review.id} is open: {review.scope}"]
    if review.through_files:
        prompt = f"Read {review_files.folder_of(ctx.repo, review) / 'reviewer-prompt.txt'} and do what it says."
        return outcome(ctx, target, done, prompt=prompt)
    text = review_texts.round_start(review, opened, [review.title], role("quality-contract"))
    return outcome(ctx, target, done, roundStart=text)


def submit(
    ctx: Context, verdict: Verdict, summary: str = "", task_id: str | None = None, by_person: bool = False,
    key: str | None = None,
) -> Json:  # fmt: skip
    """`by_person` is only for an interface that has seen a person give the verdict. `key` signs it."""
    return _hand_in(ctx, task_id, Opinion.parse({"verdict": verdict, "summary": summary}, "review"), by_person, key)


def submit_text(
    ctx: Context, text: str, record_id: str | None = None, by_person: bool = False, key: str | None = None
) -> Json:
    """Record a review with its findings: in a form of the review files, or as a reviewer's contract."""
    return _hand_in(ctx, record_id, text, by_person, key)


def _read(repo: Repo, given: Opinion | str, review: Review) -> Opinion:
    """What is handed in, as it is stored. A worker's contract keeps its report in this clone."""
    if isinstance(given, Opinion):
        return withholding.masked(repo, given)
    text = given
    try:
        if '"status"' not in text or '"verdict"' in text or "\n## " in text:
            return withholding.masked(repo, review_answers.parse(text, len(review.rounds), review.scope))
        from gitflow_state.rules.review_panel import opinion
        from gitflow_state.workers import contracts

        contract = contracts.checked_contract(contracts.contract_value(text), "review-implement", None)
        if contract.status == "WAITING_USER":
            raise review_answers.malformed(f"it gives no verdict, and asks: {contract.questions[0]}")
        return opinion({"the reviewer": withholding.of_contract(repo, contract)})
    except BadInput as error:
        raise unverified(error.message, f"nothing was recorded; {error.hint}", error.lines) from None


def _statement(review: Review, opinion: Opinion) -> bytes:
    about = review.task_id or review.id
    return canonical([review.project_id, "review", about, review.rounds[-1].subject().dump(), opinion.dump()])


def rehearse(ctx: Context, given: Opinion | str, record_id: str | None = None) -> tuple[Opinion, Task | None]:
    """The verdict, and its Task as it would be if a person had given it. Nothing is written."""
    rehearsal = ctx.snapshot()
    target = subjects.find(ctx, rehearsal, record_id)
    review, _ = subjects.open_round(ctx.repo, rehearsal, target)
    opinion = _read(ctx.repo, given, review)
    rules.answer(review, target.task, opinion, None, "person", rehearsal)
    return opinion, target.task


def _hand_in(ctx: Context, record_id: str | None, given: Opinion | str, by_person: bool, key: str | None) -> Json:
    signature = None
    if key:  # a key may ask for its passphrase, so sign a rehearsal, outside the lock
        from gitflow_state.audit import signing

        rehearsal = ctx.snapshot()
        review, _ = subjects.open_round(ctx.repo, rehearsal, subjects.find(ctx, rehearsal, record_id))
        signature = signing.sign(_statement(review, _read(ctx.repo, given, review)), key)
    with ctx.transaction("review submit") as tx:
        target = subjects.find(ctx, tx, record_id)
        is_approved = target.task and target.task.status == "awaiting_final_acceptance"
        review, answered = subjects.open_round(ctx.repo, tx, target)
        opinion = _read(ctx.repo, given, review)
        if is_approved and opinion.verdict == "APPROVED" and not (by_person or signature):
            raise Refusal(
                "already_reviewed",
                f"{target.id} has an approving review, to which a claimed one adds nothing",
                hint="`git workflow review run` gets an independent one; `git workflow next` shows the gate",
            )
        if signature:
            if not (name := signing.signer(_statement(review, opinion), signature, tx.project.policy.approvers)):
                raise Refusal("unlisted_key", "that key is not an approver's", hint="see `git workflow policy show`")
            tx.actor, answered.signature = name, signature
        independence: Independence = "person" if by_person or signature else "claimed"
        rules.answer(review, target.task, opinion, None, independence, tx)
    return verdict_outcome(ctx, target)


def wait(ctx: Context, record_id: str | None = None, seconds: float = WAIT_SECONDS) -> Json:
    """Wait for the answer to the open round, in its file or from someone's `review submit`, and record it."""
    from gitflow_state.evidence import checks
    from gitflow_state.workers import review_files

    with ctx.transaction("review open") as tx:
        target = subjects.find(ctx, tx, record_id, ended=True)
        if target.review is None:
            raise Refusal("no_review", f"{target.id} has no open review", hint="run `git workflow review open --files`")
        review = target.review
        is_ready = target.task is None or target.task.status == "awaiting_review"
        if is_due := review.status == "open" and is_ready and not review.undecided:
            subjects.open_round(ctx.repo, tx, target)
    if not is_due:  # the answer is recorded already, and an interruption may have hidden it
        return verdict_outcome(ctx, target)
    folder = review_files.publish(ctx.repo, review, target.task) if review.through_files else None
    deadline = time.monotonic() + seconds
    with checks.announce(f"waiting for the review of round {len(review.rounds)}"):
        while all(ctx.state().record(seen.id)["revision"] == seen.revision for seen in (review, target.task) if seen):
            try:
                found = review_files.look(folder, review) if folder else "no one has submitted a verdict"
            except BadInput as error:
                hint = f"have the reviewer add R{len(review.rounds)}-03-corrected-review.md, then wait again"
                raise unverified(error.message, hint, error.lines) from None
            if not isinstance(found, str):
                return record(
                    ctx, target, withholding.of_opinion(ctx.repo, found[1]), f"{found[0]} through files", "claimed"
                )
            if time.monotonic() >= deadline:
                raise Refusal(
                    "review_timeout",
                    f"no answer after {seconds:g} s: {found}",
                    hint="see that the reviewer has its prompt, then run `git workflow review wait` again",
                )
            time.sleep(_LOOK_EVERY)
    target.review = ctx.snapshot().get(Review, review.id)
    if target.review.open_round:
        return wait(ctx, review.id, max(0, deadline - time.monotonic()))
    return verdict_outcome(ctx, target)


def record(ctx: Context, seen: Target, opinion: Opinion, reviewer: str, independence: Independence) -> Json:
    """Record an answer that took time. What it reviewed must still be what is there."""
    assert seen.review
    with ctx.transaction("review verdict") as tx:
        review = ctx.unchanged(tx, seen.review)
        target = Target(seen.task and ctx.unchanged(tx, seen.task), review)
        if subjects.present_subject(ctx.repo, target) != review.rounds[-1].subject():
            raise Refusal(
                "head_moved",
                "the work changed while it was being reviewed, so the verdict was not recorded",
                hint="run the command again, which opens a round on the work as it stands",
            )
        rules.answer(review, target.task, opinion, reviewer, independence, tx)
    return verdict_outcome(ctx, target)


def respond(ctx: Context, decisions: list[object], record_id: str | None = None, note: str = "") -> Json:
    """Decide on findings. The next round opens once all are decided and the work is ready for review."""
    parsed = [Decision.parse(decision, "decision") for decision in decisions]
    with ctx.transaction("review respond") as tx:
        target = subjects.find(ctx, tx, record_id)
        if (review := target.review) is None or not review.answered:
            raise Refusal("no_findings", f"{target.id} has no findings to answer", hint="see `git workflow next`")
        rules.decide(review, target.task, parsed, subjects.files_since_verdict(ctx.repo, target), tx)
        done = review_texts.round_summary(review.answered[-1])
        task = target.task
        if not review.undecided and (task is None or task.status == "awaiting_review"):
            done.append(f"Round {subjects.open_round(ctx.repo, tx, target, note)[1].number} is open")
    return outcome(ctx, target, done, undecided=[finding.id for finding in review.undecided])


def cancel(ctx: Context, reason: str, record_id: str | None = None) -> Json:
    """End a Review that stands alone, without a verdict."""
    with ctx.transaction("review cancel") as tx:
        review, tx.reason = ctx.expect(tx.get(Review, ctx.choose(tx.state, record_id, "REV-"))), reason
        rules.cancel(review, reason)
    return outcome(ctx, Target(None, review), [])
