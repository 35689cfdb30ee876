"""What this clone last saw of a remote's state."""

from __future__ import annotations

import re

from gitflow_state.state import layout
from gitflow_state.state.reader import State
from gitflow_state.values import digest


def remote_key(remote: str) -> str:
    """What stands for a remote's name, URL or path in a ref and in the configuration."""
    if re.fullmatch(r"[\w-]+", remote):
        return remote
    return f"url-{digest(remote)[:12]}"


def tracking_ref(remote: str, what: str = "state") -> str:
    """Where `sync` keeps what it last saw on a remote. Nothing there has been checked."""
    return f"refs/workflow/remotes/{remote_key(remote)}/{what}"


def is_synced(state: State, theirs: str | None) -> bool:
    """Has the state `theirs` all that this one has?

    Two versions of the tool may word the agenda differently. That is no news, or they would push it
    in turns.
    """
    objects = state.repo.objects
    if theirs in (None, state.commit) or objects.id(f"{theirs}^{{tree}}") == state.tree:
        return theirs == state.commit
    parts = [layout.FORMAT_PATH, "records", "blobs"]
    if objects.id(f"{theirs}:{layout.RULES_PATH}") == objects.id(
        f"{state.tree}:{layout.RULES_PATH}"
    ):
        parts += ["links", layout.SETTINGS_PATH]
    return all(
        objects.id(f"{theirs}:{part}") == objects.id(f"{state.tree}:{part}") for part in parts
    )
