"""Who acts on which repository, and the steps that every action shares."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Self, TypeVar, cast

from gitflow_state.agenda.reading import next_for
from gitflow_state.errors import BadInput, Conflict, Refusal
from gitflow_state.git.repo import Repo
from gitflow_state.hosts import presence
from gitflow_state.state import layout, local, reports
from gitflow_state.state.reader import State
from gitflow_state.store.reading import open_state
from gitflow_state.values import Json, listed

# Reads must not pay for pydantic, so the store is imported only by the methods that need it.
if TYPE_CHECKING:
    from gitflow_state.model.base import Record, Via
    from gitflow_state.model.task import Task
    from gitflow_state.store.snapshot import Snapshot
    from gitflow_state.store.transaction import Transaction

R = TypeVar("R", bound="Record")
_NOUNS = {"TASK-": "Task", "MS-": "Milestone", "DISC-": "Discovery", "REV-": "Review"}


class Context:
    """Use it as a context manager. `expected_revision` applies to the record that the next action names."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        actor: str | None = None,
        expected_revision: int | None = None,
        *,
        via: "Via | None" = None,
    ) -> None:
        self.via = via or cast("Via", presence.via())
        self.repo = Repo(path)
        self.expected_revision = expected_revision
        self._actor = actor
        self.warnings: list[str] = []  # for the next outcome

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.repo.close()

    @property
    def actor(self) -> str:
        name = self._actor or os.environ.get("GIT_WORKFLOW_ACTOR") or self.repo.config("user.name")
        if not name or not name.strip():
            raise BadInput("actor_missing", "no one is named as the actor", hint="pass --actor NAME, or set user.name")
        return name.strip()

    def beside(self, path: str) -> "Context":
        """The same actor in another worktree."""
        other = Context(path, self._actor, via=self.via)
        other.warnings = self.warnings
        return other

    def state(self) -> State:
        self.repo.reread()
        return open_state(self.repo)

    def snapshot(self, *, any_version: bool = False) -> "Snapshot":
        """The records, for deciding what to do before the lock is taken."""
        from gitflow_state.store.snapshot import Snapshot

        state = self.state()
        if not any_version:
            state.require_pinned_version()
            state.require_writable_format()
        snapshot = Snapshot(state, self.actor)
        snapshot.via = self.via
        return snapshot

    @contextmanager
    def transaction(self, event: str, *, any_version: bool = False) -> Iterator["Transaction"]:
        """Commits what the block changed, unless it raises. `any_version` is for moving the policy's pin."""
        from gitflow_state.store.lock import locked
        from gitflow_state.store.transaction import Transaction
        from gitflow_state.workers import reviewers

        actor, commands = self.actor, reviewers.configured(self.repo)
        State(self.repo)  # says that `init` is missing before the lock makes a folder
        with locked(self.repo):
            state = self.state()
            transaction = Transaction(self.repo, state, actor, event)
            transaction.via, transaction.clone = self.via, local.clone_id(self.repo) or None
            if not any_version:
                state.require_pinned_version()
            if state.is_pinned_version():
                state.require_writable_format()
                transaction.format = layout.FORMAT
            yield transaction
            changed = transaction.commit()
            reviewers.add_to_gates(self.repo, commands, changed)
            if changed and transaction.format != state.format:
                self.warnings.append(f"the state now has format {transaction.format}, which older versions cannot read")
            self.expected_revision = None

    def expect(self, record: R) -> R:
        if self.expected_revision not in (None, record.revision):
            raise Conflict(
                "revision_conflict",
                f"{record.id} is at revision {record.revision}, not {self.expected_revision}",
                hint=f"read it again with `git workflow show {record.id}`, then decide afresh",
            )
        for divergence in open_state(self.repo).linked("diverged", record.id):
            raise Conflict(
                "diverged",
                f"two clones changed {record.id}, and no one has chosen between the versions",
                hint=f"`git workflow resolve --id {divergence}` shows both",
            )
        return record

    def choose(self, state: State, text: str | None, prefix: str, *statuses: str) -> str:
        """The id that `text` names; else the current branch's Task; else the only open candidate."""
        if text is not None:
            return state.resolve(text, prefix)
        if "TASK-".startswith(prefix) and (own := state.branch_entry(self.repo.branch)):
            return str(own["id"])
        for wanted in (statuses, ()) if statuses else ((),):
            entries = (
                e for e in state.entries() if e["id"].startswith(prefix) and (not wanted or e["status"] in wanted)
            )
            found = [entry["id"] for entry in islice(entries, 4)]
            if len(found) > 1:
                raise BadInput("ambiguous_id", f"this could mean {listed(found, 3)}", hint="name one with --id")
            if found:
                return str(found[0])
        raise Refusal(
            "nothing_open", f"no {_NOUNS.get(prefix, 'record')} is open", hint="`git workflow next` says what to do"
        )

    def task(self, snapshot: "Snapshot", text: str | None, *statuses: str) -> "Task":
        from gitflow_state.model.task import Task

        return self.expect(snapshot.get(Task, self.choose(snapshot.state, text, "TASK-", *statuses)))

    def unchanged(self, transaction: "Transaction", earlier: R) -> R:
        """The record again, after slow work without the lock. What was checked must still be what is recorded."""
        record = transaction.get(type(earlier), earlier.id)
        if record.revision != earlier.revision:
            raise Conflict(
                "revision_conflict",
                f"{record.id} changed while this command ran, so nothing was recorded",
                hint=f"run `git workflow next --id {record.id}`",
            )
        return record

    def outcome(self, record_id: str, **more: object) -> Json:
        """The answer of every write."""
        state = self.state()
        record = state.record(record_id)
        answer = {"id": record_id, "revision": record["revision"], "status": record["status"]}
        upcoming = next_for(state, record_id)
        upcoming["warnings"] += self.warnings
        self.warnings.clear()
        return {**answer, **reports.revealed(self.repo, more), "next": upcoming}
