"""Whether a note is one that the tool wrote from a record."""

import json
import re
from collections.abc import Container, Iterator
from functools import cached_property, lru_cache

from gitflow_state.audit import shape
from gitflow_state.audit.auditor import Auditor
from gitflow_state.errors import Broken
from gitflow_state.git.batch import read_many
from gitflow_state.model.base import Record
from gitflow_state.store import notes
from gitflow_state.store.snapshot import parse
from gitflow_state.values import Json
from gitflow_state.wording import notes_format_1
from gitflow_state.wording.notes import Notes

FORGED, EARLIER, CURRENT = range(3)
_MOST_FORGED = 1000
_LARGEST_NOTE = 1 << 24


def _named_blob(note: bytes) -> str:
    found = re.fullmatch(rb"Record: ([0-9a-f]{40,64})\n", note[note.rfind(b"\n", 0, -1) + 1 :])
    return found[1].decode() if found else ""


def _is_among(note: bytes, told: dict[str, list[str]], commit: str, is_copy: bool) -> bool:
    candidates = [lines for about, lines in told.items() if is_copy or about == commit]
    return any(note == notes.text(lines, _named_blob(note)) for lines in candidates)


class NoteJudge:
    """Compares notes with the records that they name.

    `vouched` has the commits whose notes rest on a voucher alone.
    """

    def __init__(self, auditor: Auditor) -> None:
        self._auditor, self._repo = auditor, auditor.snapshot.state.repo
        self._blobs: dict[str, bytes] = {}
        self.vouched: set[str] = set()
        self._version = lru_cache(64)(self._read_version)
        self._told = lru_cache(64)(self._current_notes)

    def _read_version(self, blob: str) -> Json | None:
        """Read the version of a record that a note names. None if the blob is no record."""
        data = self._blobs.get(blob) or (blob and self._repo.objects.read(blob))
        try:
            version = json.loads(data or b"")
        except (ValueError, RecursionError):
            return None
        if (
            isinstance(version, dict)
            and shape.is_id(version.get("id"))
            and isinstance(version.get("revision"), int)
        ):
            return version
        return None

    def notes_on(self, root: str | None, commits: list[str]) -> dict[str, bytes]:
        """The note of each commit that has one.

        The records that they name are read along with them.
        """
        paths = {path: commit for commit in commits for path in notes.possible_paths(commit)}
        blobs = {
            paths[path]: blob
            for path, blob in self._repo.objects.blobs(root, list(paths)).items()
            if blob
        }
        texts = read_many(self._repo, list({*blobs.values()}))
        self._blobs = read_many(self._repo, list({*map(_named_blob, texts.values())} - {""}))
        return {commit: texts.get(blob, b"") for commit, blob in blobs.items()}

    def standing(self, commit: str, note: bytes, covered_by: Container[str] = ()) -> int:
        """Is this the note that a record gives for the commit now, one that it gave earlier, or
        neither?

        Git can copy a note over a rebase, so a record that covers the commit may have given it for
        another.
        """
        try:
            return self._standing(commit, note, covered_by)
        except Broken:  # what it names is missing, or is no valid record
            return FORGED

    def _standing(self, commit: str, note: bytes, covered_by: Container[str]) -> int:
        blob = _named_blob(note)
        version = self._version(blob)
        if (
            version is None
            or version["revision"] > self._auditor.snapshot.record(version["id"]).revision
        ):
            return FORGED
        current = self._told(version["id"]).get(commit)
        if current and note == notes.text(current, blob):
            return CURRENT
        then = parse(version["id"], version)
        if shape.malformed(then) or ((doubt := self._auditor.doubt(then)) and doubt.forged):
            return FORGED
        told, is_copy = notes.notes_of(then), then.id in covered_by
        if not is_copy and commit not in told:
            return FORGED
        if _is_among(note, told, commit, is_copy):
            return EARLIER
        if not self._is_in_other_words(note, then, commit, is_copy):
            return FORGED
        if commit in told and told[commit] == current:
            return CURRENT
        return EARLIER

    def _current_notes(self, record_id: str) -> Notes:
        record = self._auditor.snapshot.record(record_id)
        if shape.malformed(record):
            return {}
        return notes.notes_of(record)

    @cached_property
    def _vouchers(self) -> set[str]:
        return notes.given_vouchers(self._auditor.snapshot.state)

    def _is_in_other_words(self, note: bytes, record: Record, commit: str, is_copy: bool) -> bool:
        """Did another version of the tool write it, in a wording of its own?"""
        if record.fits_format_1() and _is_among(
            note, notes_format_1.notes_of(record.dump()), commit, is_copy
        ):
            return True
        if record.id.encode() in note and notes.voucher(note) in self._vouchers:
            self.vouched.add(commit)
            return True
        return False

    def changed(self, old: str | None, new: str) -> Iterator[tuple[str, str, int]]:
        """Yield the commit, blob and standing of each note that differs in `new`.

        It gives up on a flood.
        """
        objects, forged = self._repo.objects, 0
        for path, blob in objects.differences(
            old and objects.tree_of(old), objects.tree_of(new), 3
        ):
            if forged == _MOST_FORGED:
                return
            if not blob:
                continue
            commit, standing = path.replace("/", ""), FORGED
            if (objects.size(blob) or 0) < _LARGEST_NOTE:
                standing = self.standing(commit, objects.read(blob) or b"")
            if standing == FORGED:
                forged += 1
            yield commit, blob, standing
