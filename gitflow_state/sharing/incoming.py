"""Another clone's state is input. This checks what it changes, at a cost that follows the change."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from gitflow_state.audit import consistency
from gitflow_state.audit.auditor import Auditor, Doubt
from gitflow_state.errors import Broken, Refusal
from gitflow_state.model.base import Record
from gitflow_state.model.divergence import Divergence
from gitflow_state.model.project import Project
from gitflow_state.rules import divergence, succession
from gitflow_state.state import layout
from gitflow_state.state.reader import State
from gitflow_state.store.snapshot import Snapshot


def rejected(*faults: str) -> Refusal:
    return Refusal(
        "state_rejected",
        "the incoming workflow state is not valid, so none of it was taken",
        lines=list(faults[:20]),
        hint="have its owner put back the last sound state; docs/teams.md says how",
    )


@contextmanager
def as_input() -> Iterator[None]:
    """The rules assume records that rules made. On others they may fail in any way, which is the input's fault."""
    try:
        yield
    except Broken as error:
        if error.code not in ("store_damaged", "object_too_large"):
            raise
        raise rejected(error.message.removeprefix("the workflow state is damaged: ")) from None
    except (AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise rejected(f"its records do not fit together ({type(error).__name__}: {error})") from None


def _files(bases: list[State], new: State, directory: str, depth: int) -> Iterator[tuple[str, str | None]]:
    """The files below a directory that differ from a base's, each with its new id. Check each as it comes."""
    objects, seen = new.repo.objects, set()
    for before in [objects.id(f"{base.tree}:{directory}") for base in bases] or [None]:
        for path, blob in objects.differences(before, objects.id(f"{new.tree}:{directory}"), depth):
            if path not in seen:
                seen.add(path)
                yield f"{directory}/{path}", blob


def stored(snapshot: Snapshot | None, record_id: str) -> Record | None:
    return snapshot.record(record_id) if snapshot and snapshot.state.has(record_id) else None


@dataclass
class Incoming:
    """What `theirs` has changed since the newest states, `bases`, that it shares with this clone."""

    theirs: Snapshot
    bases: list[Snapshot]
    auditor: Auditor
    records: list[Record] = field(default_factory=list)
    blobs: dict[str, str | None] = field(default_factory=dict)
    doubts: dict[str, Doubt] = field(default_factory=dict)

    def may_displace(self, old: Record, new: Record) -> bool:
        """Policy changes that were made apart must also have the proof that the displaced policy asks for."""
        if isinstance(old, Project) and isinstance(new, Project):
            apart = [change.approval for change in new.changes if change not in old.changes]
            if not apart or not all(self.auditor.meets(approval, old.policy) for approval in apart):
                return new.changes[: len(old.changes)] == old.changes
        return succession.is_displaceable(old, new)

    def _rewrite(self, new: Record) -> str | None:
        """A version may give way to one that does not follow it only if a Divergence keeps it."""
        for old in filter(None, (stored(base, new.id) for base in self.bases)):
            if why := succession.rewrite(old, new):
                keepers = (self.theirs.get(Divergence, name) for name in self.theirs.state.linked("kept", new.id))
                kept = (version for one in keepers if one.record_id == new.id for version in divergence.versions(one))
                is_kept = any(version.dump() != new.dump() and not succession.rewrite(old, version) for version in kept)
                if not (is_kept and new.revision > old.revision and self.may_displace(old, new)):
                    return why
        return None

    def faults(self, *, thorough: bool) -> Iterator[str]:
        """Unless `thorough`, closed records are left to `verify`, and a forged one is only doubted."""
        if why := self.auditor.project_fault:
            yield why
            return
        for record in self.records:
            why = self._rewrite(record) or consistency.hazard(record, self.theirs)
            if isinstance(record, Divergence):
                aside = divergence.versions(record)[1]
                why = why or (None if aside.id == record.record_id else "it keeps a version of another record")
            if not why and (thorough or record.status not in ("merged", "cancelled", "approved")):
                if doubt := self.auditor.doubt(record):
                    self.doubts[record.id] = doubt
                    why = doubt.why if doubt.forged and thorough else None
            if why:
                yield f"{record.id}: {why}"


def examine(theirs: State, bases: list[State], *, thorough: bool) -> Incoming:
    """Raise a `Refusal` unless every change since `bases` is one that the tool could have made."""
    repo, snapshot = theirs.repo, Snapshot(theirs)
    found = Incoming(snapshot, [Snapshot(base) for base in bases], Auditor(snapshot))
    with as_input():
        for path, blob in _files(bases, theirs, "records", 3):
            record_id = path.rpartition("/")[2]
            if blob is None or path != layout.record_path(record_id):
                raise rejected(f"{path} was {'deleted' if blob is None else 'put in the wrong place'}")
            record = snapshot.record(record_id)
            if record.project_id != snapshot.project.project_id:
                raise rejected(f"{record_id} belongs to another project")
            found.records.append(record)
        for path, blob in _files(bases, theirs, "blobs", 2):
            if blob is None or path != f"blobs/{blob[:2]}/{blob[2:]}" or repo.objects.id(blob + "^{blob}") != blob:
                raise rejected(f"{path}, which an exception needs, was changed")
            found.blobs[path] = blob
        if faults := list(found.faults(thorough=thorough)):
            raise rejected(*faults)
    return found
