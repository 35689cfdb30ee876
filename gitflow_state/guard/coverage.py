"""Says what covers each commit of a history: accepted work, an exception, a started Step, or nothing.

Links only suggest where to look. A commit is covered by what a record binds, or by a replay of that.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from gitflow_state.git.changes import Changes, Commit
from gitflow_state.git.changes import commits as history
from gitflow_state.git.scratch import replays
from gitflow_state.guard import doubts
from gitflow_state.guard.commits import home_tip, own_commits
from gitflow_state.guard.exceptions import Exceptions
from gitflow_state.guard.scope import judge, started_permit
from gitflow_state.guard.state import State
from gitflow_state.values import Json, digest, listed

# How far a commit has come. UNATTENDED is work that a Milestone merged and no person has accepted yet.
UNCOVERED, STARTED, UNATTENDED, ACCEPTED = range(4)

_LONGEST_REBASE = 250
_REPLAYS_TRIED = 20


@dataclass
class Cover:
    level: int
    reason: str
    records: list[str] = field(default_factory=list)


def change_hashes(changes: Changes) -> Json:
    """How a Result names its change, so that it is found again when its commits are gone."""
    return {"pathsHash": digest(sorted(changes)), "changesHash": digest(changes)}


def is_same_change(state: State, result: Json, base: str, head: str, changes: Changes) -> bool:
    """Is `base..head`, which makes `changes`, the change of this Result?"""
    return change_hashes(changes)["changesHash"] == result["changesHash"] or replays(
        state.repo, result["base"], result["tree"], base, head
    )


def baseline(state: State, tip: str) -> list[str]:
    """The history from before `init`; in a repository that was empty then, the base's root commit."""
    if state.settings["baseline"]:
        return list(state.settings["baseline"])
    start = state.repo.tip(state.settings["base"]) or home_tip(state) or tip
    return state.repo.git("rev-list", "--first-parent", "--max-parents=0", start).split()


class Coverage:
    """`covers` has every commit. `landings` has the last commit of each finished Task that was found.

    `distrust` may give a reason not to believe a record; by default, what `sync` found.
    `branch` is the one whose history this is. A lookback, which this class makes itself, looks no further back.
    """

    def __init__(
        self,
        state: State,
        commits: list[Commit],
        distrust: Callable[[Json], str | None] | None = None,
        branch: str | None = None,
        is_lookback: bool = False,
    ) -> None:
        self._is_lookback = is_lookback
        self.state, self._branch = state, branch
        self._distrust = distrust or partial(doubts.about, state.repo)
        self._commits = {commit.id: commit for commit in commits}
        self._records: dict[str, Json | None] = {}
        self._doubts: dict[str, str] = {}
        self._exceptions = Exceptions(state, self._allowed)
        self._running: dict[str, Json] | None = None
        self._owners: dict[str, Json] = {}
        self.landings: dict[str, str] = {}
        self.covers: dict[str, Cover] = {}
        for commit in commits:
            if commit.id not in self._owners:
                self._find_accepted_head(commit)
        for commit in commits:
            if commit.id not in self._owners and not commit.is_clean_merge:
                self._find_replayed(commit)
        for commit in reversed(commits):
            self.covers[commit.id] = self._cover(commit)

    def below(self, level: int) -> list[str]:
        """A line for each commit that has not come so far."""
        return [
            f"{commit.id[:12]} {commit.subject}: {self.covers[commit.id].reason}"
            for commit in self._commits.values()
            if self.covers[commit.id].level < level
        ]

    def commits_of(self, task_id: str) -> list[str]:
        """The commits here that carry a finished Task's change."""
        return [commit for commit, task in self._owners.items() if task["id"] == task_id and commit in self.covers]

    def _load(self, record_id: str) -> Json | None:
        if record_id not in self._records:
            record = self.state.record(record_id)
            if doubt := self._distrust(record):
                self._doubts[record_id] = doubt
            self._records[record_id] = None if doubt else record
        return self._records[record_id]

    def _allowed(self, record_id: str) -> Json | None:
        record = self._load(record_id)
        return record if record and (record["kind"], record["status"]) == ("exception", "approved") else None

    def _tasks(self, kind: str, key: str = "") -> list[Json]:
        ids = [name for name in self.state.linked(kind, key) if name.startswith("TASK-")]
        return [
            task for task in map(self._load, reversed(ids)) if task and task["grant"] and task["status"] != "cancelled"
        ]

    def _finished(self, kind: str, key: str) -> list[Json]:
        return [
            task
            for task in self._tasks(kind, key)
            if task["status"] in ("accepted", "merged") and task["result"] and task["id"] not in self.landings
        ]

    def _claim(self, task: Json, commit_ids: list[str], last: str) -> None:
        self.landings[task["id"]] = last
        self._owners.update(dict.fromkeys(commit_ids, task))

    def _find_accepted_head(self, commit: Commit) -> None:
        for task in self._finished("commit", commit.id):
            if task["result"]["head"] == commit.id and not self._landed_rebased(task):
                self._claim(task, task["result"]["commits"], commit.id)

    def _find_replayed(self, last: Commit) -> None:
        """Look for a run of commits that ends here and is a finished Task, rebased or squashed."""
        known = self._finished("commit", last.id)
        if known and self._claim_recorded(known[0], last):
            return
        run: list[str] = []
        net: Changes = {}
        commit: Commit | None = last
        while commit and len(commit.parents) == 1 and commit.id not in self._owners and len(run) < _LONGEST_REBASE:
            run.append(commit.id)
            net.update({path: (old, net.get(path, (old, new))[1]) for path, (old, new) in commit.changes.items()})
            changes = {path: sides for path, sides in net.items() if sides[0] != sides[1]}
            base, hashes = commit.parents[0], change_hashes(changes)
            tasks = self._finished("paths", hashes["pathsHash"]) + (known if len(run) == 1 else [])
            tasks.sort(key=lambda task: task["result"]["changesHash"] != hashes["changesHash"])
            for task in tasks[:_REPLAYS_TRIED]:
                if is_same_change(self.state, task["result"], base, last.id, changes) and not self._is_in(task, base):
                    return self._claim(task, run, last.id)
            commit = self._commits.get(base)

    def _claim_recorded(self, task: Json, last: Commit) -> bool:
        """Follow the rebase that a transition recorded, which also holds across renames on the base."""
        fork, head = task["work"]["base"], task["work"]["head"]
        if head not in self._commits or not self.state.repo.is_ancestor(fork, head) or self._is_in(task, fork):
            return False
        if not replays(self.state.repo, task["result"]["base"], task["result"]["tree"], fork, head):
            return False
        self._claim(task, self.state.repo.git("rev-list", head, f"^{fork}").split(), head)
        return last.id in self._owners

    def _is_in(self, task: Json, commit: str) -> bool:
        """Accepted work counts once in a history."""
        landed = [task["result"]["head"], *([task["landing"]["commit"]] if task["landing"] else [])]
        return any(self.state.repo.is_ancestor(earlier, commit) for earlier in landed) or self._landed_rebased(task)

    def _landed_rebased(self, task: Json) -> bool:
        """Is a merged Task's change in the history below these commits, under ids that no record names?"""
        if self._is_lookback or not task["landing"] or task["landing"]["commit"] in self._commits:
            return False
        edge = {parent for commit in self._commits.values() for parent in commit.parents} - self._commits.keys()
        below = history(self.state.repo, edge, [task["result"]["base"], *task["bases"]]) if edge else []
        return task["id"] in Coverage(self.state, below, self._distrust, is_lookback=True).landings

    def _cover(self, commit: Commit) -> Cover:
        owner = self._owners.get(commit.id)
        if owner and not judge(started_permit(owner), commit.changes):
            return _finished_cover(owner)
        if commit.is_clean_merge:
            return Cover(ACCEPTED, "a merge that adds nothing to its parents")
        parent = [*commit.parents, None][0]
        if (allowed := self._exceptions.cover(commit.changes, parent, commit.id)) is not None:
            proofs = [f"{name} ({_proof(self.state.record(name)['approval'])})" for name in allowed]
            return Cover(ACCEPTED, f"exception {listed(proofs)}" if allowed else "adds the guard's hooks", allowed)
        task = owner or self._started_task(commit.id)
        if task is None:
            return Cover(UNCOVERED, "; ".join(["no Step or exception covers it", *self._doubts_about(commit)[:1]]))
        faults = judge(started_permit(task), commit.changes)
        if faults and self._exceptions.cover({path: commit.changes[path] for path in faults}, parent) is None:
            return Cover(UNCOVERED, f"changes {listed(faults, 5)}, outside the started Steps of {task['id']}")
        if owner:
            return _finished_cover(owner)
        proof = _proof(task["authorizations"][-1])
        return Cover(STARTED, f"a started Step of {task['id']} (authorized: {proof}), not accepted", [task["id"]])

    def _doubts_about(self, commit: Commit) -> list[str]:
        """Why the records that might have covered a commit are not believed."""
        links = [("commit", commit.id), ("paths", change_hashes(commit.changes)["pathsHash"])]
        links += [*(("path", path) for path in commit.changes), ("started", "")]
        names = (name for link in links for name in self.state.linked(*link)) if self._doubts else ()
        return [self._doubts[name] for name in names if name in self._doubts]

    def _started_task(self, commit_id: str) -> Json | None:
        if tasks := [task for task in self._tasks("commit", commit_id) if commit_id in _named_commits(task)]:
            return tasks[0]
        if self._running is None:
            self._running = {}
            running = [task for task in self._tasks("started") if task["branch"] and task["status"] != "merged"]
            for task in sorted(running, key=lambda task: task["branch"] == self._branch):
                for tip in self._tips(task["branch"]):
                    own = own_commits(self.state, task["id"], tip, task["bases"])
                    self._running.update(dict.fromkeys((commit.id for commit in own), task))
        return self._running.get(commit_id)

    def _tips(self, branch: str) -> set[str]:
        refs = (f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
        tips = set(self.state.repo.git("for-each-ref", "--format=%(objectname)", *refs).split())
        return tips | {next(iter(self._commits))} if branch == self._branch else tips


def _named_commits(task: Json) -> list[str]:
    return [commit for part in ("work", "result") if task[part] for commit in task[part]["commits"]]


def _proof(approval: Json) -> str:
    return f"{approval['actor']}, {approval['proof']}"


def _finished_cover(task: Json) -> Cover:
    if task["acceptance"] is None:
        return Cover(UNATTENDED, f"{task['id']} waits for the acceptance of {task['milestoneId']}", [task["id"]])
    return Cover(ACCEPTED, f"{task['id']} (accepted: {_proof(task['acceptance'])})", [task["id"]])
