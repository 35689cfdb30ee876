"""Untracked files that are no part of the work, such as those that a check leaves behind."""

import json
import math
import os

from gitflow_state.git import worktrees
from gitflow_state.git.patterns import any_match
from gitflow_state.git.repo import Repo
from gitflow_state.state import local

_CLOCK_TICK = 0.01  # by which a file's time may lag


def _file(repo: Repo) -> str:
    return os.path.join(repo.git_dir, "workflow-byproducts")


def _fingerprint(repo: Repo, path: str) -> list[int]:
    about = os.lstat(os.path.join(repo.work_tree, path))
    return [about.st_size, about.st_mtime_ns]


def overlooked(repo: Repo) -> dict[str, list[int]]:
    """The files given to `overlook` that no one has touched since, with their fingerprints."""
    known = json.loads(local.read(_file(repo)) or "{}")
    present = (path for path in known if os.path.lexists(os.path.join(repo.work_tree, path)))
    return {path: known[path] for path in present if known[path] == _fingerprint(repo, path)}


def note(repo: Repo, paths: list[str], began: float = math.inf) -> list[str]:
    """After checks that began on a clean tree, remember what they left. Returns the tracked files that they changed.

    Outside `paths`, where a later Task may work, that is what was written since the time `began`.
    """
    changed, untracked = worktrees.status(repo)
    since = (began - _CLOCK_TICK) * 1e9
    overlook(repo, [path for path in untracked if any_match(paths, path) or _fingerprint(repo, path)[1] >= since])
    return changed


def overlook(repo: Repo, untracked: list[str]) -> None:
    """These files are no part of the work, for as long as no one touches them."""
    if untracked:
        kept = overlooked(repo) | {path: _fingerprint(repo, path) for path in untracked}
        local.write(_file(repo), json.dumps(kept).encode())
