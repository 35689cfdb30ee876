"""Whether a person's exceptions cover a change, path by path."""

from __future__ import annotations

import os
from contextlib import ExitStack
from itertools import accumulate, chain, pairwise

from gitflow_state.git.changes import MERGED, Changes, Commit, blob_of, edits_of, is_submodule
from gitflow_state.guard import wiring
from gitflow_state.guard.prints import MODULUS, Prints
from gitflow_state.guard.scope import judge
from gitflow_state.state.reader import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from gitflow_state.state.agenda_types import Permit
    from gitflow_state.state.record_types import ExemptionJson

_LONGEST_UNPRINTED = 20
Version = str | None
# an exception, a path, and the old and new version that it allows
Use = tuple[str, str, Version, Version]

# an exception, and the old and new version that it allows for one path
Edit = tuple["ExemptionJson", Version, Version]


class Exceptions:
    """Judges the commits of one history, oldest first, and lets each exception count once in it.

    `load` gives a record, or None if it must not be believed.
    """

    def __init__(
        self, state: State, load: Callable[[str], ExemptionJson | None] | None = None
    ) -> None:
        self.state, self.repo = state, state.repo
        self._load = load or state.exception
        self._spent: set[Use] = set()
        self._prints = Prints(state.repo)

    def cover(
        self, changes: Changes, parent: str | None, commit: str | None = None
    ) -> list[str] | None:
        """Spend the exceptions that together cover all of `changes`. Return their ids, or None."""
        if commit and (record_id := self._naming(commit, changes)):
            return [record_id]
        if not changes:
            return None
        used = []
        for path, (old, new) in changes.items():
            series = self._allowed_series(path, old, new, parent)
            if series is None:
                return None
            used += series
        self._spent.update(used)
        return sorted({record_id for record_id, _, _, _ in used})

    def unexcused(self, paths: list[str], changes: Changes, parent: str | None) -> list[str]:
        """Spend exceptions on each of `paths`, and list those whose change none covers."""
        return [path for path in paths if self.cover({path: changes[path]}, parent) is None]

    def faults(self, permit: Permit, commit: Commit) -> dict[str, str]:
        """Judge a commit as `scope.judge` does, spending exceptions on the paths at fault."""
        faults = judge(permit, commit.changes)
        if not faults or self._naming(commit.id, {path: commit.changes[path] for path in faults}):
            return {}
        return {
            path: faults[path]
            for path in self.unexcused(list(faults), commit.changes, commit.first_parent)
        }

    def _naming(self, commit: str, changes: Changes) -> str | None:
        """Find the exception that names this very commit, and spend it on `changes`."""
        for record_id in self.state.linked("commit", commit):
            record = self._load(record_id) if record_id.startswith("EXC-") else None
            if record and commit in record["commits"]:
                self._spent.update(
                    (record_id, path, old, new) for path, (old, new) in changes.items()
                )
                return record_id
        return None

    def _unspent_edits(self, path: str) -> list[Edit]:
        edits: list[Edit] = []
        for record in filter(None, map(self._load, self.state.linked("path", path))):
            for change in record["changes"]:
                use = (record["id"], path, change["old"], change["new"])
                if change["path"] == path and use not in self._spent:
                    edits.append((record, change["old"], change["new"]))
        return edits

    def _allowed_series(
        self, path: str, old: Version, new: Version, parent: str | None
    ) -> list[Use] | None:
        """Find the allowed edits that, one after another, make this change to one path."""
        if self._only_wires_guard(path, old, new):
            return []
        edits = self._unspent_edits(path)
        # A change that is undone and made again has two. Each must go to its own commit.
        exact = [[edit] for edit in edits if edit[1:] == (old, new)]
        exact.sort(key=lambda series: series[0][0]["head"] != parent)
        likely = self._likely_series(path, edits, old, new)
        for series in chain(exact, likely, self._redacted_series(edits)):
            if not self._replays([(before, after) for _, before, after in series], old, new):
                continue
            if not any(
                self._used_before(record, before, after, path, parent)
                for record, before, after in series
            ):
                return [(record["id"], path, before, after) for record, before, after in series]
        return None

    def _likely_series(
        self, path: str, edits: list[Edit], old: Version, new: Version
    ) -> Iterator[list[Edit]]:
        """Yield consecutive edits that have the print of this change, latest and shortest first."""
        edits = [edit for edit in edits if edit[1] != MERGED]
        if old == MERGED or not edits:
            return
        sums = list(
            accumulate((self._prints.of_edit(path, *edit[1:]) for edit in edits), initial=0)
        )
        places: dict[int, list[int]] = {}
        for place, total in enumerate(sums):
            places.setdefault(total % MODULUS, []).append(place)
        wanted = self._prints.of_edit(path, old, new)
        for end in range(len(edits), 0, -1):
            for start in reversed(places.get((sums[end] - wanted) % MODULUS, [])):
                if start < end:
                    yield edits[start:end]

    def _is_lost(self, version: Version) -> bool:
        blob = blob_of(version or "")
        return bool(blob) and not is_submodule(version) and not self.repo.objects.id(blob)

    def _redacted_series(self, edits: list[Edit]) -> Iterator[list[Edit]]:
        """Yield the runs that end in a version which is no longer stored, and has no print."""
        if not self.state.linked("redacted"):
            return
        for end in range(len(edits), 0, -1):
            for start in range(end - 1, max(end - _LONGEST_UNPRINTED, 0) - 1, -1):
                if self._is_lost(edits[start][1]) or self._is_lost(edits[end - 1][2]):
                    yield edits[start:end]
                if start and edits[start - 1][2] != edits[start][1]:
                    break

    def _recreates(self, before: Version, after: Version, old: Version, new: Version) -> bool:
        """Replay an edit of which one version is lost. The change itself gives that one back."""
        if self._is_lost(before):
            before, after, old, new = after, before, new, old
        if not (before and after and old and new) or MERGED in (before, after, old, new):
            return False
        from gitflow_state.git.scratch import Scratch

        with Scratch(self.repo) as scratch:
            is_back = scratch.apply_to_blob(old, new, before) == after
            return is_back and scratch.apply_to_blob(before, after, old) == new

    def _replays(self, pairs: list[tuple[Version, Version]], old: Version, new: Version) -> bool:
        """Do these edits turn `old` into `new`, and does undoing them give `old` back?"""
        is_chain = all(one[1] == other[0] for one, other in pairwise(pairs))
        if is_chain and any(self._is_lost(version) for pair in pairs for version in pair):
            pairs = [(before := pairs[0][0], after := pairs[-1][1])]
            if pairs != [(old, new)] and (self._is_lost(before) or self._is_lost(after)):
                return self._recreates(before, after, old, new)
        back = [(after, before) for before, after in reversed(pairs)]
        return self._gives(pairs, old, new) and self._gives(back, new, old)

    def _gives(
        self, pairs: list[tuple[Version, Version]], version: Version, wanted: Version
    ) -> bool:
        """Do these edits, merged in one after another, turn `version` into `wanted`?"""
        with ExitStack() as stack:
            scratch = None  # one for all pairs, since it alone holds the blobs that it has merged
            for before, after in pairs:
                if version == before:
                    version = after
                elif not (before and after and version) or version == after:
                    return False
                else:
                    from gitflow_state.git.scratch import Scratch

                    scratch = scratch or stack.enter_context(Scratch(self.repo))
                    version = scratch.apply_to_blob(before, after, version)
                    if version is None:
                        return False
        return version == wanted

    def _used_before(
        self, record: ExemptionJson, old: Version, new: Version, path: str, parent: str | None
    ) -> bool:
        """Has a commit before `parent`, and after the exception, already made this edit?"""
        if parent is None or parent == record["head"]:
            return False
        for edit in edits_of(self.repo, path, parent, record["head"]):
            if edit == (old, new):
                return True
            is_alike = self._prints.of_edit(path, *edit) == self._prints.of_edit(path, old, new)
            if is_alike and self._replays([(old, new)], *edit):
                return True
        return False

    def _only_wires_guard(self, path: str, old: Version, new: Version) -> bool:
        """Does the change only add the guard's line to a hook manager's file?

        The first gate allows that.
        """
        directory, _, hook = path.rpartition("/")
        if hook not in wiring.HOOKS or directory not in self.state.settings["hookDirectories"]:
            return False
        if old == MERGED or not new or not new.startswith("100"):
            return False
        allowed = {wiring.line(hook)}
        if not old:
            allowed |= {"#!/bin/sh", "#!/usr/bin/env sh"}
        before, after = self._lines(old), self._lines(new)
        return after != before and [line for line in after if line not in allowed] == before

    def _lines(self, version: Version) -> list[str]:
        """Read the lines of a file that are not empty."""
        if not version:
            return []
        _, blob = version.split()
        text = os.fsdecode(self.repo.objects.read(blob) or b"")
        return [line for line in text.split("\n") if line]
