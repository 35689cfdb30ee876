"""Opening a review's rounds, recording verdicts that are handed in, and answering findings."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitflow_state.actions.context import Context
from gitflow_state.agenda.reading import with_small_diff
from gitflow_state.audit import shown_work, signing
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.formats import review_answers, review_texts
from gitflow_state.git.repo import Repo
from gitflow_state.model.review import Decision, Independence, Opinion, Review, Scope, Verdict
from gitflow_state.model.task import Task
from gitflow_state.model.tokens import Tokens
from gitflow_state.rules import findings, gates, review_panel, reviews, stages
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json
from gitflow_state.workers import envelopes, review_files, withholding
from gitflow_state.workers import review_subject as subjects
from gitflow_state.workers.review_subject import Target
from gitflow_state.workspace import progress, uncommitted_files

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer


WAIT_SECONDS = 1800.0
_LOOK_EVERY = 0.2
_LONGEST_BRIEF = 20_000


def find(ctx: Context, world: Snapshot, text: str | None, *, ended: bool = False) -> Target:
    """Find what a command means to review. With `ended`, a Review that has ended is found too.

    That is what `text` names; else the current branch's Task; else the only Review that stands
    alone; else the only Task.
    """
    state = world.state
    if text is None and not _is_in_review_here(ctx, world):
        if any(entry["id"].startswith("REV-") for entry in state.lane("work")):
            text = ctx.choose(state, None, "REV-")
    if text is None or not (name := state.resolve(text)).startswith("REV-"):
        task = ctx.task(world, text, "awaiting_review")
        if ended and task.review_id:
            return Target(task, world.get(Review, task.review_id))
        return Target(task, reviews.current(task, world))
    review = ctx.expect(world.get(Review, name))
    if not ended:
        findings.require_open(review)
    owner = world.get(Task, review.task_id) if review.task_id else None
    if owner and owner.review_id != review.id:
        raise Refusal(
            "review_closed",
            f"a block has ended {review.id}",
            hint=f"run `git workflow next --id {owner.id}`",
        )
    return Target(owner, review)


def _is_in_review_here(ctx: Context, world: Snapshot) -> bool:
    own = world.state.branch_entry(ctx.repo.branch)
    if own is None:
        return False
    return (
        own["status"] == "awaiting_review"
        or reviews.current(world.get(Task, own["id"]), world) is not None
    )


def _outcome(ctx: Context, target: Target, done: list[str], **more: object) -> Json:
    """Answer a review command, and bring the protocol files up to date."""
    review = target.review
    assert review
    if review.through_files:
        more["directory"] = str(review_files.publish(ctx.repo, review, target.task))
    if review.status != "open":
        done = [*done, *review_texts.ending(review)]
    about = {
        "review": review.id,
        "reviewStatus": review.status,
        "scope": review.scope,
        "round": len(review.rounds),
    }
    return ctx.outcome(target.id, **about, done=done, **more)


def _verdict_outcome(ctx: Context, target: Target) -> Json:
    assert target.review
    last = target.review.rounds[-1]
    said = last.model_dump(
        include={"verdict", "independence", "summary", "findings", "score", "scores"}
    )
    return _outcome(ctx, target, review_texts.round_summary(last) if last.verdict else [], **said)


def unverified(cause: str, hint: str, lines: list[str] | None = None) -> Refusal:
    extra = {"verdict": None, "independence": "unverified"}
    return Refusal(
        "review_unverified",
        f"the review is unverified: {cause}",
        hint=hint,
        lines=lines,
        extra=extra,
    )


def open_round(
    ctx: Context,
    record_id: str | None = None,
    *,
    plan: str | None = None,
    commits: str | None = None,
    scope: Scope | None = None,
    max_rounds: int | None = None,
    note: str = "",
    files: bool = False,
    paths: Sequence[str] = (),
    description: str | None = None,
    request: str | None = None,
) -> Json:
    """Open a round on a Task, on the file `plan`, on the range `commits`, or on `paths` as they are
    in the work tree. An open round is shown again.

    `description` is the reviewer's context, and `request` what to check.
    """
    description, request = _brief_text(description), _brief_text(request)
    with ctx.transaction("review open") as tx:
        if paths and not description:
            hint = "add --describe TEXT: what the work is, and what it should achieve"
            raise BadInput("description_missing", "a review of files needs context", hint=hint)
        if paths and description:
            target, subject = subjects.of_files(tx, list(paths), description, scope, max_rounds)
        elif plan or commits:
            target, subject = subjects.standing_alone(tx, plan, commits, scope, max_rounds)
        else:
            target, subject = find(ctx, tx, record_id), None
        review, opened = subjects.open_round(
            ctx.repo, tx, target, note, subject=subject, scope=scope, max_rounds=max_rounds
        )
        reviews.brief(review, description, request)
        if files:
            reviews.use_files(review)
    done = [f"Round {opened.number} of {review.id} is open: {review.scope}"]
    if review.through_files:
        prompt = (
            f"Read {review_files.folder_of(ctx.repo, review) / 'reviewer-prompt.txt'} and do what"
            " it says."
        )
        return _outcome(ctx, target, done, prompt=prompt)
    text = review_texts.round_start(review, opened, [], envelopes.role("quality-contract"))
    return _outcome(ctx, target, done, roundStart=text)


def _brief_text(text: str | None) -> str | None:
    if text and len(text) > _LONGEST_BRIEF:
        message = f"the description and the task take at most {_LONGEST_BRIEF:,} characters each"
        raise BadInput("input_too_large", message, hint="put the rest in a file, and list that")
    return text and text.strip().encode(errors="replace").decode()


def submit(
    ctx: Context,
    verdict: Verdict,
    summary: str = "",
    task_id: str | None = None,
    by_person: bool = False,
    key: str | None = None,
) -> Json:
    """Record a verdict.

    `by_person` is only for a door that has seen a person give it. `key` signs it.
    """
    return _hand_in(
        ctx,
        task_id,
        Opinion.parse({"verdict": verdict, "summary": summary}, "review"),
        by_person,
        key,
    )


def submit_text(
    ctx: Context,
    text: str,
    record_id: str | None = None,
    by_person: bool = False,
    key: str | None = None,
) -> Json:
    """Record a review with its findings: in a form of the review files, or as a reviewer's
    contract.
    """
    return _hand_in(ctx, record_id, text, by_person, key)


def _read(repo: Repo, given: Opinion | str, review: Review) -> Opinion:
    """Return what is handed in, as it is stored."""
    if isinstance(given, Opinion):
        return withholding.masked(repo, given)
    head = given.partition("\n## ")[0]
    is_contract = '"status"' in head and '"verdict"' not in head
    try:
        if is_contract:
            return _read_contract(repo, given)
        return withholding.masked(
            repo, review_answers.parse(given, len(review.rounds), review.scope)
        )
    except BadInput as error:
        raise unverified(
            error.message, f"nothing was recorded; {error.hint}", error.lines
        ) from None


def _read_contract(repo: Repo, text: str) -> Opinion:
    from gitflow_state.workers import contracts  # jsonschema takes 20 ms

    contract = contracts.checked_contract(contracts.contract_value(text), "review-implement", None)
    if contract.status == "WAITING_USER":
        raise review_answers.malformed(f"it gives no verdict, and asks: {contract.questions[0]}")
    return review_panel.opinion({"the reviewer": withholding.of_contract(repo, contract)})


def _statement(review: Review, opinion: Opinion) -> bytes:
    return review.statement(review.rounds[-1].subject(), opinion)


def rehearse(
    ctx: Context, given: Opinion | str, record_id: str | None = None
) -> tuple[Opinion, Answer | None, bool]:
    """Return the verdict, the gate that it would open if a person gave it, and whether it would
    then take the place of a run's panel.

    Nothing is written.
    """
    rehearsal = ctx.snapshot()
    target = find(ctx, rehearsal, record_id)
    review, _ = subjects.open_round(ctx.repo, rehearsal, target)
    opinion = _read(ctx.repo, given, review)
    task, gate = target.task, None
    needed_panel = bool(task and stages.needs_panel(task, rehearsal))
    reviews.record_verdict(review, task, opinion, None, "person", rehearsal)
    if task and task.gate:
        gate = with_small_diff(rehearsal.state, gates.ask(task, rehearsal))
    return opinion, gate, needed_panel and opinion.verdict == "APPROVED"


def _sign(ctx: Context, record_id: str | None, given: Opinion | str, key: str) -> str:
    """Sign a rehearsal. A key may ask for its passphrase, which must not happen under the lock."""
    rehearsal = ctx.snapshot()
    review, _ = subjects.open_round(ctx.repo, rehearsal, find(ctx, rehearsal, record_id))
    return signing.sign(_statement(review, _read(ctx.repo, given, review)), key)


def _hand_in(
    ctx: Context, record_id: str | None, given: Opinion | str, by_person: bool, key: str | None
) -> Json:
    signature = _sign(ctx, record_id, given, key) if key else None
    independence: Independence = "person" if by_person or signature else "claimed"
    with ctx.transaction("review submit") as tx:
        target = find(ctx, tx, record_id)
        is_approved = target.task and target.task.status == "awaiting_final_acceptance"
        review, _ = subjects.open_round(ctx.repo, tx, target)
        opinion = _read(ctx.repo, given, review)
        if is_approved and opinion.verdict == "APPROVED" and independence == "claimed":
            raise Refusal(
                "already_reviewed",
                f"{target.id} has an approving review, to which a claimed one adds nothing",
                hint=(
                    "`git workflow review run` gets an independent one; `git workflow next` shows"
                    " the gate"
                ),
            )
        if signature and target.task:
            shown_work.require_true(ctx.repo, target.task, tx.project.policy)
        if signature:
            tx.actor = signing.require_signer(
                _statement(review, opinion), signature, tx.project.policy.approvers
            )
        reviews.record_verdict(review, target.task, opinion, None, independence, tx, signature)
        if target.task and opinion.verdict == "APPROVED" and not target.task.result:
            if tx.project.policy.acceptance == "forge":
                ctx.warnings.append("it is still accepted only by an approval of its pull request")
    return _verdict_outcome(ctx, target)


def wait(ctx: Context, record_id: str | None = None, seconds: float = WAIT_SECONDS) -> Json:
    """Wait for the answer to the open round, in its file or from someone's `review submit`, and
    record it.
    """
    with ctx.transaction("review open") as tx:
        target = find(ctx, tx, record_id, ended=True)
        review = target.review
        if review is None:
            raise Refusal(
                "no_review",
                f"{target.id} has no open review",
                hint="run `git workflow review open --files`",
            )
        is_due = review.status == "open" and _is_ready(target) and not review.undecided
        if is_due:
            subjects.open_round(ctx.repo, tx, target)
    if not is_due:  # the answer is recorded already, and an interruption may have hidden it
        return _verdict_outcome(ctx, target)
    deadline = time.monotonic() + seconds
    with progress.announce(f"waiting for the review of round {len(review.rounds)}"):
        answered = _await_answer(ctx, target.task, review, seconds)
    if answered:
        reviewer, opinion = answered
        return record(
            ctx,
            target,
            withholding.of_opinion(ctx.repo, opinion),
            f"{reviewer} through files",
            "claimed",
        )
    target.review = ctx.snapshot().get(Review, review.id)
    if target.review.open_round:
        return wait(ctx, review.id, max(0, deadline - time.monotonic()))
    return _verdict_outcome(ctx, target)


def _is_ready(target: Target) -> bool:
    return target.task is None or target.task.status == "awaiting_review"


def _await_answer(
    ctx: Context, task: Task | None, review: Review, seconds: float
) -> tuple[str, Opinion] | None:
    """Return the reviewer's name and answer from its file, or None as soon as someone changes the
    records.
    """
    folder = None
    if review.through_files:
        folder = review_files.publish(ctx.repo, review, task)
    deadline = time.monotonic() + seconds
    watched = [record for record in (review, task) if record]
    while all(ctx.state().record(record.id)["revision"] == record.revision for record in watched):
        try:
            if folder:
                found = review_files.look(folder, review)
            else:
                found = "no one has submitted a verdict"
        except BadInput as error:
            hint = (
                f"have the reviewer add R{len(review.rounds)}-03-corrected-review.md, then wait"
                " again"
            )
            raise unverified(error.message, hint, error.lines) from None
        if not isinstance(found, str):
            return found
        if time.monotonic() >= deadline:
            raise Refusal(
                "review_timeout",
                f"no answer after {seconds:g} s: {found}",
                hint=(
                    "see that the reviewer has its prompt, then run `git workflow review wait`"
                    " again"
                ),
            )
        time.sleep(_LOOK_EVERY)
    return None


def record(
    ctx: Context,
    seen: Target,
    opinion: Opinion,
    reviewer: str,
    independence: Independence,
    used: Sequence[Tokens | None] = (),
) -> Json:
    """Record an answer that took time. What it reviewed must still be what is there.

    `used` has the tokens of each reviewer that was launched.
    """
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
        reviews.record_tokens(review, used, tx)
        reviews.record_verdict(review, target.task, opinion, reviewer, independence, tx)
    return _verdict_outcome(ctx, target)


def respond(
    ctx: Context, decisions: list[object], record_id: str | None = None, note: str = ""
) -> Json:
    """Decide on findings.

    The next round opens once all are decided and the work is ready for review.
    """
    parsed = [Decision.parse(decision, "decision") for decision in decisions]
    with ctx.transaction("review respond") as tx:
        target = find(ctx, tx, record_id)
        review = target.review
        if review is None or not review.answered:
            raise Refusal(
                "no_findings",
                f"{target.id} has no findings to answer",
                hint="see `git workflow next`",
            )
        if review.paths:
            named = [os.path.join(ctx.repo.work_tree, path) for one in parsed for path in one.files]
            reviews.add_paths(review, uncommitted_files.named(ctx.repo, named) if named else [])
        findings.decide(
            review, target.task, parsed, subjects.files_since_verdict(ctx.repo, target), tx
        )
        done = review_texts.round_summary(review.answered[-1])
        if not review.undecided and _is_ready(target):
            earlier = review.open_round.number if review.open_round else None
            _, opened = subjects.open_round(ctx.repo, tx, target, note)
            if earlier not in (None, opened.number):
                done.append(f"Round {earlier} is withdrawn, since the work has changed")
            done.append(f"Round {opened.number} is open")
    return _outcome(ctx, target, done, undecided=[finding.id for finding in review.undecided])


def cancel(ctx: Context, reason: str, record_id: str | None = None) -> Json:
    """End a Review that stands alone, without a verdict."""
    with ctx.transaction("review cancel") as tx:
        review = ctx.expect(tx.get(Review, ctx.choose(tx.state, record_id, "REV-")))
        tx.reason = reason
        reviews.cancel(review, reason)
    return _outcome(ctx, Target(None, review), [])
