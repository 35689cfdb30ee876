"""Finds and brings back what something other than the tool took out of the state."""

from collections.abc import Sequence
from pathlib import Path

from gitflow_state.audit import store_checks
from gitflow_state.git.repo import Repo
from gitflow_state.sharing import intake
from gitflow_state.state import layout
from gitflow_state.state.layout import BACKUP_REF, STATE_REF
from gitflow_state.state.reader import State
from gitflow_state.store import notes
from gitflow_state.store.lock import locked, swap
from gitflow_state.store.objects import Edits, ObjectBatch
from gitflow_state.store.reading import current_state
from gitflow_state.store.snapshot import Snapshot

_EVENT = "doctor --repair"


def lost_states(repo: Repo) -> list[str]:
    """The latest states that this clone wrote and the ref no longer contains, newest first.

    The state's own reflog will not do: it goes with the ref, and Git writes an entry before it
    moves the ref.
    """
    last = repo.objects.id(BACKUP_REF)
    if last is None:
        return []
    written = list(
        dict.fromkeys([last, *repo.git("rev-list", "--walk-reflogs", BACKUP_REF, "--").split()])
    )
    # read last, so that a write beside this is not taken for a rewind
    current = repo.objects.id(STATE_REF)
    if current is None:
        return [last]
    request = "".join(f"{name}\n" for name in (*written, f"^{current}")).encode()
    rows = [
        row.split()
        for row in repo.git("rev-list", "--parents", "--stdin", data=request).splitlines()
    ]
    tips = {row[0] for row in rows} - {parent for row in rows for parent in row[1:]}
    # A state with no history in common was replaced on purpose, as by `sync --join`.
    return [commit for commit in written if commit in tips and repo.merge_base(commit, current)]


def restore_state(repo: Repo, actor: str) -> None:
    """Bring the lost states back.

    What was written since is merged as another clone's work would be.
    """
    for commit in lost_states(repo):
        with locked(repo):
            repo.reread()
            current = repo.objects.id(STATE_REF)
            if current is None:
                # a crash may leave the file empty
                Path(repo.common_dir, STATE_REF).unlink(missing_ok=True)
            if current is None or repo.is_ancestor(current, commit):
                swap(repo, STATE_REF, commit, current, _EVENT)
                continue
        intake.take_state(repo, actor, commit, None, _EVENT)


def removed_records(state: State) -> Edits:
    """The last blob of each record that a commit deleted, by its path.

    No transition deletes one.
    """
    rows = state.repo.git("rev-list", state.commit) + "\n"
    deletions = state.repo.git(
        "diff-tree",
        "--stdin",
        "-r",
        "--no-commit-id",
        "--diff-filter=D",
        "--",
        ":/records",
        data=rows.encode(),
    )
    pairs = (row.split("\t") for row in reversed(deletions.splitlines()))
    return {path: about.split()[2] for about, path in pairs if state.read(path) is None}


def restore_records(repo: Repo, actor: str) -> None:
    with locked(repo):
        state = current_state(repo)
        _amend(state, actor, ObjectBatch(repo), removed_records(state))


def rebuild(repo: Repo, actor: str) -> None:
    """Derive the agenda and the missing notes from the records again."""
    with locked(repo):
        state, batch = current_state(repo), ObjectBatch(repo)
        snapshot, ids = Snapshot(state), state.ids()
        missing = store_checks.missing_notes(snapshot, ids)
        vouchers = sorted(set(notes.vouchers(missing.values())) - notes.given_vouchers(state))
        _amend(state, actor, batch, store_checks.agenda_edits(batch, snapshot, ids), vouchers)
        if missing:
            noted = notes.prepare(batch, missing, actor)
            batch.write()
            swap(repo, layout.NOTES_REF, *noted, _EVENT)


def _amend(
    state: State, actor: str, batch: ObjectBatch, edits: Edits, vouchers: Sequence[str] = ()
) -> None:
    """Publish `state` with these files changed, vouching for new notes. Hold the lock."""
    if edits or vouchers:
        tree = batch.tree(state.tree, edits)
        assert tree
        commit = batch.commit(tree, [state.commit], actor, "\n".join([_EVENT, "", *vouchers, ""]))
        batch.write()
        swap(state.repo, STATE_REF, commit, state.commit, _EVENT)
