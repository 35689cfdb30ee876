"""What `sync` does between taking a state and pushing its own: it looks at what has moved.

Most syncs find nothing, so what needs the models or a forge is imported where it is due.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING

from gitflow_state.actions.context import Context
from gitflow_state.agenda import facts
from gitflow_state.errors import WorkflowError
from gitflow_state.git import changes
from gitflow_state.guard.landings import has_touched, is_in_history
from gitflow_state.sharing import remotes
from gitflow_state.sharing.remotes import Remote
from gitflow_state.state import layout, local
from gitflow_state.state.bases import all_bases, base_name, baseline, home_ref, home_tip, local_tip
from gitflow_state.state.reader import State
from gitflow_state.values import Json, digest, short_id

if TYPE_CHECKING:
    from gitflow_state.state.record_types import TaskJson

_FINISHING = ("awaiting_review", "awaiting_final_acceptance", "accepted")
_GATES_TOLD = 5
_FURTHEST_BACK = 200  # commits of a base, in a clone that has not looked at it before


def _finishing(state: State) -> list[TaskJson]:
    entries = state.linked_entries("started")
    return [state.task(entry["id"]) for entry in entries if entry["status"] in _FINISHING]


def _is_ours(state: State, task: TaskJson) -> bool:
    return local.is_home(state.repo, task["home"])


def branches_to_watch(state: State, remote: Remote) -> list[str]:
    """List the bases, this clone's published branches, and those that a teammate waits with."""
    repo, found = state.repo, all_bases(state)
    for task in _finishing(state):
        found.append(base_name(state, task["baseBranch"]))
        if not task["branch"] or not task["work"]:
            continue
        is_there = task["publication"] and task["publication"]["remote"] == remote.name
        awaits_us = task["status"] != "accepted" and not _is_ours(state, task)
        may_have_moved = is_there and repo.tip(task["branch"])  # by a reviewer's suggestion
        if may_have_moved or (awaits_us and not repo.objects.id(task["work"]["head"])):
            found.append(task["branch"])
    return list(dict.fromkeys(found))


class CatchUp:
    """Adds to a sync's `report`. `noted` has the notes that their pull requests still lack."""

    def __init__(self, ctx: Context, remote: Remote, report: Json) -> None:
        self._ctx, self._remote, self._report = ctx, remote, report
        self.noted: list[tuple[str, str]] = []

    @contextmanager
    def _warning_if_it_fails(self, what: str) -> Iterator[None]:
        try:
            yield
        except WorkflowError as error:
            self._report["warnings"].append(f"could not {what}: {error.message}; {error.hint}")
            self._report["isIncomplete"] = True

    def run(self, fetched: list[str]) -> None:
        """`fetched` are the branches that the remote has just been asked for."""
        ctx, state = self._ctx, self._ctx.state()
        self._report["waits"] = []
        if self._remote.is_configured:
            wanted = branches_to_watch(state, self._remote)
            if more := [name for name in wanted if name not in fetched]:
                self._remote.fetch_branches(more)
        tasks = _finishing(state)
        for base in {base_name(state, task["baseBranch"]) for task in tasks}:
            self._fetch_home(base)
        for task in tasks:
            with self._warning_if_it_fails(f"follow {task['id']}"):
                self._follow(task)
        self._report["waits"] += _gates_from_elsewhere(ctx.state())
        if self._report["landed"]:
            from gitflow_state.workspace import leftovers

            self._report["warnings"] += leftovers.sweep(ctx.state())
        has_bots = any(rule["login"] for rule in state.settings["standing"])
        if (state.settings["landing"] == "forge" or has_bots) and state.format == layout.FORMAT:
            for base in all_bases(state):
                with self._warning_if_it_fails(f"look at what is new on {base}"):
                    self._look_for_loose_commits(base)

    def _fetch_home(self, base: str) -> None:
        """Fetch the home base, if it is on another remote than the one that was just asked."""
        repo = self._ctx.repo
        home = home_ref(repo, base)
        if home and home != f"refs/remotes/{self._remote.name}/{base}":
            result = remotes.fetch(repo, home.split("/")[2], {f"refs/heads/{base}": home})
            if not result.ok:
                self._report["warnings"].append(
                    f"could not fetch the home base: {result.complaint}"
                )

    def _follow(self, task: TaskJson) -> None:
        ctx, name = self._ctx, task["id"]
        state = ctx.state()
        if _is_up_to_the_forge(state, task):
            from gitflow_state.actions.news import pull_requests
            from gitflow_state.sharing.forges import known

            forge = known.require(ctx.repo, self._remote.name)
            if lacking := pull_requests.follow(ctx, self._remote, forge, name):
                if _is_ours(state, task):
                    self._report["waits"].append(f"{name}: {'; '.join(lacking)}")
            task = ctx.state().task(name)
        elif _is_for_a_peer(state, task):
            command = f"git workflow next --id {short_id(name)}"
            self._report["waits"].append(f"{task['title']} waits for a peer's review: {command}")
        if task["status"] == "accepted" and _has_news(ctx.state(), task):
            from gitflow_state.actions import landed

            if landed.recognise(ctx, name):
                self._report["landed"].append(name)
                landing = ctx.state().task(name)["landing"]
                if landing and state.settings["acceptance"] == "forge":
                    self.noted.append((landing["commit"], landing["commit"]))

    def _look_for_loose_commits(self, base: str) -> None:
        state = self._ctx.state()
        repo, home = state.repo, home_tip(state, base)
        mark = local.path(repo, "looked", digest(base))
        if home is None or home == (last := local.read(mark)):
            return
        known = [last, repo.objects.id(f"{home}~{_FURTHEST_BACK}"), *baseline(state, home)]
        news = changes.commits(repo, [home], known)
        loose = [
            commit
            for commit in news
            if commit.changes
            and not state.tasks_with(commit.id)
            and not state.linked("landed", commit.id)
        ]
        if loose:
            from gitflow_state.actions.news import loose_commits

            self.noted += loose_commits.record(self._ctx, self._remote, news, loose)
        local.write(mark, home.encode())

    def announce(self) -> None:
        """Do it once the state is pushed, so that no note leaves before its record."""
        if not self.noted:
            return
        from gitflow_state.actions.news import pull_requests
        from gitflow_state.sharing.forges import known

        if forge := known.find(self._ctx.repo, self._remote.name):
            self._report["warnings"] += pull_requests.announce(self._ctx.repo, forge, self.noted)


def _gates_from_elsewhere(state: State) -> list[str]:
    """Tell of teammates' gates, which plain `next` passes over."""
    entries = islice(state.lane("person"), _GATES_TOLD)
    return [
        f"{entry['title']} waits for an approver's answer: git workflow approve"
        for entry in entries
        if "requiredHumanGate" in entry["answer"] and facts.is_elsewhere(state, entry["id"])
    ]


def _is_up_to_the_forge(state: State, task: TaskJson) -> bool:
    """Is it worth asking the forge? For a teammate's Task, only if it may have been merged."""
    if state.settings["acceptance"] != "forge" or not task["work"]:
        return False
    if task["acceptance"] and task["acceptance"]["proof"] != "forge":
        return False
    if _is_ours(state, task) and task["publication"]:
        return True
    home = home_tip(state, task["baseBranch"])
    return bool(home and not task["acceptance"] and has_touched(state, task["work"], home))


def _is_for_a_peer(state: State, task: TaskJson) -> bool:
    wants_peer = (state.settings["review"], state.settings["acceptance"]) == ("peer", "gate")
    return wants_peer and task["status"] == "awaiting_review" and not _is_ours(state, task)


def _has_news(state: State, task: TaskJson) -> bool:
    """Has the home base moved since this clone's published Task last looked, or has either base the
    Task's change?
    """
    home = home_tip(state, task["baseBranch"])
    if task["publication"] and task["publication"]["homeSeen"] != home:
        return True
    bases = {home, local_tip(state, task["baseBranch"])}
    return any(is_in_history(state, task, base) for base in bases if base)
