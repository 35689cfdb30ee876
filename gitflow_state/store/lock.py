"""The one lock that writers wait for, and the compare-and-swap that they make under it."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitflow_state.errors import Broken, Conflict
from gitflow_state.git import locks
from gitflow_state.git.repo import Repo
from gitflow_state.state import local
from gitflow_state.state.layout import BACKUP_REF, NOTES_REF, STATE_REF
from gitflow_state.store.objects import DURABLE

_ATTEMPTS = 5


@contextmanager
def locked(repo: Repo) -> Iterator[None]:
    """Hold the writers' lock, which the system releases when this process dies.

    Never hold it while a check or an agent runs.
    """
    try:
        os.makedirs(local.path(repo), exist_ok=True)
        descriptor = os.open(local.path(repo, "lock"), os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        if error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM):
            raise
        raise Broken(
            "git_dir_read_only",
            f"cannot write to {repo.common_dir}: {error.strerror}",
            hint=(
                "run the command where the Git directory is writable, such as outside the agent's"
                " sandbox"
            ),
        ) from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def claim(repo: Repo, name: str, *, wait: bool = False) -> Iterator[bool]:
    """Mark slow work as under way, for as long as this process lives.

    Yields False if a live one already has.
    """
    os.makedirs(local.path(repo, "claims"), exist_ok=True)
    with open(local.path(repo, "claims", name), "ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            free = True
        except BlockingIOError:
            free = False
        yield free


def swap(
    repo: Repo,
    ref: str,
    new: str,
    old: str | None,
    why: str,
    noted: tuple[str, str | None] | None = None,
) -> None:
    """Move one of the tool's own refs from `old`, or fail.

    Hold the lock. The reflog keeps each value.

    `noted` is the new and the old value of the notes, which then move in the same call to Git.
    """
    moves = {ref: (new, old)}
    if noted:
        moves[NOTES_REF] = noted
    updates = {
        name: f"{after} {before or '0' * len(after)}" for name, (after, before) in moves.items()
    }
    # Git moves the refs in this order, so neither notes nor backup tell of a state that was not
    # published.
    if ref == STATE_REF:
        updates[BACKUP_REF] = new
    commands = "".join(f"update {name} {ids}\n" for name, ids in updates.items())
    request = os.fsencode(f"start\n{commands}commit\n")
    mark = Path(local.path(repo, "swapping"))
    was_killed = mark.exists()
    mark.touch()
    try:
        for _ in range(_ATTEMPTS):
            result = repo.run(
                *DURABLE, "update-ref", "--create-reflog", "-m", why, "--stdin", data=request
            )
            if result.ok or repo.objects.id(ref) == new:
                return
            if moved := [
                name for name, (_, before) in moves.items() if repo.objects.id(name) != before
            ]:
                raise Conflict(
                    "state_moved",
                    f"something else moved {moved[0]}; nothing was written",
                    hint="run the command again",
                )
            was_killed |= result.status < 0
            if not _clear_locks(repo, list(updates), was_killed):
                break
    finally:
        mark.unlink(missing_ok=True)
    raise Broken(
        "ref_not_written",
        f"cannot update {ref}: {result.complaint}",
        hint=(
            "check that the disk has room, and try again; `git workflow doctor --repair` clears"
            " stale locks"
        ),
    )


def _clear_locks(repo: Repo, refs: list[str], was_killed: bool) -> bool:
    """Remove the locks that a killed Git left on these refs. Return False if one must stay.

    No other writer of ours is alive, so a lock that no running Git may hold is a killed one's.
    Reftable has one lock for all refs, which may be a slow Git's unless ours was killed.
    """
    shared = Path(repo.common_dir, "reftable/tables.list.lock")
    lasting = locks.lasting([*(Path(repo.common_dir, f"{ref}.lock") for ref in refs), shared])
    if locks.abandoned(repo, lasting) != lasting or (shared in lasting and not was_killed):
        return False
    for path in lasting:
        path.unlink(missing_ok=True)
    return True
