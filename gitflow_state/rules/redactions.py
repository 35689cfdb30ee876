"""Asking for a redaction. `sharing.redaction` carries one out."""

from gitflow_state.errors import Refusal
from gitflow_state.model.base import Approval, Gate, new_id
from gitflow_state.model.redaction import Redaction
from gitflow_state.rules.world import World
from gitflow_state.values import Json


def request(fields: Json, unanswered: list[Redaction], world: World) -> Redaction:
    """Open the gate. It takes the place of those that this clone has left open."""
    identity = {"id": new_id(Redaction.PREFIX), "projectId": world.project.project_id}
    record = Redaction.parse({**identity, "home": world.clone, **fields}, "redaction")
    for earlier in unanswered:
        if earlier.home == world.clone and earlier.removes:
            earlier.status, earlier.gate = "rejected", None
    record.gate = Gate(kind="redaction", binds=gate_binds(record, world))
    world.add(record)
    return record


def gate_binds(record: Redaction, world: World) -> Json:
    return {"redactionHash": record.content_hash(), "oldTip": record.state}


def approve(record: Redaction, approval: Approval, world: World) -> None:
    record.status, record.approval = "approved", approval


def reject(record: Redaction, reason: str, world: World) -> None:
    if not record.removes:
        raise Refusal(
            "cannot_reject",
            "without this, no other clone would believe the signatures on your unsynced work",
            hint="have it approved; or, to give that work up, clone again",
        )
    record.status = "rejected"
