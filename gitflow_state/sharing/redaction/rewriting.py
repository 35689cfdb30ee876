"""Rewrites the state's history without some texts and stored files.

The same history always gives the same commits. So a clone or a server that repeats this on its own
copy finds the new history to be a plain continuation, and checks that as any other.

Each hash of a changed text is replaced wherever it stands, which leaves the records consistent.
Only signatures cannot follow, and a person vouches for those.
"""

import json
import os
import re
from collections.abc import Iterable, Sequence

from gitflow_state.audit import signatures, signing
from gitflow_state.git.batch import read_many
from gitflow_state.git.repo import Repo
from gitflow_state.model.base import Record
from gitflow_state.model.exception import Exemption
from gitflow_state.model.milestone import Milestone
from gitflow_state.model.project import Project
from gitflow_state.model.redaction import Redaction
from gitflow_state.model.run import Run
from gitflow_state.model.task import Task
from gitflow_state.rules import succession
from gitflow_state.sharing.redaction import contents, free_text
from gitflow_state.state import layout, local
from gitflow_state.store.objects import Edits, ObjectBatch
from gitflow_state.store.snapshot import parse
from gitflow_state.values import Json, canonical, inert

_HASH = re.compile(rb"[0-9a-f]{64}")


def _hashes(record: Record) -> list[str | None]:
    """List the hashes by which other records, and approvals, name parts of this one."""
    if isinstance(record, Task):
        result = record.result.hash() if record.result else None
        plan = [record.brief_hash(), record.definition_hash(), record.plan_hash()]
        return [*plan, record.evidence_hash(), result]
    if isinstance(record, Milestone):
        parts = (record.validation, record.result)
        return [record.plan_hash(), *(part.hash() for part in parts if part)]
    if isinstance(record, Project):
        return [one.hash() for one in (*succession.policies(record), record.proposed) if one]
    if isinstance(record, Exemption):
        return [record.content_hash()]
    return [record.request_hash()] if isinstance(record, Run) else []


def _commands(record: Record) -> list[str]:
    if isinstance(record, Task):
        return record.all_checks()
    return record.checks if isinstance(record, Milestone) else []


def _name(path: str) -> str:
    return path.rpartition("/")[2]


class Rewrite:
    """`tip` is the new history, which exists once it is written.

    `versions` has each changed version of a record as it was, and `signatures` what was genuine in
    those. `vouched` are the signatures that earlier redactions changed.
    """

    def __init__(
        self, repo: Repo, old_tip: str, texts: list[str], blobs: Iterable[str], vouched: set[str]
    ) -> None:
        self._repo, self._texts, self._vouched = repo, texts, vouched
        self._batch = ObjectBatch(repo)
        self._renamed: dict[str, str] = {}  # each old hash or commit, and the new one
        self._same_commands: set[str] = set()
        self._new_blobs: dict[str, str] = {}
        self.versions: dict[str, tuple[str, Json]] = {}  # by blob, with the record's path
        self.signatures: set[str] = set()
        self.blobs = set(blobs)
        self._find_versions(old_tip)
        self.tip = self._rewrite_commits(old_tip)

    @property
    def records(self) -> list[str]:
        versions = self.versions.items()
        changed = (path for blob, (path, _) in versions if self._new_blobs.get(blob, blob) != blob)
        return sorted(set(map(_name, changed)))

    def write(self) -> None:
        """Store the new history, and let this clone go on running what it could before."""
        self._batch.write()
        for old in self._same_commands & self._renamed.keys():
            if local.is_trusted(self._repo, old):
                local.trust(self._repo, self._renamed[old])
            if local.has_written(self._repo, old):
                local.note_written(self._repo, self._renamed[old])

    def _string(self, text: str, is_free: bool) -> str:
        return free_text.without(text, self._texts) if is_free else self._renamed.get(text, text)

    def _find_versions(self, tip: str) -> None:
        """Gather the versions that hold a text, then those that name one of theirs, and so on."""
        files = [one for one in contents.files(self._repo, tip) if "/RED-" not in one[1]]
        in_json = [json.dumps(text)[1:-1].encode() for text in self._texts]
        names = None
        while names != (names := {old.encode() for old in self._renamed}):
            for blob, path, data in contents.read(self._repo, files):
                if path.startswith("blobs/"):
                    if any(os.fsencode(text) in data for text in self._texts):
                        self.blobs.add(blob)
                    continue
                may_name_a_commit = b'"state":"' in data  # as the gate of a policy change does
                is_named = names and not names.isdisjoint(_HASH.findall(data))
                if may_name_a_commit or is_named or any(text in data for text in in_json):
                    self.versions[blob] = (path, json.loads(data))
            self._settle_hashes()

    def _settle_hashes(self) -> None:
        """One hash may cover another, so repeat until none changes."""
        before = None
        while before != (before := dict(self._renamed)):
            for path, stored in self.versions.values():
                old, new = self._pair(path, stored)
                for was, now in zip(_hashes(old), _hashes(new), strict=True):
                    if was and now and was != now:
                        self._renamed[was] = now
                        if _commands(old) == _commands(new):
                            self._same_commands.add(was)

    def _pair(self, path: str, stored: Json) -> tuple[Record, Record]:
        return parse(_name(path), stored), parse(
            _name(path), free_text.changed(stored, self._string)
        )

    def _new_blob(self, blob: str) -> str:
        """Do it as late as can be, since a policy change names an earlier commit."""
        if blob not in self._new_blobs:
            path, stored = self.versions[blob]
            new = free_text.changed(stored, self._string)
            self._new_blobs[blob] = blob if new == stored else self._batch.blob(canonical(new))
            self._note_signatures(*self._pair(path, stored))
        return self._new_blobs[blob]

    def _note_signatures(self, old: Record, new: Record) -> None:
        for was, now in zip(signatures.of_record(old), signatures.of_record(new), strict=True):
            if was != now and now.hash() not in self.signatures:
                if was.hash() in self._vouched or signing.is_genuine(was.statement, was.signature):
                    self.signatures.add(now.hash())

    def _rewrite_commits(self, tip: str) -> str:
        commits = self._repo.git("rev-list", "--topo-order", "--reverse", tip).split()
        paths = sorted({path for path, _ in self.versions.values()})
        raw = read_many(self._repo, commits)
        for commit in commits:
            header, _, message = raw[commit].partition(b"\n\n")
            rows = [self._header_row(commit, row, paths) for row in header.split(b"\n")]
            new = (
                b"\n".join(rows)
                + b"\n\n"
                + b"\n".join(map(self._message_row, message.split(b"\n")))
            )
            if new != raw[commit]:
                self._renamed[commit] = self._batch.raw_commit(new)
        return self._renamed.get(tip, tip)

    def _header_row(self, commit: str, row: bytes, paths: list[str]) -> bytes:
        key, _, value = os.fsdecode(row).partition(" ")
        if key == "parent":
            return f"parent {self._renamed.get(value, value)}".encode()
        if key == "tree":
            return f"tree {self._new_tree(commit, value, paths)}".encode()
        return row

    def _message_row(self, row: bytes) -> bytes:
        if not row.startswith(b"Reason: "):
            return row
        reason = os.fsdecode(row.removeprefix(b"Reason: "))
        return b"Reason: " + os.fsencode(free_text.without(reason, list(map(inert, self._texts))))

    def _new_tree(self, commit: str, tree: str, paths: list[str]) -> str:
        """A changed tree goes without its agenda and links, which quote the records."""
        stored = [layout.blob_path(blob) for blob in self.blobs]
        edits: Edits = {}
        for path, blob in self._repo.objects.blobs(commit, [*paths, *stored]).items():
            if blob in self.blobs:
                edits[path] = None
            elif blob in self.versions and self._new_blob(blob) != blob:
                edits[path] = self._new_blob(blob)
        if not edits:
            return tree
        return str(self._batch.tree(tree, {**edits, "agenda": None, "links": None}))


def texts_of(
    repo: Repo, redaction: Redaction, tip: str, known: Sequence[str | None] = ()
) -> list[str]:
    """Find the texts that a redaction names, in the history of `tip` that `known` lacks."""
    lengths = {one.sha256: one.length for one in redaction.texts}
    if not lengths:
        return []
    found: set[str] = set()
    pieces = contents.pieces(repo, tip, known)
    for piece in sorted(pieces, key=lambda piece: piece.owner not in redaction.records):
        found.update(contents.matches(piece, redaction.salt, lengths))
        if len(found) == len(lengths):
            break
    return sorted(found)
