"""Exceptions: a person's small fix, allowed path by path."""

from gitflow_state.model.base import Approval, Gate, new_id
from gitflow_state.model.exception import Edit, Exemption
from gitflow_state.model.task import Landing, Task
from gitflow_state.model.words import labelled
from gitflow_state.rules import entries, results
from gitflow_state.rules.world import World
from gitflow_state.values import Json


def request(
    reason: str, head: str | None, commits: list[str], edits: list[Edit], world: World, **more: object
) -> Exemption:
    fields = {"reason": reason, "head": head, "commits": commits, "changes": edits, **more}
    record = Exemption.parse({**fields, "id": new_id("EXC-"), "projectId": world.project.project_id}, "exception")
    record.gate = Gate(kind="exception", binds={"changeHash": record.content_hash(), "head": head})
    record.home = world.clone
    world.add(record)
    return record


def withdraw(record: Exemption) -> None:
    record.status, record.gate = "withdrawn", None


def approve(record: Exemption, approval: Approval, world: World) -> None:
    record.status, record.approval = "approved", approval
    if record.lands and (task := world.get(Task, record.lands)).status == "accepted":
        results.land(task, Landing(commit=record.commits[-1], how="exception", at=world.now))


def reject(record: Exemption, reason: str, world: World) -> None:
    record.status = "rejected"


def links(record: Exemption) -> list[entries.Link]:
    if record.status == "awaiting_approval":
        return [*entries.gate_links(record), ("asked", record.head or "")]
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
    if record.lands:
        lines += [f"Counts as the landing of {record.lands}. It differs from what was accepted:", *record.difference]
    answer = entries.ask(record.question(), "Allow this change without a Task?", lines)
    return entries.entry(record, record.reason, "person", "02", answer)
