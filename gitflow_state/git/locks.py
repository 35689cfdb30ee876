"""The lock files that a killed Git leaves behind. They block every later writer, and `git gc`."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

from gitflow_state.git.repo import Repo

# Git holds a ref's lock for milliseconds, and itself waits a tenth of a second for one.
STALE_SECONDS = 3


def present(repo: Repo) -> list[Path]:
    """The locks on refs, on the configuration and on each worktree's index."""
    names = ("HEAD", "ORIG_HEAD", "AUTO_MERGE", "index", "reftable/*")
    patterns = ("refs/**/*", "packed-refs", "config", *names, *(f"worktrees/*/{name}" for name in names))
    return sorted(path for pattern in patterns for path in Path(repo.common_dir).glob(f"{pattern}.lock"))


def of_new_worktrees(repo: Repo) -> list[Path]:
    """`git worktree add` holds one until it has finished."""
    return [path for path in Path(repo.common_dir).glob("worktrees/*/locked") if path.read_bytes() == b"initializing\n"]


def _identities(paths: list[Path]) -> dict[Path, tuple[int, float]]:
    found = {}
    for path in paths:
        with suppress(FileNotFoundError, NotADirectoryError):
            about = path.stat()
            found[path] = (about.st_ino, about.st_mtime)
    return found


def stale(paths: list[Path]) -> list[Path]:
    """Those that no one has touched for `STALE_SECONDS`. A younger one is watched until it is that old."""
    found = _identities(paths)
    patience = time.monotonic() + STALE_SECONDS  # a file's time may lie in the future
    while time.monotonic() < patience and any(time.time() - made < STALE_SECONDS for _, made in found.values()):
        time.sleep(0.02)
        found = {path: identity for path, identity in _identities(list(found)).items() if identity == found[path]}
    return list(found)
