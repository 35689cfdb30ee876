"""One commit of the state, read as plain JSON. Reading writes nothing and takes no lock."""

from __future__ import annotations

import json
import os

from gitflow_state import __version__
from gitflow_state.errors import BadInput, Broken
from gitflow_state.git.repo import Repo
from gitflow_state.state import fields, layout, local
from gitflow_state.values import Json, listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from gitflow_state.state.agenda_types import Entry, Lane, Ranking
    from gitflow_state.state.record_types import (
        DivergenceJson,
        ExemptionJson,
        KnowledgeMapJson,
        ProjectJson,
        RecordJson,
        SettingsJson,
        TaskJson,
    )


def damaged(what: str) -> Broken:
    return Broken(
        "store_damaged", f"the workflow state is damaged: {what}", hint="run `git workflow doctor`"
    )


class State:
    """One commit of the state, with the agenda as it is stored.

    `store.reading.open_state` gives one whose agenda this version's rules derived.
    """

    def __init__(self, repo: Repo, name: str = layout.STATE_REF) -> None:
        self.repo = repo
        commit = repo.objects.id(name)
        if commit is None and name == layout.STATE_REF and repo.objects.id(layout.BACKUP_REF):
            raise Broken(
                "state_deleted",
                f"there is no workflow state: {name} has been deleted",
                hint="`git workflow doctor --repair` restores it",
            )
        if commit is None:
            raise Broken(
                "not_initialized",
                "this repository has no workflow state",
                hint="run `git workflow init`, or `git workflow sync` to fetch your team's state",
            )
        self.commit = commit
        self.tree = repo.objects.tree_of(commit)
        version = (self.read(layout.FORMAT_PATH) or b"").strip()
        if not version.isdigit():
            raise damaged(f"{name} names no format version")
        self.format = int(version)
        if not 1 <= self.format <= layout.FORMAT:
            raise fields.too_new(f"the state has format {self.format}")
        # 0.1.0 knows no such number, and would leave it in place while it writes its own agenda.
        rules = None
        if self.format > 1:
            rules = repo.objects.read(f"{self.tree}:{layout.RULES_PATH}")
        self.has_own_agenda = rules == b"%d\n" % layout.RULES
        self._settings: SettingsJson | None = None
        self._links: dict[str, bytes] = {}

    def read(self, path: str) -> bytes | None:
        return self.repo.objects.read(f"{self.tree}:{path}")

    def names(self, directory: str) -> list[str]:
        return list(self.repo.objects.tree(f"{self.tree}:{directory}"))

    def load(self, path: str) -> Any:
        """Parse the JSON at a path. None if there is no such file."""
        raw = self.read(path)
        if raw is None:
            return None
        try:
            return json.loads(raw)
        except (ValueError, RecursionError):
            raise damaged(f"{path} is not JSON") from None

    @property
    def settings(self) -> SettingsJson:
        """The policy, the project's id and baseline, and the canonical files: all that the guard
        needs.
        """
        if self._settings is None:
            stored = self.load(layout.SETTINGS_PATH)
            if stored is None:
                raise damaged("its agenda is missing")
            self._settings = fields.complete(stored, "Settings", "the policy")
        return self._settings

    def is_pinned_version(self) -> bool:
        """Does the policy pin this version, or none?"""
        return self.settings["toolVersion"] in (None, __version__)

    def require_pinned_version(self) -> None:
        if not self.is_pinned_version():
            pinned = self.settings["toolVersion"]
            raise Broken(
                "tool_version_mismatch",
                f"the policy pins git workflow {pinned}, and this is {__version__}",
                hint=(
                    f"install {pinned}, or move the pin with `git workflow policy set toolVersion"
                    f" {__version__}`"
                ),
            )

    def require_writable_format(self) -> None:
        """Refuse a write that would raise the format of a shared state.

        That locks older versions out, so a person decides it with `doctor --repair`.
        """
        if self.format < layout.FORMAT and local.is_shared(self.repo):
            raise Broken(
                "format_outdated",
                f"the state has format {self.format}, and git workflow {__version__} writes format"
                f" {layout.FORMAT}",
                hint=(
                    "upgrade your CI jobs and servers, then run `git workflow doctor --repair`; "
                    "from then on, everyone who shares the state needs this version"
                ),
            )

    def stored(self, record_id: str) -> Json:
        """A record as it is stored and hashed, without later fields that hold their defaults."""
        record = self.load(layout.record_path(record_id))
        if record is None:
            raise damaged(f"{record_id} is missing")
        if not isinstance(record, dict) or "kind" not in record:
            raise damaged(f"{record_id} is no record")
        return record

    def record(self, record_id: str) -> RecordJson:
        """A record with all its fields."""
        return fields.complete_record(self.stored(record_id))

    def task(self, record_id: str) -> TaskJson:
        record = self.record(record_id)
        if record["kind"] != "task":
            raise _wrong_kind(record_id, "Task")
        return record

    def exception(self, record_id: str) -> ExemptionJson:
        record = self.record(record_id)
        if record["kind"] != "exception":
            raise _wrong_kind(record_id, "Exemption")
        return record

    def divergence(self, record_id: str) -> DivergenceJson:
        record = self.record(record_id)
        if record["kind"] != "divergence":
            raise _wrong_kind(record_id, "Divergence")
        return record

    def project(self) -> ProjectJson:
        record = self.record(layout.PROJECT_ID)
        if record["kind"] != "project":
            raise _wrong_kind(layout.PROJECT_ID, "Project")
        return record

    def knowledge_map(self) -> KnowledgeMapJson:
        record = self.record(layout.MAP_ID)
        if record["kind"] != "knowledge_map":
            raise _wrong_kind(layout.MAP_ID, "KnowledgeMap")
        return record

    def has(self, record_id: str) -> bool:
        return self.repo.objects.id(f"{self.tree}:{layout.record_path(record_id)}") is not None

    def entry(self, record_id: str) -> Entry | None:
        """The agenda's entry, which only an open record has."""
        entry: Entry | None = self.load(layout.entry_path(record_id))
        return entry

    def linked_entries(self, kind: str, key: str = "") -> list[Entry]:
        """The entries of the open records that have this link, oldest first."""
        return [entry for entry in map(self.entry, self.linked(kind, key)) if entry]

    def started_tasks(self) -> list[TaskJson]:
        """The open Tasks of which a Step has started, oldest first."""
        return [self.task(name) for name in self.linked("started")]

    def is_excepted(self, commit: str) -> bool:
        """Does an approved exception name this commit?"""
        return any(name.startswith("EXC-") for name in self.linked("commit", commit))

    def tasks_with(self, commit: str) -> list[str]:
        """The ids of the Tasks whose records name this commit."""
        return [name for name in self.linked("commit", commit) if name.startswith("TASK-")]

    def linked(self, kind: str, key: str = "") -> list[str]:
        """The ids of the records that have this link, oldest first."""
        directory, _, prefix = layout.link_prefix(kind, key).rpartition("/")
        if directory not in self._links:
            self._links[directory] = self.read(directory) or b""
        # A link's name has one space, so its mode and prefix find it in the raw tree, whatever else
        # that holds.
        found = self._links[directory].split(b"100644 " + os.fsencode(prefix))[1:]
        return [os.fsdecode(rest.partition(b"\0")[0]) for rest in found]

    def branch_entry(self, branch: str | None) -> Entry | None:
        """The entry of the open Task that owns a branch."""
        if not branch:
            return None
        entries = self.linked_entries("branch", branch)[::-1]
        if len(entries) > 1:  # two clones gave their Tasks one branch name
            entries.sort(key=lambda entry: not self._is_authorized_here(entry))
        return entries[0] if entries else None

    def _is_authorized_here(self, entry: Entry) -> bool:
        approvals = self.task(entry["id"])["authorizations"]
        return any(
            local.is_trusted(self.repo, approval["binds"]["definitionHash"])
            for approval in approvals
        )

    def ranking(self, directory: str = "agenda") -> Ranking:
        ranking: Ranking = self.load(f"{directory}/{layout.RANKING}") or {}
        return ranking

    def count(self, lane: Lane) -> int:
        return sum(count for _, _, count in self.ranking().get(lane, []))

    def lane(self, lane: Lane) -> Iterator[Entry]:
        """A lane's entries, best first.

        It reads only the directories that lead to the ones taken.
        """
        frontier = [("", "agenda")]
        while frontier:
            _, path = frontier.pop()
            if path.count("/") < 3:
                frontier += [
                    (rank, f"{path}/{name}") for rank, name, _ in self.ranking(path).get(lane, [])
                ]
                frontier.sort(reverse=True)
            elif entry := self.load(path):
                yield entry

    def entries(self) -> Iterator[Entry]:
        for lane in layout.LANES:
            yield from self.lane(lane)

    def ids(self) -> list[str]:
        """Every record's id, in order. This is the one read whose cost grows with the state."""
        paths = self.repo.git(
            "ls-tree", "-r", "-z", "--full-tree", "--name-only", f"{self.tree}:records"
        )
        return sorted(path.rpartition("/")[2] for path in paths.split("\0")[:-1])

    def resolve(self, text: str, prefix: str = "") -> str:
        """Find the one id that `text` is, begins or ends, among those that start with `prefix`."""
        found = self._matching_ids(text.strip().upper(), prefix)
        if len(found) > 1:
            raise BadInput(
                "ambiguous_id", f"{text} matches {listed(found, 5)}", hint="give more of the id"
            )
        if not found:
            what = f"{prefix}… record" if prefix else "record"
            raise BadInput(
                "unknown_id",
                f"no {what} matches the id '{text}'",
                hint="`git workflow status` and `git workflow task list --all` show the ids",
            )
        return found[0]

    def _matching_ids(self, wanted: str, prefix: str) -> list[str]:
        """An id's end names its folder, so only a start needs the list of all ids."""
        if not wanted:
            return []
        ending = []
        if len(wanted) > 1 and wanted[-2:].isalnum():
            neighbours = self.names(f"records/{layout.fan(wanted)}")
            ending = [
                name
                for name in neighbours
                if name.startswith(prefix) and name.upper().endswith(wanted)
            ]
        if exact := [name for name in ending if name.upper() == wanted]:
            return exact[:1]
        may_be_a_start = len(wanted) < 8 and wanted.startswith("01")  # as every ULID begins
        if ending and not may_be_a_start:
            return ending
        return [
            name for name in self.ids() if name.startswith(prefix) and _begins_or_ends(name, wanted)
        ]


def _begins_or_ends(record_id: str, wanted: str) -> bool:
    whole, ulid = record_id.upper(), record_id[-26:]
    return whole.endswith(wanted) or whole.startswith(wanted) or ulid.startswith(wanted)


def _wrong_kind(record_id: str, kind: str) -> Broken:
    return damaged(f"{record_id} is named where a {kind} should be")


def is_initialized(repo: Repo) -> bool:
    """Has this clone a state? A deleted one counts while its backup is there.

    That keeps anyone from starting a second project over it.
    """
    return any(repo.objects.id(ref) for ref in (layout.STATE_REF, layout.BACKUP_REF))
