"""Whether a bound code graph is current."""

from __future__ import annotations

from gitflow_state import __version__
from gitflow_state.state import layout
from gitflow_state.state.reader import State
from gitflow_state.values import Json, digest

KINDS = ("product", "workflow")


def fingerprint(state: State, kind: str) -> str:
    """Name what a graph indexes: for `product` the tree at HEAD, for `workflow` this version."""
    if kind == "product":
        content = state.repo.objects.id("HEAD^{tree}")
    else:
        content = __version__
    return digest([state.settings["projectId"], kind, content])


def standing(state: State, kind: str) -> Json:
    """Say whether a graph is `current`, `stale` or `missing`, and give its binding."""
    binding = state.load(layout.record_path(f"GRAPH-{kind}"))
    if binding is None:
        status = "missing"
    elif binding["rootFingerprint"] == fingerprint(state, kind):
        status = "current"
    else:
        status = "stale"
    return {"status": status, "current": status == "current", "binding": binding}
