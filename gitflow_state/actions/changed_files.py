"""The change behind a gate, file by file, in the order in which a person should read it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from gitflow_state.actions.context import Context
from gitflow_state.agenda import gate_diff
from gitflow_state.errors import BadInput
from gitflow_state.evidence.path_kinds import PathKinds
from gitflow_state.git import file_changes, patches
from gitflow_state.git.changes import SUBMODULE_MODE
from gitflow_state.git.file_changes import FileChange
from gitflow_state.git.scratch import Scratch
from gitflow_state.state.reader import State

_FIRST_FILES, _FIRST_LINES = 4, 50  # what is read at once, to fill the first screen
_CONTEXT, _WHOLE = 3, 1_000_000


@dataclass
class File:
    """`part` is the place of its range among those of the gate. `patch` is read on demand."""

    change: FileChange
    part: int
    sensitivity: str | None
    is_generated: bool
    patch: str | None = None
    size: int | None = None  # of one whose lines are not shown
    is_uncompared: bool = False  # it is text, and what it replaces was none


@dataclass
class Changes:
    """`titles` has one for each part. With `is_since`, it starts at the Result last seen."""

    files: list[File] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)
    is_since: bool = False
    was_seen: bool = False


def _parts(
    state: State, scratch: Scratch, record_id: str, found: Changes, *, whole: bool
) -> list[tuple[str, str, str]]:
    record = state.record(record_id)
    if record["kind"] == "exception":
        return [("", *trees) for trees in gate_diff.exception_trees(scratch, record)]
    if record["kind"] == "task" and record["seen"] and record["gate"] and record["result"]:
        earlier = gate_diff.as_seen(state, scratch, record["seen"], record["result"])
        found.was_seen = earlier is not None
        if earlier and not whole:
            found.is_since = True
            return [(record["title"], earlier, record["result"]["head"])]
    return gate_diff.ranges(state, record_id)


def _listed(state: State, scratch: Scratch, record_id: str, *, whole: bool) -> Changes:
    found, kinds = Changes(), PathKinds(state.settings)
    hint = "fetch the Task's branch: `git workflow sync`"
    if record_id.startswith("EXC-"):
        hint = gate_diff.EXCEPTION_ELSEWHERE
    for part, (title, old, new) in enumerate(_parts(state, scratch, record_id, found, whole=whole)):
        found.titles.append(title)
        for change in file_changes.between(scratch, old, new, hint):
            sensitivity = kinds.sensitivity(change.path)
            if not sensitivity and change.was != change.path:
                sensitivity = kinds.sensitivity(change.was)
            found.files.append(File(change, part, sensitivity, patches.is_generated(change.path)))
    found.files.sort(key=lambda file: (file.part, not file.sensitivity, file.is_generated))
    return found


def _read(state: State, scratch: Scratch, file: File, context: int) -> None:
    change = file.change
    last_mode = change.modes[1 if change.new else 0]
    if last_mode == SUBMODULE_MODE or change.old == change.new:
        file.patch = ""
    elif change.added is not None and SUBMODULE_MODE not in change.modes:
        file.patch = file_changes.patch(scratch, change, context)
    elif change.new and _is_small_text(state, change.new):
        file.is_uncompared = True
        file.patch = file_changes.patch(scratch, replace(change, old=None), context)
    else:
        file.size = state.repo.objects.size(change.new or change.old or "") or 0


def _is_small_text(state: State, blob: str) -> bool:
    objects = state.repo.objects
    is_small = (objects.size(blob) or 0) <= file_changes.MOST_BYTES
    return is_small and b"\0" not in (objects.read(blob) or b"")


def listed(ctx: Context, record_id: str, seen: list[str], *, whole: bool = False) -> Changes:
    """List the files, sensitive ones first, with the patches of the first few not yet `seen`."""
    state = ctx.state()
    with Scratch(ctx.repo) as scratch:
        found = _listed(state, scratch, record_id, whole=whole)
        unseen = (one for one in found.files if one.change.mark not in seen)
        lines = 0
        for file in [file for file in unseen if not file.is_generated][:_FIRST_FILES]:
            lines += (file.change.added or 0) + (file.change.removed or 0)
            if lines > _FIRST_LINES * 3:
                break
            _read(state, scratch, file, _CONTEXT)
            if lines > _FIRST_LINES:
                break
    return found


def some(
    ctx: Context,
    record_id: str,
    wanted: list[tuple[int, str, str]],
    *,
    whole: bool,
    all_lines: bool,
) -> list[File]:
    """Read these files of the list, each given by its part, its path and its version."""
    state = ctx.state()
    with Scratch(ctx.repo) as scratch:
        files = _listed(state, scratch, record_id, whole=whole).files
        known = {(file.part, file.change.name, file.change.version): file for file in files}
        if not all(key in known for key in wanted):
            raise BadInput(
                "gate_changed", "the change is no longer as listed", hint="load it again"
            )
        for key in wanted:
            _read(state, scratch, known[key], _WHOLE if all_lines else _CONTEXT)
    return [known[key] for key in wanted]
