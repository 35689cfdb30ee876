"""The lock files that a killed Git leaves behind. They block every later writer, and `git gc`."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo

# Git holds a ref's lock for milliseconds, and itself waits a tenth of a second for one.
STALE_SECONDS = 3
# These may run for long, and lock no ref themselves.
_BYSTANDERS = {"blame", "cat-file", "diff", "fsmonitor--daemon", "log", "show", "workflow"}


def present(repo: Repo) -> list[Path]:
    """The locks on refs, on the configuration and on each worktree's index."""
    names = ("HEAD", "ORIG_HEAD", "AUTO_MERGE", "index", "reftable/*")
    patterns = (
        "refs/**/*",
        "packed-refs",
        "config",
        *names,
        *(f"worktrees/*/{name}" for name in names),
    )
    found = (path for pattern in patterns for path in Path(repo.common_dir).glob(f"{pattern}.lock"))
    # Claude Code's sandbox mounts /dev/null on config.lock
    return sorted(path for path in found if not path.is_char_device())


def of_new_worktrees(repo: Repo) -> list[Path]:
    """`git worktree add` holds one until it has finished."""
    return [
        path
        for path in Path(repo.common_dir).glob("worktrees/*/locked")
        if path.read_bytes() == b"initializing\n"
    ]


def _identities(paths: list[Path]) -> dict[Path, tuple[int, float]]:
    found = {}
    for path in paths:
        with suppress(FileNotFoundError, NotADirectoryError):
            about = path.stat()
            found[path] = (about.st_ino, about.st_mtime)
    return found


def lasting(paths: list[Path]) -> list[Path]:
    """Those that no one has touched for `STALE_SECONDS`.

    A younger one is watched until it is that old.
    """
    found = _identities(paths)
    patience = time.monotonic() + STALE_SECONDS  # a file's time may lie in the future
    while time.monotonic() < patience and any(
        time.time() - made < STALE_SECONDS for _, made in found.values()
    ):
        time.sleep(0.02)
        found = {
            path: identity
            for path, identity in _identities(list(found)).items()
            if identity == found[path]
        }
    return list(found)


def abandoned(repo: Repo, paths: list[Path]) -> list[Path]:
    """Those that no running process can be holding.

    A lock does not name its holder, who need not keep it open. So any Git that works in this
    repository counts.
    """
    if not paths:
        return []
    import psutil

    places = [repo.common_dir, *(worktree.path for worktree in worktrees.listed(repo))]
    ours = {os.getpid(), *(child.pid for child in psutil.Process().children())}
    opened: set[str] = set()
    for process in psutil.process_iter(
        ["name", "cmdline", "cwd", "environ", "open_files", "status"]
    ):
        about = process.info
        if process.pid in ours or about["status"] == psutil.STATUS_ZOMBIE:
            continue
        opened.update(file.path for file in about["open_files"] or ())
        words = about["cmdline"] or []
        if about["name"] in ("git", "git-receive-pack") and _command(words) not in _BYSTANDERS:
            git_dir = (about["environ"] or {}).get("GIT_DIR", "")
            if about["cwd"] is None or _names_any(about["cwd"], [git_dir, *words[1:]], places):
                return []
    return [path for path in paths if str(path) not in opened]


def _command(words: list[str]) -> str | None:
    for before, word in pairwise(words):
        if not word.startswith("-") and before not in ("-C", "-c", "--git-dir", "--work-tree"):
            return word
    return None


def _names_any(directory: str, words: list[str], places: list[str]) -> bool:
    """Does a process run in one of `places`, or name a path there?"""
    paths = [
        os.path.realpath(os.path.join(directory, word.removeprefix("--git-dir="))) for word in words
    ]
    return any(Path(path).is_relative_to(place) for path in (directory, *paths) for place in places)
