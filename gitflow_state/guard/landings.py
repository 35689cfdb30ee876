"""Finds finished Tasks in a history: as they were accepted, or rebased or squashed.

Links only suggest where to look. A commit is a Task's by what its record binds, or by a replay of
that.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial

from gitflow_state.git.changes import Changes, Commit
from gitflow_state.git.changes import commits as history
from gitflow_state.git.scratch import replays
from gitflow_state.guard.suspects import Suspect, Suspects, changes_hash
from gitflow_state.state import doubts
from gitflow_state.state.reader import State, damaged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from gitflow_state.state.record_types import (
        ExemptionJson,
        RecordJson,
        ResultJson,
        TaskJson,
        WorkJson,
    )


Distrust = Callable[["RecordJson"], str | None]


def is_same_change(state: State, work: WorkJson, base: str, head: str, changes: Changes) -> bool:
    """Is `base..head`, which makes `changes`, the change of this Work or Result?"""
    if changes_hash(changes) == work["changesHash"]:
        return True
    return replays(state.repo, work["base"], work["tree"], base, head)


def _finished(task: TaskJson) -> tuple[WorkJson, ResultJson]:
    """Return an accepted Task's change as it was last judged, and as it was accepted."""
    if not task["work"] or not task["result"]:
        raise damaged(f"{task['id']} is {task['status']}, and has no Result")
    return task["work"], task["result"]


class Believed:
    """The records that may cover commits.

    `distrust` says why not to believe one; by default, what `sync` found.
    """

    def __init__(self, state: State, distrust: Distrust | None = None) -> None:
        self.state = state
        self.doubts: dict[str, str] = {}
        self._distrust = distrust or partial(doubts.about, state)
        self._records: dict[str, RecordJson | None] = {}

    def record(self, record_id: str) -> RecordJson | None:
        if record_id not in self._records:
            record = self.state.record(record_id)
            if doubt := self._distrust(record):
                self.doubts[record_id] = doubt
            self._records[record_id] = None if doubt else record
        return self._records[record_id]

    def exception(self, record_id: str) -> ExemptionJson | None:
        """An exception that was approved."""
        record = self.record(record_id)
        if record and record["kind"] == "exception" and record["status"] == "approved":
            return record
        return None

    def task(self, record_id: str) -> TaskJson | None:
        """A Task that was authorized, and has not ended without landing."""
        record = self.record(record_id) if record_id.startswith("TASK-") else None
        if (
            record
            and record["kind"] == "task"
            and record["grant"]
            and record["status"] not in ("cancelled", "concluded")
        ):
            return record
        return None

    def tasks(self, kind: str, key: str = "") -> list[TaskJson]:
        """Those with a link, newest first."""
        return [task for task in map(self.task, reversed(self.state.linked(kind, key))) if task]


class Landings:
    """`last` has the last commit of each finished Task that was found, and `owners` the Task of
    each of its commits.

    A lookback, which this class makes itself, looks no further back.
    """

    def __init__(
        self, believed: Believed, commits: list[Commit], is_lookback: bool = False
    ) -> None:
        self._believed, self._state, self._is_lookback = believed, believed.state, is_lookback
        self._commits = {commit.id: commit for commit in commits}
        self._looked_back: dict[str, bool] = {}
        self.owners: dict[str, TaskJson] = {}
        self.last: dict[str, str] = {}
        for commit in commits:
            if commit.id not in self.owners:
                self._find_accepted_head(commit)
        for commit in commits:
            if commit.id not in self.owners and not commit.is_clean_merge:
                self._find_replayed(commit)

    @cached_property
    def _suspects(self) -> Suspects:
        loose = [
            c for c in self._commits.values() if len(c.parents) == 1 and c.id not in self.owners
        ]
        return Suspects(self._state, loose)

    def _is_due(self, task: TaskJson) -> bool:
        """Is it finished, and not found yet?"""
        return bool(
            task["status"] in ("accepted", "merged")
            and task["result"]
            and task["id"] not in self.last
        )

    def _claim(self, task: TaskJson, commit_ids: list[str], last: str) -> None:
        self.last[task["id"]] = last
        self.owners.update(dict.fromkeys(commit_ids, task))

    def _find_accepted_head(self, commit: Commit) -> None:
        for task in filter(self._is_due, self._believed.tasks("commit", commit.id)):
            _, result = _finished(task)
            if result["head"] == commit.id and not self._landed_rebased(task):
                self._claim(task, result["commits"], commit.id)

    def _find_replayed(self, last: Commit) -> None:
        """Look for a run of commits that ends here and is a finished Task, rebased or squashed."""
        linked = list(filter(self._is_due, self._believed.tasks("commit", last.id)))
        if linked and self._claim_recorded(linked[0], last):
            return
        if len(last.parents) != 1:
            return
        for task in linked:
            if self._claim_replayed(Suspect(task["id"], [last], last.changes)):
                return
        for suspect in self._suspects.ending_at(last):
            if self._claim_replayed(suspect):
                return

    def _claim_replayed(self, suspect: Suspect) -> bool:
        task = self._believed.task(suspect.task_id)
        ids = [commit.id for commit in suspect.run]
        if task is None or not self._is_due(task) or not self.owners.keys().isdisjoint(ids):
            return False
        _, result = _finished(task)
        base, head = suspect.run[-1].parents[0], ids[0]
        if not is_same_change(self._state, result, base, head, suspect.changes) or self._is_in(
            task, base
        ):
            return False
        self._claim(task, ids, head)
        return True

    def _claim_recorded(self, task: TaskJson, last: Commit) -> bool:
        """Follow the rebase that a transition recorded, which also holds across renames on the
        base.
        """
        repo = self._state.repo
        work, result = _finished(task)
        fork, head = work["base"], work["head"]
        if head not in self._commits or not repo.is_ancestor(fork, head) or self._is_in(task, fork):
            return False
        if not replays(repo, result["base"], result["tree"], fork, head):
            return False
        self._claim(task, repo.git("rev-list", head, f"^{fork}").split(), head)
        return last.id in self.owners

    def _is_in(self, task: TaskJson, commit: str) -> bool:
        """Is the Task's work in the history of `commit` already? Accepted work counts only once."""
        _, result = _finished(task)
        landed = [result["head"]]
        if task["landing"]:
            landed.append(task["landing"]["commit"])
        if any(self._state.repo.is_ancestor(earlier, commit) for earlier in landed):
            return True
        return self._landed_rebased(task)

    def _landed_rebased(self, task: TaskJson) -> bool:
        """Is a merged Task's change in the history below these commits, under ids that no record
        names?
        """
        if self._is_lookback or not task["landing"] or task["landing"]["commit"] in self._commits:
            return False
        if task["id"] not in self._looked_back:
            parents = {parent for commit in self._commits.values() for parent in commit.parents}
            below = _since_start(self._state, task, parents - self._commits.keys())
            lookback = Landings(self._believed, below, is_lookback=True)
            self._looked_back[task["id"]] = task["id"] in lookback.last
        return self._looked_back[task["id"]]


def _since_start(state: State, task: TaskJson, tips: Collection[str]) -> list[Commit]:
    """List the history of `tips` back to where a finished Task began."""
    if not tips:
        return []
    _, result = _finished(task)
    return history(state.repo, tips, [result["base"], *task["bases"]])


def found_in(
    state: State, commits: list[Commit], distrust: Distrust | None = None
) -> dict[str, str]:
    """The last commit of each finished Task among `commits`."""
    return Landings(Believed(state, distrust), commits).last


def is_in_history(state: State, task: TaskJson, tip: str) -> bool:
    """Is an accepted Task's change in the history of `tip`: merged, squashed or rebased?"""
    repo = state.repo
    work, result = _finished(task)
    if repo.is_ancestor(work["head"], tip):
        return True
    if not has_touched(state, result, tip):
        return False
    return task["id"] in found_in(state, _since_start(state, task, [tip]))


def has_touched(state: State, work: WorkJson, tip: str) -> bool:
    """Has anything since a change's base touched its first file? Git sees that very quickly."""
    if not state.repo.objects.id(work["base"]):
        return False
    paths = [f":(top,literal){file['path']}" for file in work["stat"][:1]]
    walk = ("rev-list", "-1", "--full-history", tip, f"^{work['base']}", "--", *paths)
    return bool(state.repo.git(*walk))
