"""Looks for faults in the hooks and the store, and repairs what can be derived again. It discards no record."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator

from gitflow_state.actions import hooks, setup
from gitflow_state.actions.context import Context
from gitflow_state.errors import WorkflowError
from gitflow_state.guard import layout, local, wiring
from gitflow_state.guard.state import State
from gitflow_state.model.notes import notes_of
from gitflow_state.store import agenda, notes
from gitflow_state.store.lock import locked, swap
from gitflow_state.store.objects import Batch, Edits
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import DATA, Json, counted, listed

_REPAIR = "run `git workflow doctor --repair`"


def _fault(code: str, message: str, hint: str = _REPAIR, lines: list[str] | None = None) -> Json:
    return {"code": code, "message": message, "hint": hint, "lines": lines or []}


def doctor(ctx: Context, repair: bool = False) -> Json:
    setup.require_recent_git(ctx.repo)
    faults = list(_faults(ctx))
    if not repair or not faults:
        return {"ok": not faults, "faults": faults, "repaired": []}
    if any(fault["code"] in ("guard_off", "hooks_outdated") for fault in faults):
        setup.equip(ctx)
    if all(fault["code"] != "record_invalid" for fault in faults):
        rebuild(ctx)
    left = list(_faults(ctx))
    repaired = [fault["message"] for fault in faults if all(fault["code"] != other["code"] for other in left)]
    return {"ok": not left, "faults": left, "repaired": repaired}


def _faults(ctx: Context) -> Iterator[Json]:
    repo, state = ctx.repo, ctx.state()
    if repo.top and (off := wiring.unwired(repo)):
        yield _fault("guard_off", wiring.guard_off(off), "turn it on", wiring.remedy(repo, off))
    elif repo.top and (hooks.outdated(repo) or not local.clone_id(repo)):
        yield _fault("hooks_outdated", "the hooks call another installation of git workflow")
    snapshot, ids = Snapshot(state), state.ids()
    if invalid := [problem for record_id in ids if (problem := _invalid(snapshot, record_id))]:
        hint = f"`git reflog {layout.STATE_REF}` lists earlier states; do not delete the ref"
        yield _fault("record_invalid", f"{counted(len(invalid), 'record')} cannot be read", hint, invalid[:20])
        return
    try:
        state.require_pinned_version()
    except WorkflowError as error:
        yield _fault(error.code, error.message, error.hint)
    if wrong := _agenda_edits(Batch(repo), snapshot, ids):
        yield _fault("agenda_wrong", f"the agenda differs from the records in {listed(wrong, 3)}")
    if missing := _missing_notes(snapshot, ids):
        yield _fault("notes_missing", f"notes are missing on {counted(len(missing), 'commit')}")


@cache
def _validator(kind: str) -> Draft202012Validator:
    return Draft202012Validator(json.loads(Path(DATA, "schemas", f"{kind.replace('_', '-')}.schema.json").read_bytes()))


def _invalid(snapshot: Snapshot, record_id: str) -> str | None:
    try:
        kind = snapshot.record(record_id).dump()["kind"]
    except WorkflowError as error:
        return error.message
    problems = _validator(kind).iter_errors(snapshot.state.record(record_id))
    return next((f"{record_id}: {problem.json_path}: {problem.message}" for problem in problems), None)


def _files(state: State, tree: str, *directories: str) -> dict[str, str]:
    rows = state.repo.git("ls-tree", "-r", "-z", "--full-tree", tree, *directories).split("\0")[:-1]
    return {path: about.rpartition(" ")[2] for about, path in (row.split("\t", 1) for row in rows)}


def _agenda_edits(batch: Batch, snapshot: Snapshot, ids: list[str]) -> Edits:
    stored = _files(snapshot.state, snapshot.state.tree, "agenda", "links")
    right = {path: batch.blob(data) for path, data in agenda.recomputed(snapshot, ids).items() if data is not None}
    return {
        path: right.get(path) for path in sorted(stored.keys() | right.keys()) if stored.get(path) != right.get(path)
    }


def _missing_notes(snapshot: Snapshot, ids: list[str]) -> dict[str, bytes]:
    state = snapshot.state
    root = state.repo.objects.id(layout.NOTES_REF)
    noted = {path.replace("/", "") for path in _files(state, root)} if root else set()
    return {
        commit: notes.text(lines, str(state.repo.objects.id(f"{state.tree}:{layout.record_path(record_id)}")))
        for record_id in ids
        for commit, lines in notes_of(snapshot.record(record_id)).items()
        if commit not in noted
    }


def rebuild(ctx: Context) -> None:
    """Derive the agenda and the missing notes from the records again."""
    repo = ctx.repo
    with locked(repo):
        state, batch = ctx.state(), Batch(repo)
        snapshot, ids = Snapshot(state), state.ids()
        if edits := _agenda_edits(batch, snapshot, ids):
            tree = batch.tree(state.tree, edits)
            assert tree
            commit = batch.commit(tree, [state.commit], ctx.actor, "doctor --repair\n")
            batch.write()
            swap(repo, layout.STATE_REF, commit, state.commit, "doctor --repair")
        if missing := _missing_notes(snapshot, ids):
            noted = notes.prepare(batch, missing, ctx.actor)
            batch.write()
            swap(repo, layout.NOTES_REF, *noted, "doctor --repair")
