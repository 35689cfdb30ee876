"""Finds finished Tasks in a history: as they were accepted, or rebased or squashed.

Links only suggest where to look. A commit is a Task's by what its record binds, or by a replay of that.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial

from gitflow_state.git.changes import Changes, Commit
from gitflow_state.git.changes import commits as history
from gitflow_state.git.scratch import replays
from gitflow_state.guard.suspects import Suspect, Suspects, change_hashes
from gitflow_state.state import doubts
from gitflow_state.state.reader import State
from gitflow_state.values import Json

Distrust = Callable[[Json], str | None]


def is_same_change(state: State, result: Json, base: str, head: str, changes: Changes) -> bool:
    """Is `base..head`, which makes `changes`, the change of this Result?"""
    return change_hashes(changes)["changesHash"] == result["changesHash"] or replays(
        state.repo, result["base"], result["tree"], base, head
    )


class Believed:
    """The records that may cover commits. `distrust` says why not to believe one; by default, what `sync` found."""

    def __init__(self, state: State, distrust: Distrust | None = None) -> None:
        self.state = state
        self.doubts: dict[str, str] = {}
        self._distrust = distrust or partial(doubts.about, state.repo)
        self._records: dict[str, Json | None] = {}

    def record(self, record_id: str) -> Json | None:
        if record_id not in self._records:
            record = self.state.record(record_id)
            if doubt := self._distrust(record):
                self.doubts[record_id] = doubt
            self._records[record_id] = None if doubt else record
        return self._records[record_id]

    def exception(self, record_id: str) -> Json | None:
        record = self.record(record_id)
        return record if record and (record["kind"], record["status"]) == ("exception", "approved") else None

    def task(self, record_id: str) -> Json | None:
        """A Task that was authorized, and is not cancelled."""
        task = self.record(record_id) if record_id.startswith("TASK-") else None
        return task if task and task["grant"] and task["status"] != "cancelled" else None

    def tasks(self, kind: str, key: str = "") -> list[Json]:
        """Those with a link, newest first."""
        return [task for task in map(self.task, reversed(self.state.linked(kind, key))) if task]


class Landings:
    """`last` has the last commit of each finished Task that was found, and `owners` the Task of each of its commits.

    A lookback, which this class makes itself, looks no further back.
    """

    def __init__(self, believed: Believed, commits: list[Commit], is_lookback: bool = False) -> None:
        self._believed, self._state, self._is_lookback = believed, believed.state, is_lookback
        self._commits = {commit.id: commit for commit in commits}
        self._looked_back: dict[str, bool] = {}
        self.owners: dict[str, Json] = {}
        self.last: dict[str, str] = {}
        for commit in commits:
            if commit.id not in self.owners:
                self._find_accepted_head(commit)
        for commit in commits:
            if commit.id not in self.owners and not commit.is_clean_merge:
                self._find_replayed(commit)

    @cached_property
    def _suspects(self) -> Suspects:
        loose = [c for c in self._commits.values() if len(c.parents) == 1 and c.id not in self.owners]
        return Suspects(self._state, loose)

    def _is_due(self, task: Json) -> bool:
        """Is it finished, and not found yet?"""
        return bool(task["status"] in ("accepted", "merged") and task["result"] and task["id"] not in self.last)

    def _claim(self, task: Json, commit_ids: list[str], last: str) -> None:
        self.last[task["id"]] = last
        self.owners.update(dict.fromkeys(commit_ids, task))

    def _find_accepted_head(self, commit: Commit) -> None:
        for task in filter(self._is_due, self._believed.tasks("commit", commit.id)):
            if task["result"]["head"] == commit.id and not self._landed_rebased(task):
                self._claim(task, task["result"]["commits"], commit.id)

    def _find_replayed(self, last: Commit) -> None:
        """Look for a run of commits that ends here and is a finished Task, rebased or squashed."""
        linked = list(filter(self._is_due, self._believed.tasks("commit", last.id)))
        if (linked and self._claim_recorded(linked[0], last)) or len(last.parents) != 1:
            return
        if not any(self._claim_replayed(Suspect(task["id"], [last], last.changes)) for task in linked):
            any(map(self._claim_replayed, self._suspects.ending_at(last)))

    def _claim_replayed(self, suspect: Suspect) -> bool:
        task, ids = self._believed.task(suspect.task_id), [commit.id for commit in suspect.run]
        if task is None or not self._is_due(task) or not self.owners.keys().isdisjoint(ids):
            return False
        base = suspect.run[-1].parents[0]
        if not is_same_change(self._state, task["result"], base, ids[0], suspect.changes) or self._is_in(task, base):
            return False
        self._claim(task, ids, ids[0])
        return True

    def _claim_recorded(self, task: Json, last: Commit) -> bool:
        """Follow the rebase that a transition recorded, which also holds across renames on the base."""
        repo, fork, head = self._state.repo, task["work"]["base"], task["work"]["head"]
        if head not in self._commits or not repo.is_ancestor(fork, head) or self._is_in(task, fork):
            return False
        if not replays(repo, task["result"]["base"], task["result"]["tree"], fork, head):
            return False
        self._claim(task, repo.git("rev-list", head, f"^{fork}").split(), head)
        return last.id in self.owners

    def _is_in(self, task: Json, commit: str) -> bool:
        """Accepted work counts once in a history."""
        landed = [task["result"]["head"], *([task["landing"]["commit"]] if task["landing"] else [])]
        return any(self._state.repo.is_ancestor(earlier, commit) for earlier in landed) or self._landed_rebased(task)

    def _landed_rebased(self, task: Json) -> bool:
        """Is a merged Task's change in the history below these commits, under ids that no record names?"""
        if self._is_lookback or not task["landing"] or task["landing"]["commit"] in self._commits:
            return False
        if task["id"] not in self._looked_back:
            edge = {parent for commit in self._commits.values() for parent in commit.parents} - self._commits.keys()
            below = history(self._state.repo, edge, [task["result"]["base"], *task["bases"]]) if edge else []
            self._looked_back[task["id"]] = task["id"] in Landings(self._believed, below, is_lookback=True).last
        return self._looked_back[task["id"]]


def found_in(state: State, commits: list[Commit], distrust: Distrust | None = None) -> dict[str, str]:
    """The last commit of each finished Task among `commits`."""
    return Landings(Believed(state, distrust), commits).last


def is_in_history(state: State, task: Json, tip: str) -> bool:
    """Is an accepted Task's change in the history of `tip`: merged, squashed or rebased?"""
    repo, start = state.repo, task["result"]["base"]
    if repo.is_ancestor(task["work"]["head"], tip):
        return True
    if not repo.objects.id(start):
        return False
    for file in task["result"]["stat"][:1]:  # Git sees much sooner that no one has touched one of its files
        if not repo.git("rev-list", "-1", "--full-history", tip, f"^{start}", "--", f":(top,literal){file['path']}"):
            return False
    return task["id"] in found_in(state, history(repo, [tip], [start, *task["bases"]]))
