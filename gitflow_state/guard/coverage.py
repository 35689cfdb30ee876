"""Says what covers each commit of a history: accepted work, an exception, a started Step, or nothing."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from gitflow_state.git.changes import Commit
from gitflow_state.guard.exceptions import Exceptions
from gitflow_state.guard.landings import Believed, Distrust, Landings
from gitflow_state.guard.scope import judge, started_permit
from gitflow_state.guard.task_commits import own_commits
from gitflow_state.state.bases import home_tip
from gitflow_state.state.reader import State
from gitflow_state.values import Json, listed

# How far a commit has come. UNATTENDED is work that a Milestone merged and no person has accepted yet.
UNCOVERED, STARTED, UNATTENDED, ACCEPTED = range(4)


@dataclass
class Cover:
    level: int
    reason: str
    records: list[str] = field(default_factory=list)


def baseline(state: State, tip: str) -> list[str]:
    """The base's history from before `init`; in a repository that was empty then, its root commit."""
    if state.settings["baseline"]:
        return list(state.settings["baseline"])
    start = state.repo.tip(state.settings["base"]) or home_tip(state) or tip
    return state.repo.git("rev-list", "--first-parent", "--max-parents=0", start).split()


class Coverage:
    """`covers` has every commit. `landings` has the last commit of each finished Task that was found.

    `branch` is the one whose history this is.
    """

    def __init__(
        self, state: State, commits: list[Commit], distrust: Distrust | None = None, branch: str | None = None
    ) -> None:
        self.state, self._branch, self._commits = state, branch, commits
        self._believed = Believed(state, distrust)
        self._exceptions = Exceptions(state, self._believed.exception)
        found = Landings(self._believed, commits)
        self._owners, self.landings = found.owners, found.last
        self.covers = {commit.id: self._cover(commit) for commit in reversed(commits)}

    def below(self, level: int) -> list[str]:
        """A line for each commit that has not come so far."""
        return [
            f"{commit.id[:12]} {commit.subject}: {self.covers[commit.id].reason}"
            for commit in self._commits
            if self.covers[commit.id].level < level
        ]

    def commits_of(self, task_id: str) -> list[str]:
        """The commits here that carry a finished Task's change."""
        return [commit for commit, task in self._owners.items() if task["id"] == task_id and commit in self.covers]

    def _cover(self, commit: Commit) -> Cover:
        owner, parent = self._owners.get(commit.id), commit.first_parent
        if owner and not judge(started_permit(owner), commit.changes):
            return _finished_cover(owner)
        if commit.is_clean_merge:
            return Cover(ACCEPTED, "a merge that adds nothing to its parents")
        if (allowed := self._exceptions.cover(commit.changes, parent, commit.id)) is not None:
            proofs = [f"{name} ({_proof(self.state.record(name)['approval'])})" for name in allowed]
            return Cover(ACCEPTED, f"exception {listed(proofs)}" if allowed else "adds the guard's hooks", allowed)
        task = owner or self._started_task(commit.id)
        if task is None and commit.id in self._open_work:
            return Cover(STARTED, "work that was open at `git workflow init`, not accepted")
        if task is None:
            return Cover(UNCOVERED, "; ".join(["no Step or exception covers it", *self._doubts_about(commit)[:1]]))
        faults = judge(started_permit(task), commit.changes)
        if faults and self._exceptions.cover({path: commit.changes[path] for path in faults}, parent) is None:
            return Cover(UNCOVERED, f"changes {listed(faults, 5)}, outside the started Steps of {task['id']}")
        if owner:
            return _finished_cover(owner)
        proof = _proof(task["authorizations"][-1])
        return Cover(STARTED, f"a started Step of {task['id']} (authorized: {proof}), not accepted", [task["id"]])

    @cached_property
    def _open_work(self) -> set[str]:
        """The commits that other branches had at `init`, and the base had not."""
        settings = self.state.settings
        return self.state.repo.only_in(settings["openWork"], settings["baseline"]) if settings["openWork"] else set()

    def _doubts_about(self, commit: Commit) -> list[str]:
        """Why the records that might have covered a commit are not believed."""
        doubts = self._believed.doubts
        links = [("commit", commit.id), *((kind, path) for kind in ("changed", "path") for path in commit.changes)]
        names = (name for link in (*links, ("started", "")) for name in self.state.linked(*link)) if doubts else ()
        return [doubts[name] for name in names if name in doubts]

    def _started_task(self, commit_id: str) -> Json | None:
        for task in self._believed.tasks("commit", commit_id):
            if commit_id in _named_commits(task):
                return task
        return self._running.get(commit_id)

    @cached_property
    def _running(self) -> dict[str, Json]:
        """The started Task of each commit on such a Task's branch."""
        found: dict[str, Json] = {}
        tasks = [task for task in self._believed.tasks("started") if task["branch"] and task["status"] != "merged"]
        for task in sorted(tasks, key=lambda task: task["branch"] == self._branch):
            for tip in self._tips(task["branch"]):
                own = own_commits(self.state, task["id"], tip, task["bases"])
                found.update(dict.fromkeys((commit.id for commit in own), task))
        return found

    def _tips(self, branch: str) -> set[str]:
        refs = (f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
        tips = set(self.state.repo.git("for-each-ref", "--format=%(objectname)", *refs).split())
        return tips | {self._commits[0].id} if branch == self._branch else tips


def _named_commits(task: Json) -> list[str]:
    return [commit for part in ("work", "result") if task[part] for commit in task[part]["commits"]]


def _proof(approval: Json) -> str:
    return f"{approval['actor']}, {approval['proof']}"


def _finished_cover(task: Json) -> Cover:
    if task["acceptance"]:
        return Cover(ACCEPTED, f"{task['id']} (accepted: {_proof(task['acceptance'])})", [task["id"]])
    if task["followUp"]:
        return Cover(UNATTENDED, f"{task['id']} was sent back, and waits for {task['followUp']}", [task["id"]])
    awaited = "its own acceptance" if task["gate"] else f"the acceptance of {task['milestoneId']}"
    return Cover(UNATTENDED, f"{task['id']} waits for {awaited}", [task["id"]])
