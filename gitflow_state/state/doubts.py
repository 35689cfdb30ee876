"""Fetched records that lacked their proof. The hooks cannot check that themselves, so `sync` leaves them word."""

from __future__ import annotations

import os

from gitflow_state.git.repo import Repo
from gitflow_state.state import local
from gitflow_state.values import Json, digest


def _approvals(record: Json) -> str:
    """A doubt ends when a person approves again."""
    return digest([record.get("authorizations", [])[-1:], record.get("acceptance"), record.get("approval")])


def record(repo: Repo, doubted: Json, why: str | None) -> None:
    file = local.path(repo, "doubted", doubted["id"])
    if why:
        local.write(file, f"{_approvals(doubted)} {why}".encode(errors="replace"))
    elif os.path.exists(file):
        os.unlink(file)


def about(repo: Repo, stored: Json) -> str | None:
    approvals, _, why = local.read(local.path(repo, "doubted", stored["id"])).partition(" ")
    return why if why and approvals == _approvals(stored) else None
