"""Looks for faults in the hooks and the store, and repairs what it can. It discards no record."""

import json
import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator

from gitflow_state.actions import hosts, setup
from gitflow_state.actions.context import Context
from gitflow_state.audit import note_judge
from gitflow_state.audit.auditor import Auditor
from gitflow_state.errors import WorkflowError
from gitflow_state.git import locks
from gitflow_state.git.repo import Repo
from gitflow_state.guard import wiring
from gitflow_state.model.notes import notes_of
from gitflow_state.sharing import recovery
from gitflow_state.state import layout, local
from gitflow_state.state.reader import State
from gitflow_state.store import derived, notes, upgrade
from gitflow_state.store.lock import locked, swap
from gitflow_state.store.objects import Edits, ObjectBatch
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import DATA, Json, counted, listed
from gitflow_state.workspace import hook_probe, hooks

_REPAIR = "run `git workflow doctor --repair`"
_INDEX_LOCK = "index.lock"  # never removed: a commit holds it for as long as its editor is open


def _fault(code: str, message: str, hint: str = _REPAIR, lines: list[str] | None = None) -> Json:
    return {"code": code, "message": message, "hint": hint, "lines": lines or []}


def doctor(ctx: Context, repair: bool = False) -> Json:
    """One repair may uncover the next fault, as a restored state may lack notes. Each is tried once."""
    setup.require_recent_git(ctx.repo)
    faults, tried = list(_faults(ctx)), dict[str, str]()
    if not faults:
        State(ctx.repo)  # says so if there is none
    while repair and (due := [f for f in faults if f["code"] in _REPAIRS and f["code"] not in tried]):
        tried |= {fault["code"]: fault["message"] for fault in due}
        for mend in dict.fromkeys(_REPAIRS[fault["code"]][0] for fault in due):
            mend(ctx)
        faults = list(_faults(ctx))
    left = {fault["code"] for fault in faults}
    repaired = [f"{message}; {_REPAIRS[code][1]}" for code, message in tried.items() if code not in left]
    return {"ok": not faults, "faults": faults, "repaired": repaired + ctx.warnings}


def _faults(ctx: Context) -> Iterator[Json]:
    repo = ctx.repo
    repo.reread()
    yield from _lock_faults(repo)
    if lost := recovery.lost_states(repo):
        if repo.objects.id(layout.STATE_REF):
            yield _fault("state_rewound", f"{layout.STATE_REF} was rewound, and lacks {listed(c[:12] for c in lost)}")
        else:
            yield _fault("state_deleted", f"{layout.STATE_REF} was deleted, at {lost[0][:12]}")
        return
    if not repo.objects.id(layout.STATE_REF):  # a killed `init` or first `sync` may have left only a lock
        return
    state = State(repo)
    if repo.top and not hooks.outdated(repo) and not repo.hooks_muted:
        hook_probe.probe(repo, list(wiring.HOOKS))
    if repo.top and (off := wiring.unwired(repo)):
        hint = "turn it on" if wiring.is_managed(repo) else _REPAIR
        yield _fault("guard_off", wiring.guard_off(off), hint, wiring.remedy(repo, off))
    elif repo.top and (hooks.outdated(repo) or not local.clone_id(repo)):
        yield _fault("hooks_outdated", "the hooks call another installation of git workflow")
    yield from hosts.faults(repo)
    if removed := recovery.removed_records(state):
        yield _fault("record_missing", f"the state has lost {listed(map(os.path.basename, removed))}")
        return
    snapshot, ids = Snapshot(state), state.ids()
    if invalid := [problem for record_id in ids if (problem := _invalid(snapshot, record_id))]:
        last = repo.objects.id(layout.BACKUP_REF)
        hint = f"`git reflog {layout.STATE_REF}` lists earlier states; do not delete the ref"
        if last not in (None, state.commit):
            hint = f"another program changed the state; to undo that, `git update-ref {layout.STATE_REF} {last}`"
        yield _fault("record_invalid", f"{counted(len(invalid), 'record')} cannot be read", hint, invalid[:20])
        return
    try:
        state.require_pinned_version()
    except WorkflowError as error:
        if error.code != "store_damaged":  # then the agenda is wrong, which comes next
            yield _fault(error.code, error.message, error.hint)
            return
    if state.format < layout.FORMAT:
        hint = f"upgrade your CI jobs and servers, then {_REPAIR}"
        yield _fault("format_outdated", f"the state has format {state.format}", hint)
        return
    if wrong := _agenda_edits(ObjectBatch(repo), snapshot, ids):
        yield _fault("agenda_wrong", f"the agenda differs from the records in {listed(wrong, 3)}")
    if missing := _missing_notes(snapshot, ids):
        yield _fault("notes_missing", f"notes are missing or out of date on {counted(len(missing), 'commit')}")


def _lock_faults(repo: Repo) -> Iterator[Json]:
    lasting = locks.lasting(locks.present(repo))
    stale = locks.abandoned(repo, lasting)
    if held := [str(path) for path in lasting if path not in stale and path.name != _INDEX_LOCK]:
        hint = "let that Git finish, then run `git workflow doctor` again"
        yield _fault("lock_held", f"a Git that is still running may hold {listed(held)}", hint)
    if refs := [os.path.relpath(path, repo.common_dir) for path in stale if path.name != _INDEX_LOCK]:
        yield _fault("stale_lock", f"a Git that was killed left {listed(refs)}")
    if indexes := [str(path) for path in lasting if path.name == _INDEX_LOCK]:
        yield _fault("index_locked", f"Git holds or left {listed(indexes)}", "if no Git is running there, delete it")
    if unfinished := [str(path.parent) for path in locks.lasting(locks.of_new_worktrees(repo))]:
        hint = "if no Git is running, delete that folder and the worktree's own"
        yield _fault("worktree_unfinished", f"`git worktree add` has not finished {listed(unfinished)}", hint)


def _unlock(ctx: Context) -> None:
    with locked(ctx.repo):
        lasting = locks.lasting([path for path in locks.present(ctx.repo) if path.name != _INDEX_LOCK])
        for path in locks.abandoned(ctx.repo, lasting):
            path.unlink(missing_ok=True)


@cache
def _validator(kind: str) -> Draft202012Validator:
    return Draft202012Validator(json.loads(Path(DATA, "schemas", f"{kind.replace('_', '-')}.schema.json").read_bytes()))


def _invalid(snapshot: Snapshot, record_id: str) -> str | None:
    try:
        kind = snapshot.record(record_id).dump()["kind"]
    except WorkflowError as error:
        if error.code == "unsupported_schema":
            raise
        return error.message
    problems = _validator(kind).iter_errors(snapshot.state.stored(record_id))
    return next((f"{record_id}: {problem.json_path}: {problem.message}" for problem in problems), None)


def _files(state: State, tree: str, *directories: str) -> dict[str, str]:
    rows = state.repo.git("ls-tree", "-r", "-z", "--full-tree", tree, *directories).split("\0")[:-1]
    return {path: about.rpartition(" ")[2] for about, path in (row.split("\t", 1) for row in rows)}


def _agenda_edits(batch: ObjectBatch, snapshot: Snapshot, ids: list[str]) -> Edits:
    stored = _files(snapshot.state, snapshot.state.tree, "agenda", "links")
    right = {path: batch.blob(data) for path, data in derived.recomputed(snapshot, ids).items() if data is not None}
    return {
        path: right.get(path) for path in sorted(stored.keys() | right.keys()) if stored.get(path) != right.get(path)
    }


def _missing_notes(snapshot: Snapshot, ids: list[str]) -> dict[str, bytes]:
    """The notes that are absent, or tell an earlier part of their record's story."""
    state, objects = snapshot.state, snapshot.state.repo.objects
    root = objects.id(layout.NOTES_REF)
    noted = {path.replace("/", ""): blob for path, blob in _files(state, root).items()} if root else {}
    missing, judge = {}, note_judge.NoteJudge(Auditor(snapshot))
    for record_id in ids:
        for commit, lines in notes_of(snapshot.record(record_id)).items():
            right = notes.text(lines, str(objects.id(f"{state.tree}:{layout.record_path(record_id)}")))
            found = objects.read(noted[commit]) if commit in noted else None
            if not found:
                missing[commit] = right
            elif record_id.encode() in found and {*right.splitlines()[:-1]} - {*found.splitlines()}:
                if judge.standing(commit, found) != note_judge.CURRENT:  # it may only be worded otherwise
                    missing[commit] = right
    return missing


def rebuild(ctx: Context) -> None:
    """Derive the agenda and the missing notes from the records again."""
    repo = ctx.repo
    with locked(repo):
        state, batch = ctx.state(), ObjectBatch(repo)
        snapshot, ids = Snapshot(state), state.ids()
        missing = _missing_notes(snapshot, ids)
        vouchers = sorted({*notes.vouchers(missing.values())} - notes.given_vouchers(state))
        recovery.amend(ctx, state, batch, _agenda_edits(batch, snapshot, ids), vouchers)
        if missing:
            noted = notes.prepare(batch, missing, ctx.actor)
            batch.write()
            swap(repo, layout.NOTES_REF, *noted, "doctor --repair")


_REPAIRS: dict[str, tuple[Callable[[Context], object], str]] = {
    "stale_lock": (_unlock, "removed"),
    "state_deleted": (recovery.restore_state, "restored from the reflog"),
    "state_rewound": (recovery.restore_state, "restored from the reflog, keeping all that was written since"),
    "record_missing": (recovery.restore_records, "restored from the state's history"),
    "guard_off": (setup.equip, "installed the hooks again, beside those that were there"),
    "hooks_outdated": (setup.equip, "they now call this one"),
    "agent_outdated": (hosts.repair, "installed again"),
    "format_outdated": (
        upgrade.raise_format,
        f"raised it to {layout.FORMAT}. After your next sync, every clone, CI job and server needs this version",
    ),
    "agenda_wrong": (rebuild, "derived it from them again"),
    "notes_missing": (rebuild, "wrote them from the records"),
}
