"""One transition: rules change records in memory, and `commit` publishes them all or none."""

from gitflow_state.git.repo import Repo
from gitflow_state.model.base import Record
from gitflow_state.model.notes import notes_of
from gitflow_state.rules import policy, rules_for
from gitflow_state.state import layout
from gitflow_state.state.reader import State
from gitflow_state.store import derived, notes
from gitflow_state.store.lock import swap
from gitflow_state.store.objects import Edits, ObjectBatch
from gitflow_state.store.snapshot import Snapshot, parse
from gitflow_state.values import Json, canonical, inert


class Transaction(Snapshot):
    """Use it under the lock. It finds the changed records itself, and raises their revisions."""

    def __init__(self, repo: Repo, state: State | None, actor: str, event: str) -> None:
        super().__init__(state, actor)
        self.repo, self.event = repo, event
        self.reason: str | None = None
        self.format = state.format if state else layout.FORMAT
        self.kept_blobs: Edits = {}  # other objects that the state keeps alive, by path
        self._before: dict[str, Json] = {}
        self._notes: dict[str, bytes] = {}  # each commit's new note

    def _load(self, record_id: str) -> Record:
        record = super()._load(record_id)
        self._before[record_id] = record.dump()
        return record

    def stamp(self, record: Record) -> bool:
        """Give a record its new revision if it has changed. A rule that binds that revision needs it early."""
        before = self._before.get(record.id)
        if before is not None and record.dump() == before:
            return False
        record.revision, record.updated_at = before["revision"] + 1 if before else 1, self.now
        return True

    def _watchers(self, record_id: str) -> list[str]:
        """Every open record follows the policy."""
        if self._state is None or record_id not in self._before:
            return []
        if record_id == layout.PROJECT_ID and self.project.policy.dump() != self._before[record_id]["policy"]:
            return [entry["id"] for entry in self._state.entries()]
        return self._state.linked("watch", record_id)

    def _settle(self) -> list[Record]:
        """Let records follow the changes of those they watch, until nothing moves. Returns all that changed."""
        seen: dict[str, Json] = dict(self._before)
        while moved := [r for r in list(self.records.values()) if r.dump() != seen.get(r.id, self._before.get(r.id))]:
            seen |= {record.id: record.dump() for record in moved}
            for record_id in dict.fromkeys(name for r in moved for name in (r.id, *self._watchers(r.id))):
                if settle := getattr(rules_for(record_id), "settle", None):
                    settle(self.record(record_id), self)
        return [record for record in list(self.records.values()) if self.stamp(record)]

    def _entries(self, changed: list[Record]) -> dict[str, Json | None]:
        """The entries of the changed records, and of all whose answers rest on theirs."""
        pending = [name for record in changed for name in (record.id, *self._watchers(record.id))]
        entries: dict[str, Json | None] = {}
        while pending:
            if (record_id := pending.pop()) not in entries:
                new = entries[record_id] = derived.entry_of(self.record(record_id), self)
                old = self.state.entry(record_id) if record_id in self._before else None
                if old and new and (old["lane"] == "parked") != (new["lane"] == "parked"):
                    pending += self._watchers(record_id)
        return entries

    def commit(self) -> list[Record]:
        """Returns the records that changed."""
        changed = self._settle()
        if changed or self.kept_blobs:
            self.write(changed)
        return changed

    def _advance(self, batch: ObjectBatch, tree: str, changed: list[Record]) -> tuple[str, str | None]:
        """The new and the old value of the state ref."""
        parent = self._state.commit if self._state else None
        return batch.commit(tree, [parent] if parent else [], self.actor, self._message(changed)), parent

    def _derived_files(self, changed: list[Record], originals: dict[str, Record]) -> derived.Files:
        """What changes in the agenda and the links. Those of other rules are replaced whole."""
        if self._state and self.format < layout.FORMAT and [record.id for record in changed] == [layout.PROJECT_ID]:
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
        originals = {r.id: parse(r.id, self._before[r.id]) for r in changed if r.id in self._before}
        files = self._derived_files(changed, originals)
        if self._state is None or self._state.format != self.format:
            files[layout.FORMAT_PATH] = b"%d\n" % self.format
        edits: Edits = dict(self.kept_blobs)
        for record in changed:
            blob = edits[layout.record_path(record.id)] = batch.blob(canonical(record.dump()))
            old = originals.get(record.id)
            told = notes_of(old) if old else {}
            for commit, lines in notes_of(record).items():
                if told.get(commit) != lines:
                    self._notes[commit] = notes.text(lines, blob)
        blobs = {data: batch.blob(data) for data in set(files.values()) if data is not None}
        edits |= {path: None if data is None else blobs[data] for path, data in files.items()}
        tree = batch.tree(self._state.tree if self._state else None, edits)
        assert tree
        commit, parent = self._advance(batch, tree, changed)
        noted = notes.prepare(batch, self._notes, self.actor) if self._notes else None
        batch.write()
        swap(self.repo, layout.STATE_REF, commit, parent, self.event, noted)

    def _message(self, changed: list[Record]) -> str:
        lines = [f"Reason: {inert(self.reason)}"] if self.reason else []
        lines += [f"Via: {self.via}"] if self.via else []
        lines += [f"Record: {record.id} {record.revision} {record.status}" for record in changed[: layout.MOST_NAMED]]
        lines += notes.vouchers(self._notes.values())
        return "\n".join([self.event, "", *lines, ""])
