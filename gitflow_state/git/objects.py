"""Reads objects and resolves names through one long-lived `git cat-file`."""

from __future__ import annotations

import os

from gitflow_state.errors import Broken
from gitflow_state.git.process import Process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

TREE_MODE = "40000"
MOST_BYTES = 64 << 20
Tree = dict[str, tuple[str, str]]  # name: (mode, object id)


class Objects:
    def __init__(self, directory: str, env: dict[str, str]) -> None:
        self._env = env
        self._trees: dict[str, Tree] = {}
        self._roots: dict[str, str] = {}
        self.is_closed = True
        self.restart(directory)

    def restart(self, directory: str) -> None:
        """Git caches `packed-refs` by its inode, size and second, so after two quick repacks it
        gives old values.
        """
        self.close()
        self._directory = directory
        self._process = Process(directory, ("cat-file", "--batch-command", "-z"), self._env)
        self._answers = open(self._process.stdout, "rb", closefd=False)  # noqa: SIM115
        self.is_closed = False

    def close(self) -> None:
        if not self.is_closed:
            self.is_closed = True
            self._process.finish()

    def _ask(self, command: bytes, name: str) -> tuple[str, int] | None:
        request = os.fsencode(name)
        try:
            os.write(self._process.stdin, command + request + b"\0")
            header = self._answers.readline()
        except BrokenPipeError:
            header = b""
        if not header:
            self.is_closed = True
            raise Broken(
                "git_failed",
                f"Git could not read {name}: {self._process.finish().complaint}",
                hint="use Git 2.39 or newer, and run `git fsck`",
            )
        fields = header.split(b" ")
        if len(fields) == 3 and fields[2][:-1].isdigit() and not request.startswith(header):
            return fields[0].decode(), int(fields[2])
        for _ in range(request.count(b"\n")):  # Git echoes the name of what is missing
            self._answers.readline()
        return None

    def id(self, name: str) -> str | None:
        """The object that a ref, an id or `TREE:PATH` names."""
        found = self._ask(b"info ", name)
        return found[0] if found else None

    def size(self, name: str) -> int | None:
        found = self._ask(b"info ", name)
        return found[1] if found else None

    def _open(self, name: str) -> tuple[str, int] | None:
        """Ask for an object's content, which may have come from anyone."""
        found = self._ask(b"contents ", name)
        if found and found[1] > MOST_BYTES:
            self._process.stop()
            self.restart(self._directory)
            raise Broken(
                "object_too_large",
                f"{name} is larger than {MOST_BYTES >> 20} MiB",
                hint="find the commit that added it, and have its author take it out",
            )
        return found

    def read(self, name: str) -> bytes | None:
        found = self._open(name)
        if not found:
            return None
        return self._answers.read(found[1] + 1)[:-1]

    def tree_of(self, commit: str) -> str:
        if tree := self._roots.get(commit) or self.id(commit + "^{tree}"):
            if len(commit) == len(tree) and not commit.strip("0123456789abcdef"):  # no ref
                self._roots[commit] = tree
            return tree
        raise Broken(
            "object_missing", f"this clone lacks {commit}", hint="fetch it, or run `git fsck`"
        )

    def tree(self, name: str) -> Tree:
        """The entries of a tree, empty if there is none. `name` must never change its meaning."""
        if name not in self._trees:
            if len(self._trees) > 4096:
                self._trees.clear()
            found = self._open(name)
            entries = self._trees[name] = {}
            if found:
                raw, at, width = self._answers.read(found[1] + 1), 0, len(found[0]) // 2
                while at < found[1]:
                    end = raw.index(0, at)
                    mode, _, entry = os.fsdecode(raw[at:end]).partition(" ")
                    at = end + 1 + width
                    entries[entry] = (mode, raw[end + 1 : at].hex())
        return self._trees[name]

    def differences(
        self, old: str | None, new: str | None, depth: int
    ) -> Iterator[tuple[str, str | None]]:
        """Each path, `depth` names long at most, at which two trees differ, and the id that `new`
        has there.

        A few trees that name each other can list billions of paths, and `git diff-tree` gathers
        them all before it prints one. Here the caller can stop at the first that it does not
        expect. An empty tree counts as a file.
        """
        before, after = (self.tree(name) if name else {} for name in (old, new))
        for name in sorted(before.keys() | after.keys()):
            sides = [side.get(name) for side in (before, after)]
            if sides[0] == sides[1]:
                continue
            ids = [side and side[1] for side in sides]
            if depth > 1 and all(
                side[0] == TREE_MODE and self.tree(side[1]) for side in sides if side
            ):
                yield from (
                    (f"{name}/{path}", found)
                    for path, found in self.differences(ids[0], ids[1], depth - 1)
                )
            else:
                yield name, ids[1]

    def blobs(self, commit: str | None, paths: list[str]) -> dict[str, str | None]:
        """The id at each path of a commit, or None.

        Only trees are read, so a partial clone fetches nothing.
        """
        root = self.tree_of(commit) if commit and paths else None
        found: dict[str, str | None] = {}
        for path in paths:
            mode, object_id = TREE_MODE, root
            for name in path.split("/"):
                entry = None
                if object_id and mode == TREE_MODE:
                    entry = self.tree(object_id).get(name)
                mode, object_id = entry or ("", None)
            found[path] = object_id
        return found
