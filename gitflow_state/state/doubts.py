"""Fetched records that lacked their proof.

The hooks cannot check that themselves, so `sync` leaves them word.
"""

from __future__ import annotations

import os

from gitflow_state.git.repo import Repo
from gitflow_state.state import local
from gitflow_state.state.reader import State
from gitflow_state.values import Json, digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitflow_state.state.record_types import RecordJson


def _approvals(record: Mapping[str, object]) -> str:
    """Hash a record's latest approvals. A doubt ends when a person approves again."""
    authorizations = record.get("authorizations")
    latest = authorizations[-1:] if isinstance(authorizations, list) else []
    return digest([latest, record.get("acceptance"), record.get("approval")])


def record(repo: Repo, doubted: Json, why: str | None) -> None:
    """Keep why a record is doubted, or forget that it was."""
    file = local.path(repo, "doubted", doubted["id"])
    if why:
        local.write(file, f"{_approvals(doubted)} {why}".encode(errors="replace"))
    elif os.path.exists(file):
        os.unlink(file)


def about(state: State, doubted: RecordJson) -> str | None:
    """Say why `sync` doubted this version of a record, if it did."""
    name = doubted["id"]
    approvals, _, why = local.read(local.path(state.repo, "doubted", name)).partition(" ")
    if why and approvals == _approvals(state.stored(name)):
        return why
    return None
