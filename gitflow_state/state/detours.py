"""Whether checks have a worktree on a detour: with files set aside, or at a throwaway commit."""

from __future__ import annotations

import os

from gitflow_state.git.repo import Repo


def folder(repo: Repo) -> str:
    """The folder that has what is needed for the way back. It is there only during a detour."""
    return os.path.join(repo.git_dir, "workflow-detour")


def lock_file(repo: Repo) -> str:
    """The file that the process on a detour keeps locked."""
    return os.path.join(repo.git_dir, "workflow-checking")


def is_open(repo: Repo) -> bool:
    return os.path.isdir(folder(repo))


def is_attended(repo: Repo) -> bool:
    """Is the process that opened the detour still alive?"""
    import fcntl

    try:
        with open(lock_file(repo), "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
