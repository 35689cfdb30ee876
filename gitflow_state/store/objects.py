"""Builds the objects of one write with dulwich, and hands them to Git as one pack."""

import os
import time
from collections import defaultdict

from dulwich.object_format import get_object_format
from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tree
from dulwich.pack import write_pack_objects

from gitflow_state.errors import Broken
from gitflow_state.git.objects import TREE_MODE
from gitflow_state.git.repo import Repo

# The new blob at each path, after its mode and a space unless it is a plain file. None removes it.
Edits = dict[str, str | None]

DURABLE = (
    "-c",
    "core.fsync=loose-object,pack,pack-metadata,reference",
    "-c",
    "core.fsyncMethod=batch",
)
_FILE_MODE = "100644"
_MOST_LOOSE = 100  # Git's own unpackLimit
_ATTEMPTS = 3


class ObjectBatch:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._format = get_object_format(repo.object_format)
        self._objects: dict[str, ShaFile] = {}

    def _add(self, item: ShaFile) -> str:
        item.object_format = self._format
        object_id = item.get_id(self._format).decode()
        self._objects[object_id] = item
        return object_id

    def blob(self, data: bytes) -> str:
        return self._add(Blob.from_string(data))

    def tree(self, base: str | None, edits: Edits) -> str | None:
        """The stored tree `base` with `edits` made, or None if nothing is left in it."""
        entries = dict(self.repo.objects.tree(base)) if base else {}
        below: dict[str, Edits] = defaultdict(dict)
        for path, blob in edits.items():
            name, _, rest = path.partition("/")
            if rest:
                below[name][rest] = blob
            elif blob:
                mode, _, object_id = blob.rpartition(" ")
                entries[name] = (mode or _FILE_MODE, object_id)
            else:
                entries.pop(name, None)
        for name, more in below.items():
            folder = None
            if name in entries and entries[name][0] == TREE_MODE:
                _, folder = entries.pop(name)
            if child := self.tree(folder, more):
                entries[name] = (TREE_MODE, child)
        tree = Tree()
        for name, (mode, object_id) in entries.items():
            tree.add(os.fsencode(name), int(mode, 8), ObjectID(object_id.encode()))
        return self._add(tree) if entries else None

    def empty_tree(self) -> str:
        return self._add(Tree())

    def raw_commit(self, data: bytes) -> str:
        return self._add(Commit.from_string(data))

    def commit(
        self, tree: str, parents: list[str], actor: str, message: str, when: int | None = None
    ) -> str:
        commit = Commit()
        commit.tree = ObjectID(tree.encode())
        commit.parents = [ObjectID(parent.encode()) for parent in parents]
        name = "".join(c for c in actor if c.isprintable() and c not in "<>").strip() or "unknown"
        commit.author = commit.committer = f"{name} <workflow@localhost>".encode()
        commit.author_time = commit.commit_time = int(time.time()) if when is None else when
        commit.author_timezone = commit.commit_timezone = 0
        commit.message = message.encode()
        return self._add(commit)

    def write(self) -> None:
        """Hand the objects to Git, so that permissions, temporary files and fsync are as for any
        fetch.
        """
        chunks: list[bytes] = []
        objects = [(item, None) for item in self._objects.values()]
        write_pack_objects(chunks.append, objects, object_format=self._format, compression_level=1)
        if len(objects) < _MOST_LOOSE:
            command = ("unpack-objects", "-q")
        else:
            command = ("index-pack", "--stdin")
        # With batched fsync Git exits 0 even if it could not move an object into place, as when
        # `git gc` has just removed the empty folder. So look for each.
        for _ in range(_ATTEMPTS):
            result = self.repo.start(*DURABLE, *command).succeed(b"".join(chunks))
            if len(objects) >= _MOST_LOOSE or all(map(self.repo.objects.id, self._objects)):
                self._objects.clear()
                return
        raise Broken(
            "git_failed",
            f"Git did not store the objects: {result.complaint}",
            hint="check that the disk has room",
        )
