"""Exceptions: a person's small fix, allowed path by path."""

from collections.abc import Sequence

from gitflow_state.errors import BadInput
from gitflow_state.model.base import Approval, Gate, new_id
from gitflow_state.model.exception import Edit, Exemption
from gitflow_state.model.task import Landing, ReviewOutcome, Task
from gitflow_state.rules import results, standing
from gitflow_state.rules.standing import Term
from gitflow_state.rules.world import World
from gitflow_state.values import Json

MOST_EDITS = 10_000


def request(
    reason: str,
    head: str | None,
    commits: list[str],
    edits: list[Edit],
    unanswered: list[Exemption],
    world: World,
    *,
    authors: Sequence[str] = (),
    lands: str | None = None,
    difference: Sequence[str] = (),
) -> Exemption:
    """Ask for an exception.

    It replaces those of `unanswered`, the open ones at `head`, for its paths.
    """
    if len(edits) > MOST_EDITS:
        raise BadInput(
            "input_too_large", f"an exception holds at most {MOST_EDITS} changes", hint="use a Task"
        )
    paths = {edit.path for edit in edits}
    for earlier in unanswered:
        if (earlier.reason, earlier.commits, earlier.changes) == (reason, commits, edits):
            return earlier
        if any(edit.path in paths for edit in earlier.changes):
            earlier.status, earlier.gate = "withdrawn", None
    fields = {
        "id": new_id(Exemption.PREFIX),
        "projectId": world.project.project_id,
        "home": world.clone,
        "reason": reason,
        "head": head,
        "commits": commits,
        "changes": edits,
        "authors": list(authors),
        "lands": lands,
        "difference": list(difference),
    }
    record = Exemption.parse(fields, "exception")
    record.gate = Gate(kind="exception", binds=gate_binds(record, world))
    world.add(record)
    return record


def for_bot(
    term: Term,
    reason: str,
    address: str,
    head: str,
    commits: list[str],
    edits: list[Edit],
    world: World,
) -> None:
    """Record that a standing rule covered a bot's pull request, which has landed."""
    fields = {"id": new_id(Exemption.PREFIX), "projectId": world.project.project_id}
    change = {"reason": reason, "head": head, "commits": commits, "changes": edits}
    record = Exemption.parse({**fields, **change, "status": "approved"}, "exception")
    record.approval = standing.share(term, gate_binds(record, world))
    record.approval.pull_request = address
    record.landed = commits
    world.add(record)


def note_landed(record: Exemption, commit: str, review: ReviewOutcome | None) -> None:
    """Remember a commit of a base that the exception covers, so that it gets a note."""
    record.landed = sorted({*record.landed, commit})
    record.review = record.review or review


def gate_binds(record: Exemption, world: World) -> Json:
    return {"changeHash": record.content_hash(), "head": record.head}


def approve(record: Exemption, approval: Approval, world: World) -> None:
    record.status, record.approval = "approved", approval
    if record.lands and (task := world.get(Task, record.lands)).status == "accepted":
        results.land(task, Landing(commit=record.commits[-1], how="exception", at=world.now))


def reject(record: Exemption, reason: str, world: World) -> None:
    record.status = "rejected"
