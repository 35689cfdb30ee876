"""What `next` says about a Discovery."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitflow_state.agenda.actions import DISCOVERY_RANK
from gitflow_state.model.milestone import Discovery
from gitflow_state.rules import entries
from gitflow_state.rules.discovery import blocking_questions, title_from
from gitflow_state.rules.entries import Link, Situation
from gitflow_state.rules.world import World
from gitflow_state.values import listed

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Entry


def entry(record: Discovery, world: World) -> Entry | None:
    if record.status != "open":
        return None
    at_home = entries.left_to_its_home(record)
    if questions := blocking_questions(record):
        command = ("discovery", "update", "--id", record.id, "--file", "FILE")
        answer = entries.act("resolve", record.id, f"Unknown: {listed(questions, 5)}", *command)
        situation = Situation("person", answer, at_home)
    else:
        into = "milestone" if record.tasks else "task"
        command = ("discovery", "materialize", "--id", record.id, "--into", into)
        answer = entries.act("materialize", record.id, "No unknown blocks it", *command)
        situation = Situation("work", answer, at_home)
    return entries.entry(record, title_from(record.goal), DISCOVERY_RANK, situation)


def links(record: Discovery) -> list[Link]:
    return []


def settle(record: Discovery, world: World) -> None:
    """It follows no other record."""
