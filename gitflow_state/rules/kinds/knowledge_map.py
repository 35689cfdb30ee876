"""What `next` says about the Knowledge Map."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitflow_state.agenda.actions import MAP_RANK
from gitflow_state.model.knowledge import KnowledgeMap
from gitflow_state.rules import entries, gates, knowledge
from gitflow_state.rules.entries import Link, Situation
from gitflow_state.rules.world import World
from gitflow_state.state.layout import PROJECT_ID

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Entry


def entry(record: KnowledgeMap, world: World) -> Entry | None:
    if record.gate:
        answer = gates.ask(record, world)
    elif record.status == "rejected":
        why = (
            "The Knowledge Map was rejected. Classify a file, or run `git workflow project-memory"
            " scan` to ask again"
        )
        answer = entries.act(
            "plan", record.id, why, "project-memory", "classify", "PATH", "--category", "NAME"
        )
    else:
        return None
    return entries.entry(record, "Knowledge Map", MAP_RANK, Situation("person", answer))


def links(record: KnowledgeMap) -> list[Link]:
    found = entries.gate_links(record)
    if record.approval is None:
        found.append(("watch", PROJECT_ID))
    return found


def settle(record: KnowledgeMap, world: World) -> None:
    """Follow a change to the policy, which the first gate binds."""
    if record.gate:
        knowledge.propose(record, record.latest, world)
