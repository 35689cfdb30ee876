"""What `next` says about an exception, and the links by which the guard finds it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitflow_state.agenda.actions import EXCEPTION_RANK
from gitflow_state.model.exception import Exemption
from gitflow_state.rules import entries, gates
from gitflow_state.rules.entries import Link, Situation
from gitflow_state.rules.world import World

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Entry


def entry(record: Exemption, world: World) -> Entry | None:
    if record.gate is None:
        return None
    return entries.entry(
        record, record.reason, EXCEPTION_RANK, Situation("person", gates.ask(record, world))
    )


def links(record: Exemption) -> list[Link]:
    if record.status == "awaiting_approval":
        return [*entries.gate_links(record), ("asked", record.head or "")]
    if record.status != "approved":
        return []
    paths = [("path", edit.path) for edit in record.changes]
    landed = [("landed", commit) for commit in record.landed]
    return paths + landed + [("commit", commit) for commit in record.commits]


def settle(record: Exemption, world: World) -> None:
    """It follows no other record."""
