"""The full diff behind a gate."""

from gitflow_state.errors import Broken
from gitflow_state.git.scratch import Scratch
from gitflow_state.state.reader import State
from gitflow_state.values import Json

_Edit = tuple[str, str | None, str | None]

_ELSEWHERE = {
    False: "fetch the Task's branch",
    True: "files leave a clone only once they are approved, so look at them in the one that asks",
}


def _ranges(state: State, gate: Json) -> list[tuple[str, str, str]]:
    """A title, a base and a head for each change that a gate accepts or adopts."""
    record = state.record(gate["id"])
    if record["kind"] == "milestone" and record["result"]:
        tasks = [state.record(name) for name in record["result"]["tasks"]]
    else:
        tasks = [record] if record["kind"] == "task" else []
    changed = [(task["title"], work) for task in tasks if (work := task["result"] or task["work"])]
    return [(title, work["base"], work["head"]) for title, work in changed if work["base"] != work["head"]]


def exists(state: State, gate: Json) -> bool:
    return gate["kind"] == "exception" or bool(_ranges(state, gate))


def _rounds(changes: list[Json]) -> list[list[_Edit]]:
    """An exception over several commits may change one path several times. A tree holds one version of it."""
    rounds: list[dict[str, _Edit]] = [{}]
    for edit in changes:
        if edit["path"] in rounds[-1]:
            rounds.append({})
        rounds[-1][edit["path"]] = (edit["path"], edit["old"], edit["new"])
    return [list(edits.values()) for edits in rounds]


def _tree(scratch: Scratch, versions: list[tuple[str, str | None]]) -> str:
    """What a merge added has no old version, so its file is shown whole."""
    entries = "".join(f"{version}\t{path}\0" for path, version in versions if version and " " in version)
    scratch.git("read-tree", "--empty")
    scratch.git("update-index", "-z", "--index-info", data=entries.encode(errors="surrogateescape"))
    return scratch.git("write-tree", "--missing-ok")


def diff(state: State, gate: Json) -> str:
    """Made in a throwaway repository, so that no attribute or diff driver in the change can hide a part of it."""
    with Scratch(state.repo) as scratch:
        ranges = _ranges(state, gate)
        for edits in _rounds(state.record(gate["id"])["changes"]) if gate["kind"] == "exception" else []:
            old = _tree(scratch, [(path, version) for path, version, _ in edits])
            ranges.append(("", old, _tree(scratch, [(path, version) for path, _, version in edits])))
        parts = []
        for title, base, head in ranges:
            result = scratch.start("-c", "core.quotePath=false", "diff-tree", "-p", "-M", base, head).finish()
            if not result.ok:
                raise Broken(
                    "object_missing", f"this clone lacks {head[:12]}", hint=_ELSEWHERE[gate["kind"] == "exception"]
                )
            parts.append(f"Task: {' '.join(title.split())}\n" * (len(ranges) > 1 and bool(title)) + result.text)
    return "\n".join(parts)
