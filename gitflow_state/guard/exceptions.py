"""Whether a person's exceptions cover a change, path by path."""

from __future__ import annotations

import os
from contextlib import ExitStack
from itertools import accumulate, chain

from gitflow_state.git.changes import MERGED, Changes, edits_of
from gitflow_state.guard import wiring
from gitflow_state.guard.prints import MODULUS, Prints
from gitflow_state.state.reader import State
from gitflow_state.values import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

Version = str | None
Use = tuple[str, str, Version, Version]  # an exception, a path, and the old and new version that it allows

Edit = tuple[Json, Version, Version]  # an exception, and the old and new version that it allows for one path


class Exceptions:
    """Judges the commits of one history, oldest first, and lets each exception count once in it.

    `load` gives a record, or None if it must not be believed.
    """

    def __init__(self, state: State, load: Callable[[str], Json | None] | None = None) -> None:
        self.state, self.repo = state, state.repo
        self._load = load or state.record
        self._spent: set[Use] = set()
        self._prints = Prints(state.repo)

    def cover(self, changes: Changes, parent: str | None, commit: str | None = None) -> list[str] | None:
        """The ids of the exceptions that together cover all of `changes`, or None."""
        for record_id in self.state.linked("commit", commit) if commit else []:
            if record_id.startswith("EXC-") and (record := self._load(record_id)) and commit in record["commits"]:
                self._spent.update((record_id, path, *sides) for path, sides in changes.items())
                return [record_id]
        used = []
        for path, (old, new) in changes.items():
            run = self._run(path, old, new, parent)
            if run is None:
                return None
            used += run
        self._spent.update(used)
        return sorted({use[0] for use in used}) if changes else None

    def _run(self, path: str, old: Version, new: Version, parent: str | None) -> list[Use] | None:
        if self._only_wires_guard(path, old, new):
            return []
        edits = [
            (record, change["old"], change["new"])
            for record_id in self.state.linked("path", path)
            if (record := self._load(record_id))
            for change in record["changes"]
            if change["path"] == path and (record_id, path, change["old"], change["new"]) not in self._spent
        ]
        exact = [[edit] for edit in reversed(edits) if edit[1:] == (old, new)]
        for run in chain(exact, self._likely_runs(path, edits, old, new)):
            pairs = [(before, after) for _, before, after in run]
            if self._replays(pairs, old, new) and not any(self._used_before(r, a, b, path, parent) for r, a, b in run):
                return [(record["id"], path, before, after) for record, before, after in run]
        return None

    def _likely_runs(self, path: str, edits: list[Edit], old: Version, new: Version) -> Iterator[list[Edit]]:
        """The runs of consecutive edits that have the print of this change, latest and shortest first."""
        edits = [edit for edit in edits if edit[1] != MERGED]
        if old == MERGED or not edits:
            return
        sums = list(accumulate((self._prints.of_edit(path, *edit[1:]) for edit in edits), initial=0))
        places: dict[int, list[int]] = {}
        for place, total in enumerate(sums):
            places.setdefault(total % MODULUS, []).append(place)
        wanted = self._prints.of_edit(path, old, new)
        for end in range(len(edits), 0, -1):
            for start in reversed(places.get((sums[end] - wanted) % MODULUS, [])):
                if start < end:
                    yield edits[start:end]

    def _replays(self, pairs: list[tuple[Version, Version]], old: Version, new: Version) -> bool:
        back = [(after, before) for before, after in reversed(pairs)]
        return self._gives(pairs, old, new) and self._gives(back, new, old)

    def _gives(self, pairs: list[tuple[Version, Version]], version: Version, wanted: Version) -> bool:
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

    def _used_before(self, record: Json, old: Version, new: Version, path: str, parent: str | None) -> bool:
        """Has a commit before `parent`, and after the exception was made, already made this edit?"""
        if parent is None or parent == record["head"]:
            return False
        return any(
            edit == (old, new)
            or (
                self._prints.of_edit(path, *edit) == self._prints.of_edit(path, old, new)
                and self._replays([(old, new)], *edit)
            )
            for edit in edits_of(self.repo, path, parent, record["head"])
        )

    def _only_wires_guard(self, path: str, old: Version, new: Version) -> bool:
        """The first gate allows adding the guard's own line to a hook manager's files."""
        directory, _, hook = path.rpartition("/")
        if hook not in wiring.HOOKS or directory not in self.state.settings["hookDirectories"]:
            return False
        if old == MERGED or not new or not new.startswith("100"):
            return False
        before, after = (
            [row for row in os.fsdecode(self.repo.objects.read(version.split()[1]) or b"").split("\n") if row]
            if version
            else []
            for version in (old, new)
        )
        added = {wiring.line(hook), *(() if old else ("#!/bin/sh", "#!/usr/bin/env sh"))}
        return after != before and [row for row in after if row not in added] == before
