"""The files in which two trees differ, and the patch of one of them."""

from __future__ import annotations

from dataclasses import dataclass

from gitflow_state.errors import Broken
from gitflow_state.git.scratch import Scratch
from gitflow_state.values import inert

MOST_BYTES = 1 << 20  # of a file whose lines are compared
_BOUNDED = ("-c", f"core.bigFileThreshold={MOST_BYTES}")
_ABSENT = "000000"


@dataclass
class FileChange:
    """`old` and `new` are blobs. A binary or a very large file has no counts of lines."""

    path: str
    was: str  # its path before
    old: str | None
    new: str | None
    modes: tuple[str, str]
    added: int | None = None
    removed: int | None = None

    @property
    def version(self) -> str:
        """Name the file as it now is."""
        return f"{self.modes[1]}-{self.new}" if self.new else f"deleted-{self.old}"

    @property
    def name(self) -> str:
        """Spell its path so that it can be stored, even if that is not UTF-8."""
        return inert(self.path)

    @property
    def mark(self) -> str:
        return f"{self.version} {self.name}"


def between(scratch: Scratch, old: str, new: str, hint_if_missing: str) -> list[FileChange]:
    options = ("-r", "-M", "-z", "--raw", "--numstat", "--no-abbrev", "--ignore-submodules=none")
    result = scratch.start(*_BOUNDED, "diff-tree", *options, old, new).finish()
    if not result.ok:
        raise Broken("object_missing", f"this clone lacks {new[:12]}", hint=hint_if_missing)
    fields = iter(result.text.split("\0")[:-1])
    found: list[FileChange] = []
    counted = 0
    for field in fields:
        if field.startswith(":"):
            old_mode, new_mode, old_blob, new_blob, status = field[1:].split()
            was = next(fields)
            path = next(fields) if status.startswith("R") else was
            before = None if old_mode == _ABSENT else old_blob
            after = None if new_mode == _ABSENT else new_blob
            found.append(FileChange(path, was, before, after, (old_mode, new_mode)))
            continue
        added, removed, path = field.split("\t", 2)
        if not path:  # the two paths of a rename follow
            next(fields), next(fields)
        if added != "-":
            found[counted].added, found[counted].removed = int(added), int(removed)
        counted += 1
    return found


def patch(scratch: Scratch, change: FileChange, context: int) -> str:
    """Return the hunks of a text file."""
    empty = None
    if not change.old or not change.new:
        empty = scratch.git("hash-object", "-w", "--stdin")
    blobs = (change.old or empty or "", change.new or empty or "")
    printed = scratch.start("diff", "--text", f"-U{context}", *blobs).succeed().out
    start = printed.find(b"\n@@ ")
    return printed[start + 1 :].decode(errors="surrogateescape") if start >= 0 else ""
