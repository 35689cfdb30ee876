"""Another clone's state is input.

This checks what it changes, at a cost that follows the change.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from gitflow_state.audit import consistency, shape, signatures
from gitflow_state.audit.auditor import Auditor, Doubt
from gitflow_state.errors import Broken, Refusal
from gitflow_state.model.base import Record
from gitflow_state.model.divergence import Divergence
from gitflow_state.model.project import Project
from gitflow_state.model.redaction import Redaction
from gitflow_state.rules import divergence, succession
from gitflow_state.state import layout, local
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
    """Report damage as the incoming state's. Only reading that state belongs in the block."""
    try:
        yield
    except Broken as error:
        if error.code not in ("store_damaged", "object_too_large"):
            raise
        raise rejected(error.message.removeprefix("the workflow state is damaged: ")) from None


def _files(
    bases: list[State], new: State, directory: str, depth: int
) -> Iterator[tuple[str, str | None]]:
    """Yield the files below a directory that differ from a base's, with their new ids.

    Check each as it comes.
    """
    objects, seen = new.repo.objects, set()
    earlier = [objects.id(f"{base.tree}:{directory}") for base in bases]
    for before in earlier or [None]:
        for path, blob in objects.differences(before, objects.id(f"{new.tree}:{directory}"), depth):
            if path not in seen:
                seen.add(path)
                yield f"{directory}/{path}", blob


def versions_in(snapshots: list[Snapshot], record_id: str) -> list[Record]:
    """List a record as each of these states has it, if it does."""
    return [snapshot.record(record_id) for snapshot in snapshots if snapshot.state.has(record_id)]


@dataclass
class Incoming:
    """What `theirs` has changed since the newest states, `bases`, that this clone shares."""

    theirs: Snapshot
    bases: list[Snapshot]
    auditor: Auditor
    records: list[Record] = field(default_factory=list)
    blobs: dict[str, str | None] = field(default_factory=dict)
    doubts: dict[str, Doubt] = field(default_factory=dict)

    def may_displace(self, old: Record, new: Record) -> bool:
        """May `new` take the place of `old`?

        Policy changes that were made apart must also have the proof that the displaced policy asks
        for.
        """
        if isinstance(old, Project) and isinstance(new, Project):
            apart = [change.approval for change in new.changes if change not in old.changes]
            if not apart or not all(self.auditor.meets(approval, old.policy) for approval in apart):
                return new.changes[: len(old.changes)] == old.changes
        return succession.is_displaceable(old, new)

    def divergences(self, record_id: str) -> list[Divergence]:
        """List their Divergences about a record.

        The links that lead to them are only their word.
        """
        names = self.theirs.state.linked("kept", record_id)
        found = [self.theirs.get(Divergence, name) for name in names if shape.is_id(name)]
        return [one for one in found if one.record_id == record_id]

    def _rewrite(self, new: Record) -> str | None:
        """Say how a version fails to follow a shared one.

        It need not if a Divergence keeps one that does.
        """
        for old in versions_in(self.bases, new.id):
            why = succession.rewrite(old, new)
            if why and not (
                self._is_kept(old, new)
                and new.revision > old.revision
                and self.may_displace(old, new)
            ):
                return why
        return None

    def _is_kept(self, old: Record, new: Record) -> bool:
        kept = [version for one in self.divergences(new.id) for version in divergence.versions(one)]
        return any(
            version.dump() != new.dump() and not succession.rewrite(old, version)
            for version in kept
        )

    def faults(self, *, thorough: bool) -> list[str]:
        """List what is wrong.

        Unless `thorough`, closed records are left to `verify`, and a forged one is doubted.
        """
        if faults := self._each(
            lambda record: shape.malformed(record) or shape.dangling(record, self.theirs)
        ):
            return faults
        if why := self.auditor.project_fault or self._backdated_change():
            return [why]
        return self._each(lambda record: self._fault(record, thorough))

    def _backdated_change(self) -> str | None:
        """Find a new policy change or redaction by a key that had expired when we last looked."""
        if not self.bases or not self.auditor.has_expiring_keys:
            return None
        changes = self.theirs.project.changes[len(self.bases[0].project.changes) :]
        new = [change.approval for change in changes]
        new += [one.approval for one in self.records if isinstance(one, Redaction) and one.approval]
        given = [signatures.of_approval(part) for approval in new for part in approval.parts()]
        # A server never syncs, and sees each push as it is made.
        name = self.auditor.expired_among(given, local.last_synced(self.theirs.state.repo))
        return name and f"a new policy change or redaction is signed by the expired key of {name}"

    def _each(self, check: Callable[[Record], str | None]) -> list[str]:
        return [f"{record.id}: {why}" for record in self.records if (why := check(record))]

    def _fault(self, record: Record, thorough: bool) -> str | None:
        if why := self._rewrite(record) or consistency.hazard(record, self.theirs):
            return why
        if not thorough and record.status in ("merged", "cancelled", "concluded", "approved"):
            return None
        if doubt := self.auditor.doubt(record):
            self.doubts[record.id] = doubt
            if doubt.forged and thorough:
                return doubt.why
        return None


def examine(
    theirs: State, bases: list[State], *, thorough: bool, genuine: Iterable[str] = ()
) -> Incoming:
    """Raise a `Refusal` unless every change since `bases` is one that the tool could have made.

    `genuine` are the signatures that this clone has checked before it redacted what they cover.
    """
    snapshot = Snapshot(theirs)
    found = Incoming(snapshot, [Snapshot(base) for base in bases], Auditor(snapshot))
    found.auditor.seen_genuine.update(genuine)
    with as_input():
        found.records = list(_changed_records(snapshot, bases))
        found.blobs = dict(_added_blobs(theirs, bases))
        if faults := found.faults(thorough=thorough):
            raise rejected(*faults)
    return found


def _changed_records(theirs: Snapshot, bases: list[State]) -> Iterator[Record]:
    for path, blob in _files(bases, theirs.state, "records", 3):
        record_id = path.rpartition("/")[2]
        if blob is None:
            raise rejected(f"{path} was deleted")
        if path != layout.record_path(record_id):
            raise rejected(f"{path} was put in the wrong place")
        record = theirs.record(record_id)
        if record.project_id != theirs.project.project_id:
            raise rejected(f"{record_id} belongs to another project")
        yield record


def _added_blobs(theirs: State, bases: list[State]) -> Iterator[tuple[str, str]]:
    for path, blob in _files(bases, theirs, "blobs", 2):
        if (
            blob is None
            or path != layout.blob_path(blob)
            or theirs.repo.objects.id(blob + "^{blob}") != blob
        ):
            raise rejected(f"{path}, which an exception needs, was changed")
        yield path, blob
