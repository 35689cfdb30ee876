"""Shows whether a file, or a whole work tree, has been written to."""

import os

from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo
from gitflow_state.values import digest


def fingerprint(path: str) -> str:
    """Any write changes it, since no process can set a file's change time."""
    try:
        about = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return "absent"
    return f"{about.st_mode} {about.st_size} {about.st_ctime_ns}"


def seal(repo: Repo, *, tracked_only: bool = False) -> dict[str, str]:
    """HEAD, the index, and every file that differs from them; also untracked files, Git's config and its hooks."""
    index, head = repo.start("ls-files", "-z", "--stage", "-v"), repo.start("symbolic-ref", "-q", "HEAD")
    changed, untracked = worktrees.status(repo)
    found = {"HEAD": f"{head.finish().text} {repo.head()}", "the index": digest(index.succeed().text)}
    if not tracked_only:
        hooks = os.listdir(repo.hooks_dir) if os.path.isdir(repo.hooks_dir) else []
        own = [
            f"{repo.common_dir}/config",
            f"{repo.common_dir}/info/exclude",
            *(f"{repo.hooks_dir}/{n}" for n in hooks),
        ]
        changed += untracked + [os.path.relpath(path, repo.work_tree) for path in own]
    return found | {path: fingerprint(os.path.join(repo.work_tree, path)) for path in changed}


def differences(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return sorted(name for name in before.keys() | after.keys() if before.get(name) != after.get(name))
