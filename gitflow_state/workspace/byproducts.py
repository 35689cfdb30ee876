"""Untracked files that are no part of the work, such as those that a check leaves behind."""

import json
import math
import os

from gitflow_state.git import worktrees
from gitflow_state.git.patterns import any_match
from gitflow_state.git.repo import Repo
from gitflow_state.state import local

_FOR_GOOD: list[int] = []  # in place of a file's size and time
_CLOCK_TICK = 0.01  # by which a file's time may lag


def _file(repo: Repo) -> str:
    return os.path.join(repo.git_dir, "workflow-byproducts")


def _size_and_time(repo: Repo, path: str) -> list[int]:
    """Tell one content from another. Unlike a seal, it outlasts a `chmod` or a move and back."""
    about = os.lstat(os.path.join(repo.work_tree, path))
    return [about.st_size, about.st_mtime_ns]


def overlooked(repo: Repo) -> dict[str, list[int]]:
    """Return the files given to `overlook` and not written since, with their size and time."""
    known = json.loads(local.read(_file(repo)) or "{}")
    present = (path for path in known if os.path.lexists(os.path.join(repo.work_tree, path)))
    return {
        path: known[path]
        for path in present
        if known[path] in (_FOR_GOOD, _size_and_time(repo, path))
    }


def note(repo: Repo, paths: list[str], began: float = math.inf) -> list[str]:
    """After checks that began on a clean tree, remember what they left.

    Return the tracked files changed.

    Outside `paths`, where a later Task may work, that is what was written since the time `began`.
    """
    changed, untracked = worktrees.status(repo)
    overlook(
        repo,
        [
            path
            for path in untracked
            if any_match(paths, path) or _is_written_since(repo, path, began)
        ],
    )
    return changed


def _is_written_since(repo: Repo, path: str, moment: float) -> bool:
    return os.lstat(os.path.join(repo.work_tree, path)).st_mtime >= moment - _CLOCK_TICK


def overlook(repo: Repo, untracked: list[str]) -> None:
    """Count these files as no part of the work, for as long as no one touches them."""
    if untracked:
        kept = {path: _size_and_time(repo, path) for path in untracked} | overlooked(repo)
        local.write(_file(repo), json.dumps(kept).encode())


def overlook_checklists(repo: Repo, paths: list[str]) -> None:
    """Let these files be ticked off without having to be committed, if they are not tracked."""
    tracked = repo.objects.blobs(repo.head(), paths)
    if untracked := [path for path in paths if not tracked[path]]:
        kept = overlooked(repo) | dict.fromkeys(untracked, _FOR_GOOD)
        local.write(_file(repo), json.dumps(kept).encode())
