"""A graph binding needs nothing of anyone, and nothing is derived from it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitflow_state.model.base import Record
from gitflow_state.rules.entries import Link
from gitflow_state.rules.world import World

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Entry


def entry(record: Record, world: World) -> Entry | None:
    return None


def links(record: Record) -> list[Link]:
    return []


def settle(record: Record, world: World) -> None:
    """It follows no other record."""
