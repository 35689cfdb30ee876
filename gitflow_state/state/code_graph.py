"""Whether a bound code graph is current."""

from __future__ import annotations

from gitflow_state import __version__
from gitflow_state.state import layout
from gitflow_state.state.reader import State
from gitflow_state.values import Json, digest

KINDS = ("product", "workflow")


def fingerprint(state: State, kind: str) -> str:
    """The `product` graph indexes the tree at HEAD; the `workflow` graph, this version of the tool."""
    content = state.repo.objects.id("HEAD^{tree}") if kind == "product" else __version__
    return digest([state.settings["projectId"], kind, content])


def standing(state: State, kind: str) -> Json:
    binding = state.load(layout.record_path(f"GRAPH-{kind}"))
    current = bool(binding and binding["rootFingerprint"] == fingerprint(state, kind))
    return {
        "status": "current" if current else "stale" if binding else "missing",
        "current": current,
        "binding": binding,
    }
