"""One transition: rules change records in memory, and `commit` publishes them all or none."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from gitflow_state.git.repo import Repo
from gitflow_state.model.base import Record
from gitflow_state.rules import policy
from gitflow_state.rules.kinds import rules_for
from gitflow_state.rules.world import R
from gitflow_state.state import layout, notices
from gitflow_state.state.reader import State
from gitflow_state.store import derived, notes
from gitflow_state.store.lock import swap
from gitflow_state.store.objects import Edits, ObjectBatch
from gitflow_state.store.snapshot import Snapshot, parse
from gitflow_state.values import Json, canonical, inert

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Entry


def _has_begun_to_wait(record: Record, before: Record | None) -> bool:
    """Does a record now need a person, for something that it did not need one for before?"""
    if record.gate:
        return not (before and before.gate and before.gate.kind == record.gate.kind)
    if before is None:
        return record.id.startswith("CONF-")
    return record.status == "blocked" and before.status != "blocked"


class Transaction(Snapshot):
    """Use it under the lock. It finds the changed records itself, and raises their revisions."""

    def __init__(self, repo: Repo, state: State | None, actor: str, event: str) -> None:
        super().__init__(state, actor)
        self.repo, self.event = repo, event
        self.reason: str | None = None
        self.format = state.format if state else layout.FORMAT
        self.kept_blobs: Edits = {}  # other objects that the state keeps alive, by path
        self._old = state.commit if state else None  # what the ref must still hold
        self._before: dict[str, Json] = {}
        self._notes: dict[str, bytes] = {}  # each commit's new note

    def _load(self, record_id: str) -> Record:
        record = super()._load(record_id)
        self._before[record_id] = record.dump()
        return record

    def move_onto(self, rewritten: State, kept: Record) -> None:
        """Go on from a rewritten history, with the change to one record that the rewrite left."""
        self._state = rewritten
        self.records, self._before = {kept.id: kept}, {kept.id: self._before[kept.id]}

    def stamp(self, record: Record) -> bool:
        """Give a record its new revision if it has changed.

        A rule that binds that revision needs it early.
        """
        before = self._before.get(record.id)
        if before is not None and record.dump() == before:
            return False
        record.revision = before["revision"] + 1 if before else 1
        record.updated_at = self.now
        return True

    def stored_form(self, record: R) -> R | None:
        """Return a record as it was before this transaction, unless it is new."""
        if record.id not in self._before:
            return None
        return type(record).model_validate(self._before[record.id])

    def _watchers(self, record_id: str) -> list[str]:
        """List the records that follow this one. Every open record follows the policy."""
        if self._state is None or record_id not in self._before:
            return []
        if (
            record_id == layout.PROJECT_ID
            and self.project.policy.dump() != self._before[record_id]["policy"]
        ):
            return [entry["id"] for entry in self._state.entries()]
        return self._state.linked("watch", record_id)

    def _with_watchers(self, record_ids: Iterable[str]) -> list[str]:
        names = (
            name for record_id in record_ids for name in (record_id, *self._watchers(record_id))
        )
        return list(dict.fromkeys(names))

    def _settle(self) -> list[Record]:
        """Let records follow the changes of those they watch, until nothing moves.

        Return all that changed.
        """
        settled: dict[str, Json] = {}
        while moved := self._moved_since(settled):
            settled |= moved
            for record_id in self._with_watchers(moved):
                rules_for(record_id).settle(self.record(record_id), self)
        return [record for record in list(self.records.values()) if self.stamp(record)]

    def _moved_since(self, settled: dict[str, Json]) -> dict[str, Json]:
        """Return the records that differ from their last settled form, or else from their stored
        one.
        """
        forms = {name: record.dump() for name, record in self.records.items()}
        return {
            name: form
            for name, form in forms.items()
            if form != settled.get(name, self._before.get(name))
        }

    def _entries(self, changed: list[Record]) -> dict[str, Entry | None]:
        """Derive the entries of the changed records, and of all whose answers rest on theirs."""
        pending = self._with_watchers(record.id for record in changed)
        entries: dict[str, Entry | None] = {}
        while pending:
            record_id = pending.pop()
            if record_id in entries:
                continue
            new = entries[record_id] = derived.entry_of(self.record(record_id), self)
            old = self.state.entry(record_id) if record_id in self._before else None
            if old and new and (old["lane"] == "parked") != (new["lane"] == "parked"):
                pending += self._watchers(record_id)
        return entries

    def commit(self) -> list[Record]:
        """Publish what has changed, if anything has. Return those records."""
        changed = self._settle()
        if changed or self.kept_blobs:
            self.write(changed)
        return changed

    def _advance(
        self, batch: ObjectBatch, tree: str, changed: list[Record]
    ) -> tuple[str, str | None]:
        """Return the new and the old value of the state ref."""
        parents = [self._state.commit] if self._state else []
        return batch.commit(tree, parents, self.actor, self._message(changed)), self._old

    def _derived_files(self, changed: list[Record], originals: dict[str, Record]) -> derived.Files:
        """What changes in the agenda and the links. Those of other rules are replaced whole."""
        if (
            self._state
            and self.format < layout.FORMAT
            and [record.id for record in changed] == [layout.PROJECT_ID]
        ):
            # Only the pin is being moved. Until it is, the pinned version needs its own agenda.
            entries = {layout.PROJECT_ID: derived.entry_of(self.project, self)}
            files = derived.agenda_files(State(self.repo, self._state.commit), entries)
            return {**files, layout.SETTINGS_PATH: canonical(policy.settings(self))}
        if self._state and not self._state.has_own_agenda:
            ids = sorted({*self._state.ids(), *self.records})
            return {"agenda": None, "links": None, **derived.recomputed(self, ids)}
        files = derived.agenda_files(self._state, self._entries(changed))
        if any(record.id in (layout.PROJECT_ID, layout.MAP_ID) for record in changed):
            files[layout.SETTINGS_PATH] = canonical(policy.settings(self))
        if self._state is None:
            files[layout.RULES_PATH] = derived.STAMP
        for record in changed:
            old = originals.get(record.id)
            old_links, links = derived.link_paths(old) if old else set(), derived.link_paths(record)
            files |= {**dict.fromkeys(old_links - links), **dict.fromkeys(links - old_links, b"")}
        return files

    def write(self, changed: list[Record]) -> None:
        """Publish these records, even if there are none."""
        batch = ObjectBatch(self.repo)
        originals = {
            one.id: parse(one.id, self._before[one.id]) for one in changed if one.id in self._before
        }
        files = self._derived_files(changed, originals)
        if self._state is None or self._state.format != self.format:
            files[layout.FORMAT_PATH] = b"%d\n" % self.format
        edits: Edits = dict(self.kept_blobs)
        for record in changed:
            blob = edits[layout.record_path(record.id)] = batch.blob(canonical(record.dump()))
            self._add_notes(record, originals.get(record.id), blob)
        blobs = {data: batch.blob(data) for data in set(files.values()) if data is not None}
        edits |= {path: None if data is None else blobs[data] for path, data in files.items()}
        tree = batch.tree(self._state.tree if self._state else None, edits)
        assert tree
        commit, parent = self._advance(batch, tree, changed)
        noted = None
        if self._notes:
            noted = notes.prepare(batch, self._notes, self.actor)
        batch.write()
        swap(self.repo, layout.STATE_REF, commit, parent, self.event, noted)
        self._notify([one for one in changed if _has_begun_to_wait(one, originals.get(one.id))])

    def _notify(self, waiting: list[Record]) -> None:
        if not waiting or self.via == "inbox" or not notices.is_wanted(self.repo):
            return
        if entry := derived.entry_of(waiting[0], self):
            why = entry["answer"]["why"]
            notices.send(self.repo, entry["id"], entry["title"], why, len(waiting) - 1)

    def _add_notes(self, record: Record, original: Record | None, blob: str) -> None:
        """Keep the notes whose words have changed."""
        told = notes.notes_of(original) if original else {}
        for commit, lines in notes.notes_of(record).items():
            if told.get(commit) != lines:
                self._notes[commit] = notes.text(lines, blob)

    def _message(self, changed: list[Record]) -> str:
        lines = [self.event, ""]
        if self.reason:
            lines.append(f"Reason: {inert(self.reason)}")
        if self.via:
            lines.append(f"Via: {self.via}")
        for record in changed[: layout.MOST_NAMED]:
            lines.append(f"Record: {record.id} {record.revision} {record.status}")
        lines += notes.vouchers(self._notes.values())
        return "\n".join(lines) + "\n"
