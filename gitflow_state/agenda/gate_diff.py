"""The diff behind a gate. It is made when it is shown, since source never enters the state."""

from __future__ import annotations

from gitflow_state.errors import Broken
from gitflow_state.git.scratch import Scratch
from gitflow_state.state.reader import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitflow_state.state.record_types import EditJson, ExemptionJson, SeenJson, WorkJson

EXCEPTION_ELSEWHERE = (
    "files leave a clone only once they are approved, so look at them in the one that asks"
)


def ranges(state: State, record_id: str) -> list[tuple[str, str, str]]:
    """List a title, a base and a head for each change that a record's gate accepts or adopts."""
    record = state.record(record_id)
    tasks = []
    if record["kind"] == "task":
        tasks = [record]
    elif record["kind"] == "milestone" and record["result"]:
        tasks = [state.task(name) for name in record["result"]["tasks"]]
    found = []
    for task in tasks:
        work = task["result"] or task["work"]
        if work and task["landing"] and not state.repo.objects.id(work["head"]):
            if state.repo.objects.id(task["landing"]["commit"]):  # it was squashed or rebased
                from gitflow_state.guard.local_base import landed_range  # 4 ms

                found.append((task["title"], *landed_range(state, task["id"])))
                continue
        if work and work["base"] != work["head"]:
            found.append((task["title"], work["base"], work["head"]))
    return found


def exists(state: State, record_id: str) -> bool:
    return record_id.startswith("EXC-") or bool(ranges(state, record_id))


def _layers(edits: list[EditJson]) -> list[list[EditJson]]:
    """Split an exception's edits so that each part changes a path once, as a tree does."""
    layers: list[dict[str, EditJson]] = [{}]
    for edit in edits:
        if edit["path"] in layers[-1]:
            layers.append({})
        layers[-1][edit["path"]] = edit
    return [list(layer.values()) for layer in layers]


def _tree(scratch: Scratch, versions: list[tuple[str, str | None]]) -> str:
    """Make a tree of these versions.

    What a merge added has no old one, so its file is shown whole.
    """
    entries = "".join(
        f"{version}\t{path}\0" for path, version in versions if version and " " in version
    )
    scratch.git("read-tree", "--empty")
    scratch.git("update-index", "-z", "--index-info", data=entries.encode(errors="surrogateescape"))
    return scratch.git("write-tree", "--missing-ok")


def diff(state: State, record_id: str) -> str:
    """Make the diff in a throwaway repository, where no attribute or diff driver can hide a part of
    it.
    """
    with Scratch(state.repo) as scratch:
        if record_id.startswith("EXC-"):
            return _exception_diff(scratch, state.exception(record_id))
        found = ranges(state, record_id)
        parts = []
        for title, base, head in found:
            if len(found) > 1:
                parts.append(f"Task: {' '.join(title.split())}")
            parts.append(_patch(scratch, base, head, "fetch the Task's branch"))
        return "\n".join(parts)


def since(state: State, seen: SeenJson, now: WorkJson) -> str | None:
    """Make the diff from an earlier Result, without what the base has gained meanwhile.

    None if that Result is gone, or conflicts with the new base.
    """
    with Scratch(state.repo) as scratch:
        earlier = as_seen(state, scratch, seen, now)
        return earlier and _patch(scratch, earlier, now["head"], "fetch the Task's branch")


def as_seen(state: State, scratch: Scratch, seen: SeenJson, now: WorkJson) -> str | None:
    """Return an earlier Result as it would be on the present base. Only `scratch` may have it."""
    objects, commits = state.repo.objects, (seen["base"], seen["head"], now["base"])
    if not all(map(objects.id, commits)):
        return None
    if seen["base"] == now["base"]:
        return seen["head"]
    return scratch.apply(*map(objects.tree_of, commits))


def exception_trees(scratch: Scratch, exception: ExemptionJson) -> Iterator[tuple[str, str]]:
    """Yield the old and the new tree of each part of an exception."""
    for edits in _layers(exception["changes"]):
        old = _tree(scratch, [(edit["path"], edit["old"]) for edit in edits])
        yield old, _tree(scratch, [(edit["path"], edit["new"]) for edit in edits])


def _exception_diff(scratch: Scratch, exception: ExemptionJson) -> str:
    trees = exception_trees(scratch, exception)
    return "\n".join(_patch(scratch, old, new, EXCEPTION_ELSEWHERE) for old, new in trees)


def _patch(scratch: Scratch, base: str, head: str, hint_if_missing: str) -> str:
    result = scratch.start(
        "-c", "core.quotePath=false", "diff-tree", "-p", "-M", base, head
    ).finish()
    if not result.ok:
        raise Broken("object_missing", f"this clone lacks {head[:12]}", hint=hint_if_missing)
    return result.text
