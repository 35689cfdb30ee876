"""Finds the runs of commits that may be a finished Task, rebased or squashed, in time linear in the
commits.
"""

from __future__ import annotations

from binascii import crc32
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from gitflow_state.git.changes import Changes, Commit, between
from gitflow_state.guard.prints import MODULUS, Prints
from gitflow_state.state.reader import State
from gitflow_state.values import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import ResultJson


_LONGEST_UNPRINTED_RUN = 250


@dataclass
class Suspect:
    """A run of commits, newest first, that changes the same paths as a Task."""

    task_id: str
    run: list[Commit]
    changes: Changes


class _Candidate:
    """A finished Task, with the commit as which it is recorded to have landed."""

    def __init__(self, task_id: str, result: ResultJson, landing: str | None) -> None:
        self.task_id = task_id
        self.result = result
        self.landing = landing


class Suspects:
    """Indexes a history by prints. `commits` have one parent each, and come children first.

    Each commit has the sum of the prints along its line before it and after it. A run may be a Task
    if these differ by the Task's print from its first commit to its last.
    """

    def __init__(self, state: State, commits: list[Commit]) -> None:
        self._state = state
        self._commits = {commit.id: commit for commit in commits}
        self._by_print: dict[int, list[_Candidate]] = defaultdict(list)
        self._unprinted: list[_Candidate] = []
        self._after: dict[str, int] = {}
        self._starts: dict[int, set[str]] = defaultdict(set)
        candidates = self._candidates()
        prints = Prints(state.repo, _listed_paths([one.result for one in candidates]))
        self._sort_by_print(candidates, prints)
        if not self._by_print:
            return
        for commit in reversed(commits):
            parent = commit.parents[0]
            before = self._after.get(parent, crc32(parent.encode()))
            self._starts[before].add(commit.id)
            self._after[commit.id] = (before + prints.of(commit.changes)) % MODULUS

    def _candidates(self) -> list[_Candidate]:
        """List the finished Tasks all of whose listed files these commits touch, newest first."""
        touched = {path for commit in self._commits.values() for path in commit.changes}
        names = [
            name for path in ("", *sorted(touched)) for name in self._state.linked("changed", path)
        ]
        found = []
        for name in sorted(names, reverse=True):
            if not name.startswith("TASK-"):
                continue
            task = self._state.task(name)
            result, landing = task["result"], task["landing"]
            if result and touched.issuperset(file["path"] for file in result["stat"]):
                found.append(_Candidate(name, result, landing["commit"] if landing else None))
        return found

    def _sort_by_print(self, candidates: list[_Candidate], prints: Prints) -> None:
        """Index the candidates. A Result of format 1 gets a print if this clone has its files."""
        repo = self._state.repo
        older = []
        for candidate in candidates:
            if (stored := candidate.result["print"]) is None:
                older.append(candidate)
            else:
                self._by_print[int(stored, 16)].append(candidate)
        for candidate in self._not_below(older):
            base, tree = candidate.result["base"], candidate.result["tree"]
            if repo.objects.id(base) and repo.objects.id(tree):
                self._by_print[prints.of(between(repo, base, tree))].append(candidate)
            else:
                self._unprinted.append(candidate)

    def _not_below(self, candidates: list[_Candidate]) -> list[_Candidate]:
        """Leave out the Tasks whose landing is another commit in the history of these."""
        repo = self._state.repo
        landings = {one.landing for one in candidates if one.landing}
        known = {
            commit for commit in landings if commit not in self._commits and repo.objects.id(commit)
        }
        if not known:
            return candidates
        below = known - repo.only_in(known, self._commits)
        return [one for one in candidates if one.landing not in below]

    def ending_at(self, last: Commit) -> Iterator[Suspect]:
        """Yield the runs that end at `last` and may be a Task, shortest first."""
        firsts: dict[str, list[_Candidate]] = defaultdict(list)
        for number, candidates in self._by_print.items():
            for first in self._starts.get((self._after[last.id] - number) % MODULUS, ()):
                firsts[first] += candidates
        unprinted = [
            one
            for one in self._unprinted
            if one.landing == last.id or one.landing not in self._commits
        ]
        run: list[Commit] = []
        net: Changes = {}
        commit: Commit | None = last
        while commit and (firsts or (unprinted and len(run) < _LONGEST_UNPRINTED_RUN)):
            run.append(commit)
            _prepend(net, commit.changes)
            fitting = _with_paths_of(net, firsts.pop(commit.id, []) + unprinted)
            fitting.sort(key=lambda one: one.landing != last.id)  # its backport looks the same
            for candidate in fitting:
                yield Suspect(candidate.task_id, list(run), dict(net))
            commit = self._commits.get(commit.parents[0])


def _listed_paths(results: list[ResultJson]) -> set[str] | None:
    """Return the paths that these Results change, or None if one lists only its largest."""
    if any(result["files"] != len(result["stat"]) for result in results):
        return None
    return {file["path"] for result in results for file in result["stat"]}


def _with_paths_of(net: Changes, candidates: list[_Candidate]) -> list[_Candidate]:
    """Keep those that change exactly these paths. One that made these very versions comes first."""
    fitting = [one for one in candidates if one.result["files"] == len(net)]
    if not fitting:
        return []
    paths, versions = paths_hash(net), changes_hash(net)
    fitting.sort(key=lambda one: one.result["changesHash"] != versions)
    return [one for one in fitting if one.result["pathsHash"] == paths]


def paths_hash(changes: Changes) -> str:
    """Name the paths of a change. With this a Result is found again when its commits are gone."""
    return digest(sorted(changes))


def changes_hash(changes: Changes) -> str:
    """Name a change by the old and the new version of each path."""
    return digest(changes)


def _prepend(net: Changes, earlier: Changes) -> None:
    for path, (old, new) in earlier.items():
        final = net.pop(path, (old, new))[1]
        if old != final:
            net[path] = (old, final)
