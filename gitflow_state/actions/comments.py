"""A person's comments on what a gate shows: kept as drafts, then sent back as findings."""

from typing import TYPE_CHECKING

from gitflow_state.actions import gates, history
from gitflow_state.actions.context import Context
from gitflow_state.actions.inbox import Waiting
from gitflow_state.errors import BadInput
from gitflow_state.model.review import Finding, Independence, Opinion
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
    """List the comments that were sent on a Task's earlier work, each with its decision."""
    if record["kind"] != "task" or not any(step["repair"] for step in record["steps"]):
        return []
    rounds = [one for review in history.reviews_of(ctx.state(), record) for one in review["rounds"]]
    found = [finding for one in rounds for finding in one["findings"] if finding["place"]]
    return reports.revealed(ctx.repo, found)


def keep(ctx: Context, record_id: str, comment: Comment) -> None:
    """Save a draft. An empty text removes it."""
    with drafts.changing(ctx.repo, ctx.state().resolve(record_id)) as kept:
        kept.put(comment)


def mark_seen(ctx: Context, record_id: str, mark: str, *, is_seen: bool) -> None:
    """Mark one version of a file, as `FileChange.mark` names it."""
    with drafts.changing(ctx.repo, ctx.state().resolve(record_id)) as kept:
        others = [one for one in kept.seen if one != mark]
        kept.seen = [*others, mark] if is_seen else others


def sweep(ctx: Context) -> None:
    """Remove the marks of records that are closed. An unsent comment is never thrown away."""
    state = ctx.state()
    for record_id in drafts.owners(ctx.repo):
        if not state.entry(record_id) and not drafts.read(ctx.repo, record_id).comments:
            drafts.discard(ctx.repo, record_id)


def request_changes(ctx: Context, item: Waiting, *, by_person: bool) -> Json:
    """Say no with the drafts. On a Task's work each becomes a finding, and else the reason."""
    comments = drafts.read(ctx.repo, item.id).comments
    if not comments or item.is_local:
        hint = "comment on a line, a Step or the whole first"
        raise BadInput("no_comments", "there is no comment to send", hint=hint)
    gate = item.answer["requiredHumanGate"]
    if gate["kind"] == "task_final_acceptance" and item.record["status"] != "merged":
        outcome = _review(ctx, item, comments, "person" if by_person else "claimed")
    else:
        said = [_as_reason(comment) for comment in comments]
        outcome = gates.reject(ctx, gate["confirmationCode"], "\n".join(said))
    with drafts.changing(ctx.repo, item.id) as kept:
        kept.comments = [one for one in kept.comments if one not in comments]
    return outcome


def _as_reason(comment: Comment) -> str:
    if comment.place.path or comment.place.step:
        return f"On {comment.place.words()}: {comment.text.strip()}"
    return comment.text.strip()


def _finding(ctx: Context, comment: Comment, head: str) -> Finding:
    """Quote the line too, since its number may no longer lead to it."""
    evidence, path = comment.place.words(), comment.place.path
    if path and (blob := ctx.repo.objects.blobs(head, [path])[path]):
        if not comment.version.endswith(blob):
            evidence += " as it was before its last change"
    if comment.quote:
        evidence += f", `{comment.quote}`"
    return Finding(severity="major", summary=comment.text, evidence=evidence, place=comment.place)


def _review(ctx: Context, item: Waiting, comments: list[Comment], by: Independence) -> Json:
    head = item.answer["requiredHumanGate"]["head"]
    findings = [_finding(ctx, comment, head) for comment in comments]
    opinion = withholding.masked(ctx.repo, Opinion(verdict="NEEDS_WORK", findings=findings))
    ctx.expected_revision = item.record["revision"]
    with ctx.transaction("request changes") as tx:
        task = ctx.expect(tx.get(Task, item.id))
        tx.reason = counted(len(findings), "comment")
        if task.result:
            results.note_rejection(task, tx.reason, tx)
        review, _ = review_subject.open_round(ctx.repo, tx, review_subject.of_task(task, tx))
        reviews.record_verdict(review, task, opinion, None, by, tx)
    return ctx.outcome(task.id)
