"""What `next` says about the Project: only that a change to its policy waits."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitflow_state.agenda.actions import POLICY_RANK
from gitflow_state.model.project import Project
from gitflow_state.rules import entries, gates
from gitflow_state.rules.entries import Link, Situation
from gitflow_state.rules.world import World

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Entry


def entry(project: Project, world: World) -> Entry | None:
    if project.gate is None:
        return None
    return entries.entry(
        project, "Policy", POLICY_RANK, Situation("person", gates.ask(project, world))
    )


def links(project: Project) -> list[Link]:
    return entries.gate_links(project)


def settle(project: Project, world: World) -> None:
    """It follows no other record."""
