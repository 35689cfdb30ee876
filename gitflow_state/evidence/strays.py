"""Finds the files that could sway a check although the commit lacks them."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import islice

from gitflow_state.evidence.path_kinds import PathKinds, is_code
from gitflow_state.git.patterns import any_match, literal_prefix
from gitflow_state.git.repo import Repo
from gitflow_state.model.base import Record
from gitflow_state.state import local
from gitflow_state.state.reader import State
from gitflow_state.workspace import ignored

_NEVER_MOVED = (".env", ".pnp.")
_MOST_LOOKED_AT = 20_000  # ignored files outside the Plan's paths


def _start_file(repo: Repo, record_id: str) -> str:
    return os.path.join(repo.git_dir, "workflow-starts", record_id)


def note_start(state: State, task_id: str) -> None:
    """Remember when a Task began in this worktree, and the ignored files that were here then."""
    repo, file = state.repo, _start_file(state.repo, task_id)
    if os.path.exists(file):
        return
    local.write(
        file, json.dumps([path for path in ignored.entries(repo) if is_code(path)]).encode()
    )
    for name in os.listdir(os.path.dirname(file)):
        if name != task_id and not state.entry(name):
            os.unlink(_start_file(repo, name))


def _start_of(repo: Repo, record: Record) -> tuple[float, set[str]]:
    """Return when the work began here, and the ignored code that was here then."""
    file = _start_file(repo, record.id)
    if os.path.exists(file):
        return os.stat(file).st_mtime, set(json.loads(local.read(file) or "[]"))
    return datetime.fromisoformat(record.created_at).timestamp(), set()


class Strays:
    """The files in a work tree that HEAD lacks, as they matter to the work of `record`.

    `code` is to be set aside while checks run. `data` stays, and so does what lies `elsewhere`.
    """

    def __init__(
        self, repo: Repo, kinds: PathKinds, record: Record, paths: list[str], untracked: list[str]
    ) -> None:
        self._repo, self._kinds, self._paths = repo, kinds, paths
        self._ignored = ignored.Ignored(repo)
        self._began, self._earlier = _start_of(repo, record)
        found = [path for path in untracked if self._may_move(path)]
        found += self._newly_ignored()
        self.code = sorted({path for path in found if self._is_run(path)})
        self.data = sorted(set(found).difference(self.code))

    def _is_run(self, path: str) -> bool:
        return is_code(path) or self._kinds.of(path) == "test_config" or path.endswith(".pyc")

    def _may_move(self, path: str) -> bool:
        folder, name = os.path.split(path)
        return (
            bool(name)
            and not name.startswith(_NEVER_MOVED)
            and not self._ignored.is_foreign(folder)
        )

    def _newly_ignored(self) -> Iterator[str]:
        """Yield the ignored files that are new: within the paths, or as test configuration."""
        for path in self._ignored.files(self._is_reached):
            matters = any_match(self._paths, path) or self._kinds.of(path) == "test_config"
            if matters and path not in self._earlier and self._is_fresh(path):
                yield path

    @cached_property
    def elsewhere(self) -> list[str]:
        """The ignored files written since the work began, as they are after its checks."""
        files = islice(self._ignored.files(), _MOST_LOOKED_AT)
        return [path for path in files if self._is_fresh(path)]

    def _is_fresh(self, path: str) -> bool:
        with suppress(FileNotFoundError):
            file = os.path.join(self._repo.work_tree, path)
            return self._may_move(path) and os.lstat(file).st_ctime >= self._began
        return False

    def _is_reached(self, folder: str) -> bool:
        prefixes = map(literal_prefix, self._paths)
        return any(one.startswith(folder) or folder.startswith(one) for one in prefixes)
