"""Shows whether a file, or a whole work tree, has been written to."""

import os

from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo
from gitflow_state.values import digest


def fingerprint(repo: Repo, path: str) -> str:
    """Name the state of a file in the work tree.

    Any write changes it, since no one can set a change time.
    """
    try:
        about = os.lstat(os.path.join(repo.work_tree, path))
    except (FileNotFoundError, NotADirectoryError):
        return "absent"
    return f"{about.st_mode} {about.st_size} {about.st_ctime_ns}"


def seal(repo: Repo, *, tracked_only: bool = False) -> dict[str, str]:
    """Name HEAD, the index, and every file that differs from them.

    Unless `tracked_only`, that includes untracked files, and Git's configuration and hooks.
    """
    index = repo.start("ls-files", "-z", "--stage", "-v")
    head = repo.start("symbolic-ref", "-q", "HEAD")
    paths, untracked = worktrees.status(repo)
    found = {
        "HEAD": f"{head.finish().text} {repo.head()}",
        "the index": digest(index.succeed().text),
    }
    if not tracked_only:
        paths += untracked + _files_of_git(repo)
    return found | {path: fingerprint(repo, path) for path in paths}


def _files_of_git(repo: Repo) -> list[str]:
    files = [f"{repo.common_dir}/config", f"{repo.common_dir}/info/exclude"]
    if os.path.isdir(repo.hooks_dir):
        files += [f"{repo.hooks_dir}/{name}" for name in os.listdir(repo.hooks_dir)]
    return [os.path.relpath(file, repo.work_tree) for file in files]


def differences(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return sorted(
        name for name in before.keys() | after.keys() if before.get(name) != after.get(name)
    )
