"""What `next` says about a redaction, and the links that find it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitflow_state.agenda.actions import POLICY_RANK
from gitflow_state.model.redaction import Redaction
from gitflow_state.rules import entries, gates
from gitflow_state.rules.entries import Link, Situation
from gitflow_state.rules.world import World

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Entry


def entry(record: Redaction, world: World) -> Entry | None:
    if record.gate is None:
        return None
    situation = Situation("person", gates.ask(record, world))
    return entries.entry(record, "Redaction", POLICY_RANK, situation)


def links(record: Redaction) -> list[Link]:
    if record.status == "awaiting_approval":
        return [*entries.gate_links(record), ("redacting", "")]
    return [("redacted", "")] if record.status == "approved" else []


def settle(record: Redaction, world: World) -> None:
    """It follows no other record."""
