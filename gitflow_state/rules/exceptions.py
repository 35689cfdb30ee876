"""Exceptions: a person's small fix, allowed path by path."""

from gitflow_state.model.base import Approval, Gate, new_id
from gitflow_state.model.exception import Edit, Exemption
from gitflow_state.model.words import labelled
from gitflow_state.rules import answers
from gitflow_state.rules.world import World
from gitflow_state.values import Json


def request(reason: str, head: str | None, commits: list[str], edits: list[Edit], world: World) -> Exemption:
    fields = {"reason": reason, "head": head, "commits": commits, "changes": edits}
    record = Exemption.parse({**fields, "id": new_id("EXC-"), "projectId": world.project.project_id}, "exception")
    record.gate = Gate(kind="exception", binds={"changeHash": record.content_hash(), "head": head})
    world.add(record)
    return record


def withdraw(record: Exemption) -> None:
    record.status, record.gate = "withdrawn", None


def approve(record: Exemption, approval: Approval, world: World) -> None:
    record.status, record.approval = "approved", approval


def reject(record: Exemption, reason: str, world: World) -> None:
    record.status = "rejected"


def links(record: Exemption) -> list[answers.Link]:
    if record.status == "awaiting_approval":
        return [*answers.gate_links(record), ("asked", record.head or "")]
    if record.status != "approved":
        return []
    return [*(("path", edit.path) for edit in record.changes), *(("commit", commit) for commit in record.commits)]


def _row(edit: Edit) -> str:
    old, new = (version[:15] if version else "absent" for version in (edit.old, edit.new))
    return f"  {edit.path} ({old} to {new})"


def entry(record: Exemption, world: World) -> Json | None:
    if record.gate is None:
        return None
    lines = [f"Reason: {record.reason}", *labelled("Commit", record.commits), "Changes:", *map(_row, record.changes)]
    answer = answers.ask(record.question(), "Allow this change without a Task?", lines)
    return answers.entry(record, record.reason, "person", "02", answer)
