"""What a state's redactions mean for this clone, as far as code without the models must know."""

from __future__ import annotations

from gitflow_state.state import local
from gitflow_state.state.reader import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import RedactionJson


def _linked(state: State, link: str) -> list[RedactionJson]:
    records = map(state.record, state.linked(link))
    return [record for record in records if record["kind"] == "redaction"]


def approved(state: State) -> list[RedactionJson]:
    return _linked(state, "redacted")


def blobs(state: State) -> set[str]:
    """The stored files that must never enter the state again."""
    return {blob for record in approved(state) for blob in record["blobs"]}


def unvouched(state: State) -> list[str]:
    """List the open gates without which others would not believe this clone's signatures."""
    waiting = _linked(state, "redacting")
    ours = [record for record in waiting if record["home"] == local.clone_id(state.repo)]
    return [record["id"] for record in ours if not record["texts"] and not record["blobs"]]


def is_scrubbed(state: State) -> bool:
    """Is the old history gone from all of this clone's refs?"""
    return local.read(local.path(state.repo, "scrubbed")).split() == state.linked("redacted")


def mark_scrubbed(state: State) -> None:
    local.write(local.path(state.repo, "scrubbed"), " ".join(state.linked("redacted")).encode())
