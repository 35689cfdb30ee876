"""One module for each kind of record, which says what the store derives from it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from gitflow_state.model.base import Record
from gitflow_state.model.records import prefix_of
from gitflow_state.rules.entries import Link
from gitflow_state.rules.kinds import (
    discovery,
    exception,
    graph,
    knowledge_map,
    milestone,
    project,
    redaction,
    task,
)
from gitflow_state.rules.world import World

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Entry


R_contra = TypeVar("R_contra", bound=Record, contravariant=True)


class Rules(Protocol[R_contra]):
    """What each module here has."""

    def entry(self, record: R_contra, world: World, /) -> Entry | None:
        """Return the record's entry in the agenda, or None if it needs nothing."""

    def links(self, record: R_contra, /) -> list[Link]:
        """List the keys by which the record is found.

        `("watch", ID)` makes it follow that record.
        """

    def settle(self, record: R_contra, world: World, /) -> None:
        """Follow a change to the record itself, or to one that it watches."""


def rules_for(record_id: str) -> Rules[Any]:
    """Return the module for a kind of record. Those with large models load on demand."""
    match prefix_of(record_id):
        case "TASK-":
            return task
        case "MS-":
            return milestone
        case "REV-":
            from gitflow_state.rules.kinds import review

            return review
        case "PIPE-":
            from gitflow_state.rules.kinds import run

            return run
        case "DISC-":
            return discovery
        case "CONF-":
            from gitflow_state.rules.kinds import divergence

            return divergence
        case "EXC-":
            return exception
        case "RED-":
            return redaction
        case "GRAPH-":
            return graph
        case "PROJECT-KNOWLEDGE-MAP":
            return knowledge_map
        case "PROJECT":
            return project
        case prefix:
            raise NotImplementedError(f"{prefix} has no rules")
