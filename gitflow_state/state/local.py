"""What belongs to this clone alone and is never synced: its name, and Plans authorized here."""

from __future__ import annotations

import os
import time

from gitflow_state.git.repo import Repo


def path(repo: Repo, *names: str) -> str:
    return os.path.join(repo.common_dir, "workflow", *names)


def write(file: str, data: bytes, mode: int = 0o666) -> None:
    """Replace a file whole or not at all."""
    os.makedirs(os.path.dirname(file), exist_ok=True)
    draft = f"{file}.{os.getpid()}.tmp"
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as stream:
        stream.write(data)
    os.replace(draft, file)


def read(file: str) -> str:
    """A file's text, empty if there is none."""
    try:
        with open(file, "rb") as stream:
            return os.fsdecode(stream.read())
    except (FileNotFoundError, NotADirectoryError):
        return ""


def _place(repo: Repo) -> tuple[str, str]:
    """Return the inode of this clone's id file, and its folder.

    A moved clone keeps the first, one that is restored in place the second, and a copy neither.
    """
    return str(os.stat(path(repo, "clone")).st_ino), repo.common_dir


def clone_id(repo: Repo) -> str:
    """Return this clone's id, or nothing. A copy of the repository has another."""
    name = read(path(repo, "clone"))
    inode, _, folder = read(path(repo, "place")).partition(" ")
    if not name or not inode:
        return name
    here = _place(repo)
    if inode == here[0] or folder == here[1]:
        return name
    return f"{name}-{here[0]}"


def is_home(repo: Repo, home: str | None) -> bool:
    """Is a record with this `home` ours? One that names no clone is everyone's."""
    return home in (None, clone_id(repo))


def name_clone(repo: Repo) -> str:
    """This clone's id, made if it has none. Hold the lock."""
    stored = read(path(repo, "clone"))
    if not stored:
        write(path(repo, "clone"), os.urandom(8).hex().encode())
    place = " ".join(_place(repo))
    if read(path(repo, "place")) != place and (not stored or clone_id(repo) == stored):
        write(path(repo, "place"), os.fsencode(place))
    return clone_id(repo)


def is_shared(repo: Repo) -> bool:
    """Has this clone ever taken state from another, or given it its own?"""
    return os.path.exists(path(repo, "shared"))


def mark_shared(repo: Repo) -> None:
    if not is_shared(repo):
        write(path(repo, "shared"), b"yes\n")


def mark_synced(repo: Repo) -> None:
    write(path(repo, "synced"), b"%d" % time.time())


def last_synced(repo: Repo) -> float | None:
    """When this clone last had all that a remote had."""
    return float(read(path(repo, "synced")) or 0) or None


def is_trusted(repo: Repo, definition_hash: str) -> bool:
    """May this clone run the commands of the Plan with this hash?"""
    return os.path.exists(path(repo, "authorized", definition_hash))


def trust(repo: Repo, definition_hash: str) -> None:
    write(path(repo, "authorized", definition_hash), b"")


def note_written(repo: Repo, definition_hash: str) -> None:
    write(path(repo, "written", definition_hash), b"")


def has_written(repo: Repo, definition_hash: str) -> bool:
    """Were the commands of the Plan with this hash written in this clone?"""
    return os.path.exists(path(repo, "written", definition_hash))


def is_guest(repo: Repo) -> bool:
    """Has this clone only ever fetched the state? It may then do others' Tasks, without checks."""
    return os.path.exists(path(repo, "guest"))


def set_guest(repo: Repo, is_so: bool) -> None:
    if is_so:
        write(path(repo, "guest"), b"")
    elif is_guest(repo):
        os.unlink(path(repo, "guest"))


def distrust(repo: Repo, definition_hash: str) -> None:
    if is_trusted(repo, definition_hash):
        os.unlink(path(repo, "authorized", definition_hash))


def pin(repo: Repo, approvers: list[str]) -> None:
    """Remember approvers that someone named in this clone.

    A Plan that one of them signed may run here.
    """
    write(path(repo, "approvers"), "\n".join(approvers).encode())


def pinned(repo: Repo) -> list[str]:
    return read(path(repo, "approvers")).splitlines()


def configured_runner(repo: Repo, worker: str) -> str | None:
    """Return a worker's runner. It comes from Git's configuration, and never from synced state."""
    for name in (worker, "default"):
        if runner := (repo.config(f"workflow.runner.{name}") or "").strip():
            return runner
    return None
