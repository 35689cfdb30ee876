"""Looks for faults in the hooks and the store, and repairs what it can. It discards no record."""

import os
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from gitflow_state.actions import redact, setup
from gitflow_state.actions.context import Context
from gitflow_state.audit import store_checks
from gitflow_state.errors import WorkflowError
from gitflow_state.git import locks
from gitflow_state.git.repo import Repo
from gitflow_state.guard import wiring
from gitflow_state.hosts import installation, user_hooks
from gitflow_state.hosts.host_files import Files
from gitflow_state.hosts.known import SETUPS
from gitflow_state.sharing import recovery
from gitflow_state.state import detours, layout, local, redacted
from gitflow_state.state.reader import State
from gitflow_state.store import upgrade
from gitflow_state.store.lock import locked
from gitflow_state.store.objects import ObjectBatch
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json, counted, listed
from gitflow_state.workspace import hook_probe, hooks

_REPAIR = "run `git workflow doctor --repair`"
_INDEX_LOCK = "index.lock"  # never removed: a commit holds it for as long as its editor is open


@dataclass
class _Fault:
    code: str
    message: str
    hint: str = _REPAIR
    lines: list[str] = field(default_factory=list)


def doctor(ctx: Context, repair: bool = False) -> Json:
    """Find the faults, and with `repair` try each one's repair once.

    One repair may uncover the next fault, as a restored state may lack notes.
    """
    setup.require_recent_git(ctx.repo)
    faults = list(_faults(ctx.repo))
    if not faults:
        State(ctx.repo)  # says so if there is none
    tried: dict[str, str] = {}
    while repair and (
        due := [fault for fault in faults if fault.code in _REPAIRS and fault.code not in tried]
    ):
        tried |= {fault.code: fault.message for fault in due}
        for mend in dict.fromkeys(_REPAIRS[fault.code].mend for fault in due):
            mend(ctx)
        faults = list(_faults(ctx.repo))
    left = {fault.code for fault in faults}
    repaired = [
        f"{message}; {_REPAIRS[code].done}" for code, message in tried.items() if code not in left
    ]
    return {
        "ok": not faults,
        "faults": [asdict(fault) for fault in faults],
        "repaired": repaired + ctx.warnings,
    }


def _faults(repo: Repo) -> Iterator[_Fault]:
    repo.reread()
    yield from _lock_faults(repo)
    has_state = repo.objects.id(layout.STATE_REF)
    if has_state and not redacted.is_scrubbed(State(repo)):
        yield _Fault("redaction_unfinished", "the notes or the reflogs hold what was redacted")
        return
    if lost := recovery.lost_states(repo):
        if has_state:
            lacking = listed(commit[:12] for commit in lost)
            yield _Fault("state_rewound", f"{layout.STATE_REF} was rewound, and lacks {lacking}")
        else:
            yield _Fault("state_deleted", f"{layout.STATE_REF} was deleted, at {lost[0][:12]}")
        return
    if not has_state:  # a killed `init` or first `sync` may have left only a lock
        return
    state = State(repo)
    if repo.top:
        if detours.is_open(repo) and not detours.is_attended(repo):
            message = "checks were interrupted here, and the work tree is not back on its branch"
            yield _Fault("checks_interrupted", message, "run `git workflow refresh`")
        yield from _hook_faults(repo)
        yield from _host_faults(repo)
    snapshot, ids = Snapshot(state), state.ids()
    if fault := _record_fault(snapshot, ids) or _version_fault(state):
        yield fault
        return
    if wrong := store_checks.agenda_edits(ObjectBatch(repo), snapshot, ids):
        yield _Fault("agenda_wrong", f"the agenda differs from the records in {listed(wrong, 3)}")
    if missing := store_checks.missing_notes(snapshot, ids):
        yield _Fault(
            "notes_missing",
            f"notes are missing or out of date on {counted(len(missing), 'commit')}",
        )


def _lock_faults(repo: Repo) -> Iterator[_Fault]:
    lasting = locks.lasting(locks.present(repo))
    stale = locks.abandoned(repo, lasting)
    if held := [str(path) for path in lasting if path not in stale and path.name != _INDEX_LOCK]:
        hint = "let that Git finish, then run `git workflow doctor` again"
        yield _Fault("lock_held", f"a Git that is still running may hold {listed(held)}", hint)
    if refs := [
        os.path.relpath(path, repo.common_dir) for path in stale if path.name != _INDEX_LOCK
    ]:
        yield _Fault("stale_lock", f"a Git that was killed left {listed(refs)}")
    if indexes := [str(path) for path in lasting if path.name == _INDEX_LOCK]:
        yield _Fault(
            "index_locked",
            f"Git holds or left {listed(indexes)}",
            "if no Git is running there, delete it",
        )
    if unfinished := [str(path.parent) for path in locks.lasting(locks.of_new_worktrees(repo))]:
        hint = "if no Git is running, delete that folder and the worktree's own"
        yield _Fault(
            "worktree_unfinished", f"`git worktree add` has not finished {listed(unfinished)}", hint
        )


def _hook_faults(repo: Repo) -> Iterator[_Fault]:
    is_outdated = hooks.outdated(repo)
    if not is_outdated and not repo.hooks_muted:
        hook_probe.probe(repo, list(wiring.HOOKS))
    if off := wiring.unwired(repo):
        hint = "turn it on" if wiring.is_managed(repo) else _REPAIR
        yield _Fault("guard_off", wiring.guard_off(off), hint, wiring.remedy(repo, off))
    elif is_outdated or not local.clone_id(repo):
        yield _Fault("hooks_outdated", "the hooks call another installation of git workflow")


def _host_faults(repo: Repo) -> Iterator[_Fault]:
    """Yield a fault for each set-up in this worktree that is not what this version writes."""
    receipts, files = installation.receipts(repo), Files(repo)
    for host in SETUPS.values():
        lines, shared = installation.outdated(files, host, receipts.get(host.name))
        if lines:
            arguments = f"{host.name} --shared" if shared else host.name
            message = f"the skill or the hooks for {host.title} are outdated or missing"
            hint = f"run `git workflow agent install {arguments}`, then open a new chat"
            yield _Fault("agent_outdated", message, hint, lines)
    if user_hooks.are_left_behind(repo):
        message = "this clone has moved, and your own hooks in Gemini CLI serve its old place"
        yield _Fault(
            "user_hooks_outdated", message, "run `git workflow agent install gemini --user`"
        )


def _record_fault(snapshot: Snapshot, ids: list[str]) -> _Fault | None:
    state = snapshot.state
    if removed := recovery.removed_records(state):
        return _Fault(
            "record_missing", f"the state has lost {listed(map(os.path.basename, removed))}"
        )
    invalid = [
        problem for record_id in ids if (problem := store_checks.unreadable(snapshot, record_id))
    ]
    if not invalid:
        return None
    last = state.repo.objects.id(layout.BACKUP_REF)
    if last in (None, state.commit):
        hint = f"`git reflog {layout.STATE_REF}` lists earlier states; do not delete the ref"
    else:
        hint = (
            f"another program changed the state; to undo that, `git update-ref {layout.STATE_REF}"
            f" {last}`"
        )
    return _Fault(
        "record_invalid", f"{counted(len(invalid), 'record')} cannot be read", hint, invalid[:20]
    )


def _version_fault(state: State) -> _Fault | None:
    try:
        state.require_pinned_version()
    except WorkflowError as error:
        if error.code != "store_damaged":  # then the agenda is wrong, which comes next
            return _Fault(error.code, error.message, error.hint)
    if state.format < layout.FORMAT:
        hint = f"upgrade your CI jobs and servers, then {_REPAIR}"
        return _Fault("format_outdated", f"the state has format {state.format}", hint)
    return None


def _unlock(ctx: Context) -> None:
    with locked(ctx.repo):
        lasting = locks.lasting(
            [path for path in locks.present(ctx.repo) if path.name != _INDEX_LOCK]
        )
        for path in locks.abandoned(ctx.repo, lasting):
            path.unlink(missing_ok=True)


def _reinstall_hosts(ctx: Context) -> None:
    """Write this clone's untracked set-ups again. Shared files are the team's to change."""
    installation.equip_worktree(ctx.repo, ctx.repo.work_tree)


def _rebuild(ctx: Context) -> None:
    recovery.rebuild(ctx.repo, ctx.actor)


def _restore_state(ctx: Context) -> None:
    recovery.restore_state(ctx.repo, ctx.actor)


def _restore_records(ctx: Context) -> None:
    recovery.restore_records(ctx.repo, ctx.actor)


def _raise_format(ctx: Context) -> None:
    upgrade.raise_format(ctx.repo, ctx.actor)


class _Repair(NamedTuple):
    mend: Callable[[Context], None]
    done: str


_REPAIRS = {
    "stale_lock": _Repair(_unlock, "removed"),
    "redaction_unfinished": _Repair(redact.scrub, "removed it there too"),
    "state_deleted": _Repair(_restore_state, "restored from the reflog"),
    "state_rewound": _Repair(
        _restore_state, "restored from the reflog, keeping all that was written since"
    ),
    "record_missing": _Repair(_restore_records, "restored from the state's history"),
    "guard_off": _Repair(setup.equip, "installed the hooks again, beside those that were there"),
    "hooks_outdated": _Repair(setup.equip, "they now call this one"),
    "agent_outdated": _Repair(_reinstall_hosts, "installed again"),
    "format_outdated": _Repair(
        _raise_format,
        f"raised it to {layout.FORMAT}. After your next sync, every clone, CI job and server needs"
        " this version",
    ),
    "agenda_wrong": _Repair(_rebuild, "derived it from them again"),
    "notes_missing": _Repair(_rebuild, "wrote them from the records"),
}
