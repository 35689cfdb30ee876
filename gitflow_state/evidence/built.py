"""What was built from a Task's code into ignored folders, and so is wrong for any other code."""

import os
import re
import stat
from collections.abc import Collection

from gitflow_state.evidence.commands import Outcome
from gitflow_state.evidence.path_kinds import is_code
from gitflow_state.git.repo import Repo

_OUTPUT = r"(^|/)(dist|build|out)/|\.(o|so|a|dylib|node|wasm|class|jar)$"
_MOST_BYTES = 256 << 20


def among(repo: Repo, ignored: list[str]) -> list[str]:
    """Pick the programs and build output. Logs and databases are not, and are never rolled back."""
    found, size = [], 0
    for path in ignored:
        about = os.lstat(os.path.join(repo.work_tree, path))
        is_built = is_code(path) or re.search(_OUTPUT, path) or about.st_mode & stat.S_IXUSR
        if is_built and stat.S_ISREG(about.st_mode) and size + about.st_size <= _MOST_BYTES:
            found.append(path)
            size += about.st_size
    return found


def by_a_check(repo: Repo, paths: list[str], outcomes: Collection[Outcome]) -> list[str]:
    """Pick the files that were last written while one of these checks ran."""
    found = []
    for path in paths:
        written = os.lstat(os.path.join(repo.work_tree, path)).st_mtime
        if any(outcome.was_running_at(written) for outcome in outcomes):
            found.append(path)
    return found


def stem(path: str) -> str:
    """Return what a source file and its output have in common: `sum.test` of `a/sum.test.ts`."""
    return os.path.splitext(os.path.basename(path))[0]
