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


def damaged(what: str) -> Broken:
    return Broken("store_damaged", f"the workflow state is damaged: {what}", hint="run `git workflow doctor`")


class State:
    """It shows the agenda as it is stored. `store.reading.open_state` gives one that this version's rules derived."""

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
        rules = repo.objects.read(f"{self.tree}:{layout.RULES_PATH}") if self.format > 1 else None
        self.has_own_agenda = rules == b"%d\n" % layout.RULES
        self._settings: Json | None = None
        self._links: dict[str, bytes] = {}

    def read(self, path: str) -> bytes | None:
        return self.repo.objects.read(f"{self.tree}:{path}")

    def names(self, directory: str) -> list[str]:
        return list(self.repo.objects.tree(f"{self.tree}:{directory}"))

    def load(self, path: str) -> Json | None:
        raw = self.read(path)
        try:
            value: Json | None = None if raw is None else json.loads(raw)
        except (ValueError, RecursionError):
            raise damaged(f"{path} is not JSON") from None
        return value

    @property
    def settings(self) -> Json:
        """The policy, the project's id and baseline, and the canonical files: all that the guard needs."""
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
                hint=f"install {pinned}, or move the pin with `git workflow policy set toolVersion {__version__}`",
            )

    def require_writable_format(self) -> None:
        """A write raises the format, which locks older versions out. Where others share the state, someone decides."""
        if self.format < layout.FORMAT and local.is_shared(self.repo):
            raise Broken(
                "format_outdated",
                f"the state has format {self.format}, and git workflow {__version__} writes format {layout.FORMAT}",
                hint="upgrade your CI jobs and servers, then run `git workflow doctor --repair`; "
                "from then on, everyone who shares the state needs this version",
            )

    def stored(self, record_id: str) -> Json:
        """A record as it is stored and hashed, without the later fields that hold their defaults."""
        record = self.load(layout.record_path(record_id))
        if record is None:
            raise damaged(f"{record_id} is missing")
        if not isinstance(record, dict) or "kind" not in record:
            raise damaged(f"{record_id} is no record")
        return record

    def record(self, record_id: str) -> Json:
        """A record with all its fields."""
        return fields.complete_record(self.stored(record_id))

    def has(self, record_id: str) -> bool:
        return self.repo.objects.id(f"{self.tree}:{layout.record_path(record_id)}") is not None

    def entry(self, record_id: str) -> Json | None:
        """The agenda's entry, which only an open record has."""
        return self.load(layout.entry_path(record_id))

    def linked(self, kind: str, key: str = "") -> list[str]:
        """The ids of the records that have this link, oldest first."""
        directory, _, prefix = layout.link_prefix(kind, key).rpartition("/")
        if directory not in self._links:
            self._links[directory] = self.read(directory) or b""
        # A link's name has one space, so its mode and prefix find it in the raw tree, whatever else that holds.
        found = self._links[directory].split(b"100644 " + os.fsencode(prefix))[1:]
        return [rest[: rest.index(0)].decode() for rest in found]

    def branch_entry(self, branch: str | None) -> Json | None:
        """The entry of the open Task that owns a branch."""
        owners = self.linked("branch", branch) if branch else []
        entries = [entry for entry in map(self.entry, reversed(owners)) if entry]
        if len(entries) > 1:  # two clones gave their Tasks one branch name
            entries.sort(key=lambda entry: not self._is_authorized_here(entry))
        return entries[0] if entries else None

    def _is_authorized_here(self, entry: Json) -> bool:
        hashes = [yes["binds"]["definitionHash"] for yes in self.record(entry["id"])["authorizations"]]
        return any(local.is_trusted(self.repo, one) for one in hashes)

    def ranking(self, directory: str = "agenda") -> Json:
        """For each lane, a directory's children as `[best rank, name, count]`, best first."""
        return self.load(f"{directory}/{layout.RANKING}") or {}

    def count(self, lane: str) -> int:
        return sum(count for _, _, count in self.ranking().get(lane, []))

    def lane(self, lane: str) -> Iterator[Json]:
        """A lane's entries, best first. It reads only the directories that lead to the ones taken."""
        frontier = [("", "agenda")]
        while frontier:
            _, path = frontier.pop()
            if path.count("/") < 3:
                frontier += [(rank, f"{path}/{name}") for rank, name, _ in self.ranking(path).get(lane, [])]
                frontier.sort(reverse=True)
            elif entry := self.load(path):
                yield entry

    def entries(self) -> Iterator[Json]:
        for lane in layout.LANES:
            yield from self.lane(lane)

    def ids(self) -> list[str]:
        """Every record's id, in order. This is the one read whose cost grows with the state."""
        paths = self.repo.git("ls-tree", "-r", "-z", "--full-tree", "--name-only", f"{self.tree}:records")
        return sorted(path.rpartition("/")[2] for path in paths.split("\0")[:-1])

    def resolve(self, text: str, prefix: str = "") -> str:
        """The id that `text` is, or uniquely begins or ends, among the ids that start with `prefix`."""
        wanted = text.strip().upper()
        names = self.names(f"records/{layout.fan(wanted)}") if len(wanted) > 1 and wanted[-2:].isalnum() else []
        found = [name for name in names if name.startswith(prefix) and name.upper().endswith(wanted)]
        if exact := [name for name in found if name.upper() == wanted]:
            return exact[0]
        if wanted and (not found or (len(wanted) < 8 and wanted.startswith("01"))):  # as every ULID does
            found = [
                name
                for name in self.ids()
                if name.startswith(prefix)
                and (name.upper().endswith(wanted) or name.upper().startswith(wanted) or name[-26:].startswith(wanted))
            ]
        if len(found) > 1:
            raise BadInput("ambiguous_id", f"{text} matches {listed(found, 5)}", hint="give more of the id")
        if not found:
            raise BadInput(
                "unknown_id",
                f"no {prefix + '… ' if prefix else ''}record matches the id '{text}'",
                hint="`git workflow status` and `git workflow task list --all` show the ids",
            )
        return found[0]
