"""The name by which an administrator tells a required check which policy counts."""

from __future__ import annotations

from gitflow_state.values import Json, digest


def pin_of(stored_policy: Json) -> str:
    return digest(stored_policy)[:32]
