"""What `next` says about a record with two versions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitflow_state.agenda.actions import DIVERGENCE_RANK
from gitflow_state.model.divergence import Divergence
from gitflow_state.rules import entries
from gitflow_state.rules.entries import Link, Situation
from gitflow_state.rules.world import World

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Entry


def entry(record: Divergence, world: World) -> Entry | None:
    if record.status != "open":
        return None
    why = f"Two clones changed {record.record_id}. Without --take, the command shows both versions"
    answer = entries.act(
        "resolve", record.id, why, "resolve", "--id", record.id, "--take", "ours|theirs"
    )
    title = f"Two versions of {record.record_id}"
    return entries.entry(record, title, DIVERGENCE_RANK, Situation("person", answer))


def links(record: Divergence) -> list[Link]:
    found = [("kept", record.record_id)]
    if record.status == "open":
        found += [("diverged", record.record_id), ("unresolved", "")]
    return found


def settle(record: Divergence, world: World) -> None:
    """It follows no other record."""
