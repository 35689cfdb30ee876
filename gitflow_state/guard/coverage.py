"""Says what covers each commit of a history: accepted work, an exception, a started Step, or
nothing.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from gitflow_state.git.changes import Commit
from gitflow_state.guard.exceptions import Exceptions
from gitflow_state.guard.landings import Believed, Distrust, Landings
from gitflow_state.guard.scope import judge, started_permit
from gitflow_state.guard.task_commits import own_commits
from gitflow_state.state.bases import base_name, home_tip, local_tip
from gitflow_state.state.reader import State
from gitflow_state.values import listed
from gitflow_state.wording.decisions import actors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import ApprovalJson, TaskJson


# How far a commit has come. UNATTENDED is work that a Milestone merged and no person has accepted
# yet.
UNCOVERED, STARTED, UNATTENDED, ACCEPTED = range(4)


@dataclass
class Cover:
    level: int
    reason: str
    records: list[str] = field(default_factory=list)


class Coverage:
    """`covers` has every commit.

    `landings` has the last commit of each finished Task that was found.

    `branch` is the one whose history this is, and `onto` the base that it is to go to.
    """

    def __init__(
        self,
        state: State,
        commits: list[Commit],
        distrust: Distrust | None = None,
        branch: str | None = None,
        onto: str | None = None,
    ) -> None:
        self._onto = onto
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
        return [
            commit
            for commit, task in self._owners.items()
            if task["id"] == task_id and commit in self.covers
        ]

    def _cover(self, commit: Commit) -> Cover:
        owner = self._owners.get(commit.id)
        if owner and (base := self._other_base(owner)):
            return Cover(UNCOVERED, f"{owner['id']} is for {base}, and has not landed there")
        if owner and not judge(started_permit(owner), commit.changes):
            return _finished_cover(owner)
        if commit.is_clean_merge:
            return Cover(ACCEPTED, "a merge that adds nothing to its parents")
        allowed = self._exceptions.cover(commit.changes, commit.first_parent, commit.id)
        if allowed is not None:
            return self._excepted_cover(allowed)
        task = owner or self._started_task(commit.id)
        if task is None:
            return self._cover_without_task(commit)
        if faults := self._exceptions.faults(started_permit(task), commit):
            return Cover(
                UNCOVERED, f"changes {listed(faults, 5)}, outside the started Steps of {task['id']}"
            )
        if owner:
            return _finished_cover(owner)
        proof = _proof(task["authorizations"][-1])
        return Cover(
            STARTED,
            f"a started Step of {task['id']} (authorized: {proof}), not accepted",
            [task["id"]],
        )

    def _other_base(self, task: TaskJson) -> str | None:
        """Name a finished Task's base, if it is going to another before it has reached that."""
        base = base_name(self.state, task["baseBranch"])
        if self._onto in (None, base) or task["status"] == "merged":
            return None
        tips = filter(None, (home_tip(self.state, base), local_tip(self.state, base)))
        if any(self.state.repo.is_ancestor(self.landings[task["id"]], tip) for tip in tips):
            return None
        return base

    def _excepted_cover(self, exception_ids: list[str]) -> Cover:
        if not exception_ids:
            return Cover(ACCEPTED, "adds the guard's hooks")
        proofs = []
        for name in exception_ids:
            if approval := self.state.exception(name)["approval"]:
                proofs.append(f"{name} ({_proof(approval)})")
        return Cover(ACCEPTED, f"exception {listed(proofs)}", exception_ids)

    def _cover_without_task(self, commit: Commit) -> Cover:
        if commit.id in self._open_work:
            return Cover(STARTED, "work that was open at `git workflow init`, not accepted")
        reason = "no Step or exception covers it"
        if doubt := self._doubt_about(commit):
            reason += f"; {doubt}"
        return Cover(UNCOVERED, reason)

    @cached_property
    def _open_work(self) -> set[str]:
        """The commits that other branches had at `init`, and the base had not."""
        settings = self.state.settings
        if not settings["openWork"]:
            return set()
        return self.state.repo.only_in(settings["openWork"], settings["baseline"])

    def _doubt_about(self, commit: Commit) -> str | None:
        """Say why a record that might have covered a commit is not believed."""
        doubts = self._believed.doubts
        if not doubts:
            return None
        links = [("commit", commit.id)]
        links += [(kind, path) for kind in ("changed", "path") for path in commit.changes]
        links.append(("started", ""))
        for kind, key in links:
            for name in self.state.linked(kind, key):
                if name in doubts:
                    return doubts[name]
        return None

    def _started_task(self, commit_id: str) -> TaskJson | None:
        for task in self._believed.tasks("commit", commit_id):
            if commit_id in _named_commits(task):
                return task
        return self._running.get(commit_id)

    @cached_property
    def _running(self) -> dict[str, TaskJson]:
        """The started Task of each commit on such a Task's branch."""
        found: dict[str, TaskJson] = {}
        tasks = self._believed.tasks("started")
        for task in sorted(tasks, key=lambda task: task["branch"] == self._branch):
            if not task["branch"] or task["status"] == "merged":
                continue
            for tip in self._tips(task["branch"]):
                bases, base = task["bases"], task["baseBranch"]
                for commit in own_commits(self.state, task["id"], tip, bases, base):
                    found[commit.id] = task
        return found

    def _tips(self, branch: str) -> set[str]:
        refs = (f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
        tips = set(self.state.repo.git("for-each-ref", "--format=%(objectname)", *refs).split())
        if branch == self._branch:
            tips.add(self._commits[0].id)
        return tips


def _named_commits(task: TaskJson) -> list[str]:
    return [commit for work in (task["work"], task["result"]) if work for commit in work["commits"]]


def _proof(approval: ApprovalJson) -> str:
    words = f"{actors(approval)}, {approval['proof']}"
    if approval["rule"]:
        return f"standing rule {approval['rule']} of {words}"
    return words


def _finished_cover(task: TaskJson) -> Cover:
    if task["acceptance"]:
        decided = f"accepted: {_proof(task['acceptance'])}"
        if task["review"] and task["review"]["isSelf"]:
            decided += "; self-reviewed"
        if task["rule"] and task["authorizations"]:
            decided = f"authorized: {_proof(task['authorizations'][-1])}; {decided}"
        return Cover(ACCEPTED, f"{task['id']} ({decided})", [task["id"]])
    if task["followUp"]:
        return Cover(
            UNATTENDED,
            f"{task['id']} was sent back, and waits for {task['followUp']}",
            [task["id"]],
        )
    if task["gate"]:
        awaited = "its own acceptance"
    else:
        awaited = f"the acceptance of {task['milestoneId']}"
    return Cover(UNATTENDED, f"{task['id']} waits for {awaited}", [task["id"]])
