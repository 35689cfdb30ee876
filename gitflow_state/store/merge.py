"""Takes records from another clone's state.

Its agenda and links are never taken: they are derived here.
"""

from gitflow_state.git.repo import Repo
from gitflow_state.model.base import Record
from gitflow_state.state import layout
from gitflow_state.state.reader import State
from gitflow_state.store.objects import ObjectBatch
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json, canonical


class Merge(Transaction):
    """A transition on top of both `ours` and the commit `theirs`.

    Without `ours`, it replaces what the ref holds.
    """

    def __init__(
        self, repo: Repo, ours: State | None, theirs: State, actor: str, event: str
    ) -> None:
        super().__init__(repo, ours, actor, event)
        self._theirs = theirs
        self.format = max(ours.format, theirs.format) if ours else theirs.format
        self._old = repo.objects.id(layout.STATE_REF)
        self._taken: dict[str, Json] = {}

    def take(self, record: Record) -> None:
        """Put a version in force with the revision that it has."""
        if self._state and self._state.has(record.id):
            self.record(record.id)
        self._taken[record.id] = record.dump()
        self.add(record)

    def stamp(self, record: Record) -> bool:
        taken = self._taken.get(record.id)
        if taken is None:
            return super().stamp(record)
        if record.dump() != taken:
            record.revision, record.updated_at = taken["revision"] + 1, self.now
        # By bytes, so that clones agree on one spelling of a record that validation tidies.
        return self._state is None or self._state.read(layout.record_path(record.id)) != canonical(
            record.dump()
        )

    def commit(self) -> list[Record]:
        self.write(changed := self._settle())
        return changed

    def _advance(
        self, batch: ObjectBatch, tree: str, changed: list[Record]
    ) -> tuple[str, str | None]:
        ours, theirs = self._state, self._theirs
        behind = ours is None or self.repo.is_ancestor(ours.commit, theirs.commit)
        if behind and (tree == theirs.tree or self._only_follows_an_older_format()):
            return theirs.commit, self._old
        if ours and self.format < layout.FORMAT:
            ours.require_writable_format()
        if ours and not behind:
            parents = [ours.commit, theirs.commit]
        else:
            parents = [theirs.commit]
        return batch.commit(tree, parents, self.actor, self._message(changed)), self._old

    def _only_follows_an_older_format(self) -> bool:
        """Is their commit of an older format, and has it every record as merged?

        Then it is taken as it is. This version never reads its agenda, and the older one needs it.
        """
        return self.format < layout.FORMAT and all(
            self._theirs.read(layout.record_path(name)) == canonical(record.dump())
            for name, record in self.records.items()
        )
