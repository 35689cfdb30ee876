"""The folder for the output of checks and workers, which keeps only the latest."""

import os
import shutil
import time
from contextlib import suppress

from gitflow_state.git.repo import Repo
from gitflow_state.state import local

_MOST_KEPT = 100
_DAYS_KEPT = 14
_IN_USE_SECONDS = 6 * 3600


def folder(repo: Repo) -> str:
    """The folder, with room made for another log."""
    path = local.path(repo, "logs")
    os.makedirs(path, exist_ok=True)
    # a name starts with its time
    for place, name in enumerate(sorted(os.listdir(path), reverse=True), 1):
        log = os.path.join(path, name)
        with suppress(FileNotFoundError):
            age, is_folder = time.time() - os.lstat(log).st_mtime, os.path.isdir(log)
            if age < _DAYS_KEPT * 86400 and place < _MOST_KEPT:
                continue
            if not is_folder:
                os.unlink(log)
            elif age > _IN_USE_SECONDS:  # a running worker's answer is read from there
                shutil.rmtree(log)
    return path
