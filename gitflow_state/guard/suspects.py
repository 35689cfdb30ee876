"""Finds the runs of commits that may be a finished Task, rebased or squashed, in time linear in the commits."""

from __future__ import annotations

from binascii import crc32
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from gitflow_state.git.changes import Changes, Commit, between
from gitflow_state.guard.prints import MODULUS, Prints
from gitflow_state.state.reader import State
from gitflow_state.values import Json, digest

_LONGEST_UNPRINTED_RUN = 250


def change_hashes(changes: Changes) -> Json:
    """How a Result names its change, so that it is found again when its commits are gone."""
    return {"pathsHash": digest(sorted(changes)), "changesHash": digest(changes)}


@dataclass
class Suspect:
    """`run` is newest first, and changes the same paths as the Task."""

    task_id: str
    run: list[Commit]
    changes: Changes


class Suspects:
    """`commits` have one parent each, and come children first.

    Each has the sum of the prints along its line before it and after it. A run may be a Task if these differ by the
    Task's print from its first commit to its last.
    """

    def __init__(self, state: State, commits: list[Commit]) -> None:
        self._state, self._commits = state, {commit.id: commit for commit in commits}
        self._by_print: dict[int, list[Json]] = defaultdict(list)
        self._unprinted: list[Json] = []
        self._after: dict[str, int] = {}
        self._starts: dict[int, set[str]] = defaultdict(set)
        tasks = self._candidates()
        is_listed = all(task["result"]["files"] == len(task["result"]["stat"]) for task in tasks)
        paths = {file["path"] for task in tasks for file in task["result"]["stat"]}
        prints = Prints(state.repo, paths if is_listed else None)
        self._sort_by_print(tasks, prints)
        for commit in reversed(commits) if self._by_print else []:
            parent = commit.parents[0]
            before = self._after.get(parent, crc32(parent.encode()))
            self._starts[before].add(commit.id)
            self._after[commit.id] = (before + prints.of(commit.changes)) % MODULUS

    def _candidates(self) -> list[Json]:
        """The finished Tasks all of whose listed files these commits touch."""
        touched = {path for commit in self._commits.values() for path in commit.changes}
        names = [name for path in ("", *sorted(touched)) for name in self._state.linked("changed", path)]
        tasks = (self._state.record(name) for name in sorted(names, reverse=True) if name.startswith("TASK-"))
        return [
            task for task in tasks if task["result"] and touched.issuperset(f["path"] for f in task["result"]["stat"])
        ]

    def _sort_by_print(self, tasks: list[Json], prints: Prints) -> None:
        """A Result of format 1 has no print. It can be made while this clone has the accepted files."""
        repo = self._state.repo
        older = []
        for task in tasks:
            if task["result"]["print"] is None:
                older.append(task)
            else:
                self._by_print[int(task["result"]["print"], 16)].append(task)
        for task in self._not_below(older):
            base, tree = task["result"]["base"], task["result"]["tree"]
            if repo.objects.id(base) and repo.objects.id(tree):
                self._by_print[prints.of(between(repo, base, tree))].append(task)
            else:
                self._unprinted.append(task)

    def _not_below(self, tasks: list[Json]) -> list[Json]:
        """Leave out the Tasks whose landing is another commit in the history of these."""
        repo = self._state.repo
        landings = {task["id"]: task["landing"]["commit"] for task in tasks if task["landing"]}
        known = {commit for commit in landings.values() if commit not in self._commits and repo.objects.id(commit)}
        if not known:
            return tasks
        below = known - repo.only_in(known, self._commits)
        return [task for task in tasks if landings.get(task["id"]) not in below]

    def ending_at(self, last: Commit) -> Iterator[Suspect]:
        """Shortest run first. Among Tasks, one that made exactly these file versions comes first."""
        firsts: dict[str, list[Json]] = defaultdict(list)
        for number, tasks in self._by_print.items():
            for first in self._starts.get((self._after[last.id] - number) % MODULUS, ()):
                firsts[first] += tasks
        unprinted = [task for task in self._unprinted if self._may_end_at(task, last)]
        run: list[Commit] = []
        net: Changes = {}
        commit: Commit | None = last
        while commit and (firsts or (unprinted and len(run) < _LONGEST_UNPRINTED_RUN)):
            run.append(commit)
            _prepend(net, commit.changes)
            tasks = [task for task in firsts.pop(commit.id, []) + unprinted if task["result"]["files"] == len(net)]
            if tasks:
                hashes = change_hashes(net)
                tasks.sort(key=lambda task: task["result"]["changesHash"] != hashes["changesHash"])
                for task in tasks:
                    if task["result"]["pathsHash"] == hashes["pathsHash"]:
                        yield Suspect(task["id"], list(run), dict(net))
            commit = self._commits.get(commit.parents[0])

    def _may_end_at(self, task: Json, last: Commit) -> bool:
        landing = task["landing"] and task["landing"]["commit"]
        return landing == last.id or landing not in self._commits


def _prepend(net: Changes, earlier: Changes) -> None:
    for path, (old, new) in earlier.items():
        final = net.pop(path, (old, new))[1]
        if old != final:
            net[path] = (old, final)
