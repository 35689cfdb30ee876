"""Checks the store against itself: records against their schemas, and all that is derived against
them.
"""

import json
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator

from gitflow_state.audit.auditor import Auditor
from gitflow_state.audit.note_judge import CURRENT, NoteJudge
from gitflow_state.errors import WorkflowError
from gitflow_state.state import layout
from gitflow_state.state.reader import State
from gitflow_state.store import derived, notes
from gitflow_state.store.objects import Edits, ObjectBatch
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import DATA


@cache
def _validator(kind: str) -> Draft202012Validator:
    return Draft202012Validator(
        json.loads(Path(DATA, "schemas", f"{kind.replace('_', '-')}.schema.json").read_bytes())
    )


def unreadable(snapshot: Snapshot, record_id: str) -> str | None:
    """Say why a record cannot be read, by its model or by its published schema."""
    try:
        kind = snapshot.record(record_id).dump()["kind"]
    except WorkflowError as error:
        if error.code == "unsupported_schema":
            raise
        return error.message
    problems = _validator(kind).iter_errors(snapshot.state.stored(record_id))
    return next(
        (f"{record_id}: {problem.json_path}: {problem.message}" for problem in problems), None
    )


def _files(state: State, tree: str, *directories: str) -> dict[str, str]:
    rows = state.repo.git("ls-tree", "-r", "-z", "--full-tree", tree, *directories).split("\0")[:-1]
    return {path: about.rpartition(" ")[2] for about, path in (row.split("\t", 1) for row in rows)}


def agenda_edits(batch: ObjectBatch, snapshot: Snapshot, ids: list[str]) -> Edits:
    """Return the edits that would make the agenda and the links what the records give."""
    stored = _files(snapshot.state, snapshot.state.tree, "agenda", "links")
    right = {
        path: batch.blob(data)
        for path, data in derived.recomputed(snapshot, ids).items()
        if data is not None
    }
    return {
        path: right.get(path)
        for path in sorted(stored.keys() | right.keys())
        if stored.get(path) != right.get(path)
    }


def missing_notes(snapshot: Snapshot, ids: list[str]) -> dict[str, bytes]:
    """Return the right notes in place of those that are absent, or tell an earlier part of the
    story.
    """
    state, objects = snapshot.state, snapshot.state.repo.objects
    noted = {}
    if root := objects.id(layout.NOTES_REF):
        noted = {path.replace("/", ""): blob for path, blob in _files(state, root).items()}
    missing, judge = {}, NoteJudge(Auditor(snapshot))
    for record_id in ids:
        for commit, lines in notes.notes_of(snapshot.record(record_id)).items():
            right = notes.text(
                lines, str(objects.id(f"{state.tree}:{layout.record_path(record_id)}"))
            )
            found = objects.read(noted[commit]) if commit in noted else None
            if not found:
                missing[commit] = right
                continue
            lacks_lines = set(right.splitlines()[:-1]) - set(found.splitlines())
            # It may only be worded otherwise.
            if (
                lacks_lines
                and record_id.encode() in found
                and judge.standing(commit, found) != CURRENT
            ):
                missing[commit] = right
    return missing
