"""What the rules take for granted of a record, beyond its schema.

A record from elsewhere is checked here before any rule sees it. So a rule that then fails shows a
bug of ours, and is never blamed on the record.
"""

import re
from collections.abc import Iterator, Sequence

from pydantic import ValidationError

from gitflow_state.model.base import Approval, Record
from gitflow_state.model.divergence import Divergence
from gitflow_state.model.exception import Exemption
from gitflow_state.model.milestone import Milestone
from gitflow_state.model.plan import Plan
from gitflow_state.model.task import FINISHING, WORKING, Task
from gitflow_state.store.snapshot import Snapshot, parse
from gitflow_state.values import Json

_ID = re.compile(r"[\w-]+", re.ASCII)
_HASH = re.compile(r"[0-9a-f]{64}")


def is_id(value: object) -> bool:
    """Could this be a record's id?"""
    return isinstance(value, str) and _ID.fullmatch(value) is not None


def malformed(record: Record) -> str | None:
    """Say what a record lacks that every record of its kind and status has."""
    try:
        record.dump()
    except ValueError:  # pydantic reads a free-form field of any depth, but does not write it
        return "it is nested too deeply"
    return next(_faults(record), None)


def _faults(record: Record) -> Iterator[str]:
    if isinstance(record, Task):
        yield from _task_faults(record)
        yield from _approval_faults(
            record.authorizations, ("planHash", "definitionHash", "knowledgeMapHash")
        )
        if not all("knowledgeMapRevision" in approval.binds for approval in record.authorizations):
            yield "an authorization binds no revision of the Knowledge Map"
        if record.acceptance and not isinstance(record.acceptance.binds.get("head"), str):
            yield "its acceptance binds no commit"
    elif isinstance(record, Milestone):
        yield from _approval_faults(record.authorizations, ("planHash", "definitionHash"))
        if record.status in ("active", "awaiting_final_acceptance") and not record.authorizations:
            yield f"it is {record.status}, and has no authorization"
        if record.status.startswith("awaiting_") and record.gate is None:
            yield f"it is {record.status}, and has no gate"
    elif isinstance(record, Exemption) and record.lands and not record.commits:
        yield "it is the landing of a Task, and has no commit"
    elif isinstance(record, Divergence):
        for version in (record.in_force, record.set_aside):
            if version.get("id") != record.record_id:
                yield "it keeps a version of another record"
            else:
                yield from _faults(parse(record.record_id, version))


def _approval_faults(approvals: list[Approval], hashes: tuple[str, ...]) -> Iterator[str]:
    for approval in approvals:
        for key in hashes:
            if not isinstance(value := approval.binds.get(key), str) or not _HASH.fullmatch(value):
                yield f"an authorization binds no {key}"
        shares = approval.binds.get("tasks", {})
        if not isinstance(shares, dict) or not all(
            isinstance(share, dict) for share in shares.values()
        ):
            yield "an authorization binds something other than Tasks"


def _task_faults(task: Task) -> Iterator[str]:
    is_asked = task.status == "awaiting_final_acceptance"
    needs = {
        "Step to do": (task.status in WORKING, task.unfinished_steps),
        "lease": (task.running_steps, task.lease),
        "record of its work": (task.running_steps or task.status in FINISHING, task.work),
        "branch": (task.work, task.branch),
        "Result": (is_asked or task.status == "accepted" or task.follow_up, task.result),
        "gate": (is_asked, task.gate),
    }
    for what, (is_needed, present) in needs.items():
        if is_needed and not present:
            yield f"it is {task.status}, and has no {what}"
    if task.follow_up and task.status != "merged":
        yield f"it is {task.status}, and has a follow-up"
    if task.previous_plan and not _is_whole_plan(task.previous_plan):
        yield "its previous Plan is no Plan"


def _is_whole_plan(value: Json) -> bool:
    """Is it a Plan that has every key, as `Task.plan()` writes it?"""
    try:
        plan = Plan.model_validate(value).dump()
    except ValidationError:
        return False
    if plan.keys() != value.keys():
        return False
    return all(
        step.keys() == given.keys()
        for step, given in zip(plan["steps"], value["steps"], strict=True)
    )


def dangling(record: Record, world: Snapshot) -> str | None:
    """Say which record this one names that the state lacks, or that is of another kind."""
    for prefix, names in _references(record).items():
        for name in names:
            if name is not None and not (
                is_id(name) and name.startswith(prefix) and world.has(name)
            ):
                return f"it names {name[:80]}, where a {prefix}… record should be"
    return None


def _references(record: Record) -> dict[str, Sequence[str | None]]:
    """List the ids that the rules follow from a record, by the prefix that each must have."""
    if isinstance(record, Task):
        beneath = record.work.stacked_on if record.work else []
        return {
            "TASK-": [
                *record.depends_on,
                *beneath,
                record.follow_up,
                record.reverts,
                record.backports,
                record.revert_id,
            ],
            "MS-": [record.milestone_id],
            "REV-": [record.review_id],
            "PIPE-": [record.run_id],
        }
    if isinstance(record, Milestone):
        return {"TASK-": [member.task_id for member in record.memberships]}
    if isinstance(record, Exemption):
        return {"TASK-": [record.lands]}
    # Reviews and runs. Their models are not imported for this, since they take 7 ms.
    return {"TASK-": [getattr(record, "task_id", None)]}
