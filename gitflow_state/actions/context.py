"""Who acts on which repository, and the steps that every action shares."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Self, TypeVar

from gitflow_state.agenda.reading import next_for
from gitflow_state.errors import BadInput, Conflict, Refusal
from gitflow_state.git.repo import Repo
from gitflow_state.hosts import presence
from gitflow_state.state import detours, layout, local, reports
from gitflow_state.state.reader import State
from gitflow_state.store.reading import current_state, open_state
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
    """Who acts, on which repository. Use it as a context manager.

    `expected_revision` applies to the record that the next action names.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        actor: str | None = None,
        expected_revision: int | None = None,
        *,
        via: "Via | None" = None,
    ) -> None:
        self.via: Via = via or presence.via()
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
            raise BadInput(
                "actor_missing",
                "no one is named as the actor",
                hint="pass --actor NAME, or set user.name",
            )
        return name.strip()

    def beside(self, path: str) -> "Context":
        """Return a context for the same actor in another worktree."""
        other = Context(path, self._actor, via=self.via)
        other.warnings = self.warnings
        other._end_detour()
        return other

    @contextmanager
    def on_branch(self, branch: str) -> Iterator["Context"]:
        """Yield the context of the worktree that holds `branch`.

        If none does, this one takes it.
        """
        from gitflow_state.workspace import checkout

        if path := checkout.held_elsewhere(self.repo, branch):
            with self.beside(path) as other:
                yield other
            return
        if self.repo.branch != branch or not self.repo.top:
            self.warnings += checkout.switch(self.repo, branch)
        yield self

    def state(self) -> State:
        return current_state(self.repo)

    def _end_detour(self) -> None:
        """Put the work tree back, if a command was killed while its checks ran."""
        if detours.is_open(self.repo):
            from gitflow_state.workspace.detours import recover

            self.warnings += recover(self.repo)

    def snapshot(self, *, any_version: bool = False) -> "Snapshot":
        """The records, for deciding what to do before the lock is taken."""
        from gitflow_state.store.snapshot import Snapshot

        self._end_detour()
        state = self.state()
        if not any_version:
            state.require_pinned_version()
            state.require_writable_format()
        snapshot = Snapshot(state, self.actor)
        snapshot.via = self.via
        return snapshot

    @contextmanager
    def transaction(self, event: str, *, any_version: bool = False) -> Iterator["Transaction"]:
        """Commit what the block changes, unless it raises.

        `any_version` is for moving the policy's pin.
        """
        from gitflow_state.evidence import riders
        from gitflow_state.store.lock import locked
        from gitflow_state.store.transaction import Transaction

        actor = self.actor
        State(self.repo)  # says that `init` is missing before the lock makes a folder
        self._end_detour()
        with locked(self.repo):
            self.repo.reread(keep_config=True)
            state = open_state(self.repo)
            transaction = Transaction(self.repo, state, actor, event)
            transaction.via = self.via
            transaction.clone = local.clone_id(self.repo) or None
            if not any_version:
                state.require_pinned_version()
            if state.is_pinned_version():
                state.require_writable_format()
                transaction.format = layout.FORMAT
            yield transaction
            if state.settings["standing"]:
                from gitflow_state.evidence import by_rule  # 5 ms

                by_rule.authorize_asked(transaction)
            changed = transaction.commit()
            riders.add_to_gates(transaction, changed)
            if changed and transaction.format != state.format:
                self.warnings.append(
                    f"the state now has format {transaction.format}, which older versions cannot"
                    " read"
                )
            self.expected_revision = None

    def expect(self, record: R) -> R:
        """Return the record that an action names, unless its revision is not the expected one, or
        it diverged.
        """
        if self.expected_revision not in (None, record.revision):
            raise Conflict(
                "revision_conflict",
                f"{record.id} is at revision {record.revision}, not {self.expected_revision}",
                hint=f"read it again with `git workflow show {record.id}`, then decide afresh",
            )
        if divergences := open_state(self.repo).linked("diverged", record.id):
            raise Conflict(
                "diverged",
                f"two clones changed {record.id}, and no one has chosen between the versions",
                hint=f"`git workflow resolve --id {divergences[0]}` shows both",
            )
        return record

    def choose(self, state: State, text: str | None, prefix: str, *statuses: str) -> str:
        """Return the id that `text` names; else the current branch's Task; else the only open
        candidate.

        Candidates in one of `statuses` come before the others.
        """
        if text is not None:
            return state.resolve(text, prefix)
        if prefix in ("", "TASK-") and (own := state.branch_entry(self.repo.branch)):
            return own["id"]
        found = _first_open(state, prefix, statuses)
        if statuses and not found:
            found = _first_open(state, prefix, ())
        if len(found) > 1:
            raise BadInput(
                "ambiguous_id", f"this could mean {listed(found, 3)}", hint="name one with --id"
            )
        if not found:
            noun = _NOUNS.get(prefix, "record")
            raise Refusal(
                "nothing_open", f"no {noun} is open", hint="`git workflow next` says what to do"
            )
        return found[0]

    def in_repair(self, task_id: str, failure: Refusal) -> Refusal:
        """Complete the refusal of a command whose failure has opened a repair Step."""
        failure.hint = f"a repair Step is open for this: run `git workflow next --id {task_id}`"
        failure.extra = self.outcome(task_id)
        return failure

    def task(self, snapshot: "Snapshot", text: str | None, *statuses: str) -> "Task":
        from gitflow_state.model.task import Task

        return self.expect(
            snapshot.get(Task, self.choose(snapshot.state, text, "TASK-", *statuses))
        )

    def unchanged(self, transaction: "Transaction", earlier: R) -> R:
        """Return a record again, after slow work without the lock, and refuse if it has changed."""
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


def _first_open(state: State, prefix: str, statuses: tuple[str, ...]) -> list[str]:
    """List a few ids of open records, enough to say that there are several."""
    entries = (entry for entry in state.entries() if entry["id"].startswith(prefix))
    if statuses:
        entries = (entry for entry in entries if entry["status"] in statuses)
    return [entry["id"] for entry in islice(entries, 4)]
