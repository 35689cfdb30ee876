"""A person's comments on what a gate shows: kept as drafts, then sent back as findings."""

from typing import TYPE_CHECKING

from gitflow_state.actions import gates
from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput
from gitflow_state.model.review import Finding, Opinion
from gitflow_state.model.task import Task
from gitflow_state.rules import results, reviews
from gitflow_state.state import reports
from gitflow_state.values import Json, counted
from gitflow_state.workers import review_subject, withholding
from gitflow_state.workspace import drafts
from gitflow_state.workspace.drafts import Comment, Drafts

if TYPE_CHECKING:
    from gitflow_state.state.record_types import FindingJson, RecordJson


def kept(ctx: Context, record_id: str) -> Drafts:
    return drafts.read(ctx.repo, record_id)


def sent(ctx: Context, record: "RecordJson") -> "list[FindingJson]":
    """List the comments that were sent on a Task's earlier Results, each with its decision."""
    if record["kind"] != "task" or not record["reviewId"]:
        return []
    review = reports.revealed(ctx.repo, ctx.state().record(record["reviewId"]))
    assert review["kind"] == "review"
    return [one for round_ in review["rounds"] for one in round_["findings"] if one["place"]]


def keep(ctx: Context, record_id: str, comment: Comment) -> None:
    """Save a draft. An empty text removes it."""
    with drafts.changing(ctx.repo, ctx.state().resolve(record_id)) as kept:
        kept.put(comment)


def mark_seen(ctx: Context, record_id: str, path: str, version: str | None) -> None:
    """Mark a file as seen for as long as it has this version, or without one as not seen."""
    with drafts.changing(ctx.repo, ctx.state().resolve(record_id)) as kept:
        others = {name: seen for name, seen in kept.seen.items() if name != path}
        kept.seen = {**others, path: version} if version else others


def sweep(ctx: Context) -> None:
    """Remove the marks of records that are closed. An unsent comment is never thrown away."""
    state = ctx.state()
    for record_id in drafts.owners(ctx.repo):
        if not state.entry(record_id) and not drafts.read(ctx.repo, record_id).comments:
            drafts.discard(ctx.repo, record_id)


def request_changes(ctx: Context, code: str, *, by_person: bool) -> Json:
    """Say no to a gate with the drafts. On a Result each becomes a finding, and else the reason."""
    gate = gates.find(ctx.state(), code)["requiredHumanGate"]
    comments = drafts.read(ctx.repo, gate["id"]).comments
    if not comments:
        hint = "comment on a line, a Step or the whole first"
        raise BadInput("no_comments", "there is no comment to send", hint=hint)
    is_open = ctx.state().record(gate["id"])["status"] == "awaiting_final_acceptance"
    if gate["kind"] == "task_final_acceptance" and is_open:
        outcome = _review(ctx, code, comments, by_person=by_person)
    else:
        said = (f"On {one.place.words()}: {one.text.strip()}" for one in comments)
        outcome = gates.reject(ctx, code, "\n".join(said)[:100_000])
    with drafts.changing(ctx.repo, gate["id"]) as kept:
        kept.comments = [one for one in kept.comments if one not in comments]
    return outcome


def _review(ctx: Context, code: str, comments: list[Comment], *, by_person: bool) -> Json:
    findings = [
        Finding(severity="major", summary=one.text, evidence=one.place.words(), place=one.place)
        for one in comments
    ]
    opinion = withholding.masked(ctx.repo, Opinion(verdict="NEEDS_WORK", findings=findings))
    with ctx.transaction("request changes") as tx:
        task = ctx.expect(tx.get(Task, gates.find(tx.state, code)["requiredHumanGate"]["id"]))
        tx.reason = counted(len(findings), "comment")
        results.note_rejection(task, tx.reason, tx)
        review, _ = review_subject.open_round(ctx.repo, tx, review_subject.of_task(task, tx))
        reviews.record_verdict(
            review, task, opinion, None, "person" if by_person else "claimed", tx
        )
    return ctx.outcome(task.id)
