"""Whether the documents that a Task relies on are still as it was bound to them."""

from __future__ import annotations

from gitflow_state.state.bases import base_tip
from gitflow_state.state.reader import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import KnowledgeFact


def stale_documents(
    state: State, commit: str | None, files: dict[str, str | None], canonical: dict[str, str]
) -> list[str]:
    """List the bound files that differ at `commit`, or have been reclassified."""
    found = state.repo.objects.blobs(commit, list(files))
    changed = {path for path in files if found[path] != files[path]}
    leading = state.settings["canonical"]
    reclassified = {path for path in canonical if leading.get(path) != canonical[path]}
    return sorted(changed | reclassified)


def stale_for(state: State, fact: KnowledgeFact) -> list[str]:
    """The same at a Task's branch; without a branch, at the commit that one would start from."""
    if fact["branch"]:
        commit = state.repo.tip(fact["branch"])
    else:
        commit = base_tip(state, fact.get("base"))
    return stale_documents(state, commit, fact["files"], fact["canonical"])
