"""A number for a change that a rebase or a squash leaves the same, so that only likely matches are
replayed.

It sums the hashes of the lines that come, less those of the lines that go. So the print of several
commits is the sum of theirs, whatever else has changed in the files. Equal prints prove nothing:
only a replay does.
"""

from __future__ import annotations

import os
from binascii import crc32

from gitflow_state.errors import Broken
from gitflow_state.git.changes import Changes
from gitflow_state.git.repo import Repo

MODULUS = 1 << 64


class Prints:
    """With `paths`, other files are not read: a change to one must be undone exactly to count for
    nothing.
    """

    def __init__(self, repo: Repo, paths: set[str] | None = None) -> None:
        self._repo, self._paths = repo, paths
        self._sums: dict[str, int] = {}

    def of(self, changes: Changes) -> int:
        return sum(self.of_edit(path, old, new) for path, (old, new) in changes.items()) % MODULUS

    def of_edit(self, path: str, old: str | None, new: str | None) -> int:
        weight = crc32(os.fsencode(path)) | 1
        return weight * (self._value(path, new) - self._value(path, old)) % MODULUS

    def _value(self, path: str, version: str | None) -> int:
        if version is None:
            return 0
        mode, _, blob = version.partition(" ")
        if mode == "160000" or (self._paths is not None and path not in self._paths):
            return crc32(version.encode())
        if blob not in self._sums:
            self._sums[blob] = self._line_sum(blob)
        return crc32(mode.encode()) + self._sums[blob]

    def _line_sum(self, blob: str) -> int:
        """A blob that cannot be read cannot be merged either, so its id will do."""
        try:
            data = self._repo.objects.read(blob) if blob else None
        except Broken as error:
            if error.code != "object_too_large":
                raise
            data = None
        if data is None:
            return crc32(blob.encode())
        return sum(map(crc32, data.splitlines(keepends=True)))
