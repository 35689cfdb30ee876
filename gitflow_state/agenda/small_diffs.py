"""Puts a diff into its gate, if it is small enough to read there."""

from __future__ import annotations

from contextlib import suppress

from gitflow_state.agenda import gate_diff
from gitflow_state.errors import Broken
from gitflow_state.git.changes import blob_of
from gitflow_state.state.reader import State
from gitflow_state.wording.diffs import diff_lines, whole_diff_line
from gitflow_state.wording.labels import indented

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer, ShownGate
    from gitflow_state.state.record_types import ExemptionJson, TaskJson

_MOST_CHANGED, _MOST_CHARACTERS = 60, 4000
_MOST_FILES, _MOST_BYTES = 20, 1 << 20  # of an exception, whose lines no one has counted


def with_diff(state: State, answer: Answer) -> Answer:
    """Return an acceptance or an exception with each diff in the place of the command for it."""
    gate = answer["requiredHumanGate"]
    if any(caution["kind"] == "secret" for caution in gate["cautions"]):
        return answer
    diffs = {}
    with suppress(Broken):  # this clone lacks the commits, as that command will say
        diffs = _diffs(state, gate)
    shows = [line for shown in gate["shows"] for line in diffs.get(shown, [shown])]
    return {**answer, "requiredHumanGate": {**gate, "shows": shows}}


def _diffs(state: State, gate: ShownGate) -> dict[str, list[str]]:
    """Return the lines that take the place of each line of a gate."""
    if gate["kind"] == "milestone_final_acceptance":
        return _of_members(state, gate)
    if gate["kind"] == "exception":
        lines = _of_exception(state, state.exception(gate["id"]))
    else:
        lines = _of_task(state, state.task(gate["id"]))
    return {} if lines is None else {whole_diff_line(gate["id"]): lines}


def _of_members(state: State, gate: ShownGate) -> dict[str, list[str]]:
    """Show the diffs of the Tasks that a Milestone accepts, if they are small together."""
    members = [state.task(name) for name in gate.get("tasks", {})]
    if sum(map(_changed_lines, members)) > _MOST_CHANGED:
        return {}
    found = {whole_diff_line(task["id"]): _of_task(state, task) for task in members}
    return {f"  {pointer}": indented(lines) for pointer, lines in found.items() if lines}


def _changed_lines(task: TaskJson) -> int:
    work = task["result"] or task["work"]
    assert work
    return sum(file["added"] + file["removed"] for file in work["stat"])


def _if_small(heading: str, patch: str) -> list[str] | None:
    lines = diff_lines(patch)
    changed = sum(line.startswith(("  +", "  -")) for line in lines)
    if changed > _MOST_CHANGED or sum(map(len, lines)) > _MOST_CHARACTERS:
        return None
    return [heading, *lines] if lines else []


def _of_task(state: State, task: TaskJson) -> list[str] | None:
    work, seen = task["result"] or task["work"], task["seen"]
    assert work
    if seen and (patch := gate_diff.since(state, seen, work)) is not None:
        heading = f"Since it was {seen['decision']}:"
        lines = _if_small(heading, patch) if patch else [f"{heading} no change"]
        if lines:
            return [*lines, whole_diff_line(task["id"])]
    if _changed_lines(task) > _MOST_CHANGED or work["files"] > len(work["stat"]):
        return None
    return _if_small("Diff:", gate_diff.diff(state, task["id"]))


def _of_exception(state: State, exception: ExemptionJson) -> list[str] | None:
    edits = exception["changes"]
    if len(edits) > _MOST_FILES or exception["lands"]:
        return None
    blobs = [blob_of(edit[side] or "") for edit in edits for side in ("old", "new")]
    if sum(state.repo.objects.size(blob) or 0 for blob in blobs if blob) > _MOST_BYTES:
        return None
    return _if_small("Diff:", gate_diff.diff(state, exception["id"]))
