"""Derives the agenda and the links from the records.

A write re-ranks only the directories on its own path.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from gitflow_state.model.base import Record
from gitflow_state.rules import policy
from gitflow_state.rules.kinds import rules_for
from gitflow_state.rules.world import World
from gitflow_state.state import layout
from gitflow_state.state.reader import State
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import canonical

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Entry, Lane, Ranking


STAMP = b"%d\n" % layout.RULES

Files = dict[str, bytes | None]  # the new content at each path, or None to remove it
# for each lane, a child's best rank and its number of entries
_Standing = dict["Lane", tuple[str, int]]


def link_paths(record: Record) -> set[str]:
    return {layout.link_prefix(*link) + record.id for link in rules_for(record.id).links(record)}


def entry_of(record: Record, world: World) -> Entry | None:
    return rules_for(record.id).entry(record, world)


def agenda_files(state: State | None, entries: Mapping[str, Entry | None]) -> Files:
    """Return the files that put `entries` into the agenda of `state`, or into an empty one."""
    files: Files = {}
    moved: dict[str, _Standing] = {}
    for record_id, entry in entries.items():
        path = layout.entry_path(record_id)
        files[path] = canonical(entry) if entry else None
        moved[path] = {entry["lane"]: (entry["rank"], 1)} if entry else {}
    while moved and "agenda" not in moved:
        moved = _rerank_parents(state, moved, files)
    return files


def _rerank_parents(
    state: State | None, moved: dict[str, _Standing], files: Files
) -> dict[str, _Standing]:
    """Add to `files` the new rankings one level above `moved`.

    Return the directories that changed.
    """
    children: dict[str, dict[str, _Standing]] = defaultdict(dict)
    for path, standing in moved.items():
        directory, _, name = path.rpartition("/")
        children[directory][name] = standing
    changed = {}
    for directory, moved_children in children.items():
        old = state.ranking(directory) if state else {}
        new = _reranked(old, moved_children)
        if canonical(new) != canonical(old):
            files[f"{directory}/{layout.RANKING}"] = canonical(new) if new else None
            changed[directory] = _standing(new)
    return changed


def _standing(ranking: Ranking) -> _Standing:
    found = {}
    for lane, rows in ranking.items():
        best_rank, _, _ = rows[0]
        found[lane] = (best_rank, sum(count for _, _, count in rows))
    return found


def _reranked(ranking: Ranking, moved: dict[str, _Standing]) -> Ranking:
    found = {}
    for lane in layout.LANES:
        rows = [
            (rank, name, count) for rank, name, count in ranking.get(lane, []) if name not in moved
        ]
        for name, standing in moved.items():
            if lane in standing:
                rank, count = standing[lane]
                rows.append((rank, name, count))
        if rows:
            found[lane] = sorted(rows)
    return found


def recomputed(snapshot: Snapshot, ids: Iterable[str]) -> Files:
    """Everything under agenda/ and links/, from nothing but the records."""
    records = [snapshot.record(record_id) for record_id in ids]
    entries = {record.id: entry for record in records if (entry := entry_of(record, snapshot))}
    return {
        **agenda_files(None, entries),
        **{path: b"" for record in records for path in link_paths(record)},
        layout.SETTINGS_PATH: canonical(policy.settings(snapshot)),
        layout.RULES_PATH: STAMP,
    }


class Rederived(State):
    """A state whose stored agenda and links come from other rules.

    They are derived afresh, in memory.
    """

    # one command opens the same state many times
    _latest: tuple[str, Files, dict[str, list[str]]] | None = None

    def _derived(self) -> tuple[Files, dict[str, list[str]]]:
        latest = Rederived._latest
        if latest is None or latest[0] != self.tree:
            files = recomputed(Snapshot(State(self.repo, self.commit)), self.ids())
            links = defaultdict(list)
            for path in sorted(path for path in files if path.startswith("links/")):
                prefix, _, record_id = path.partition(" ")
                links[f"{prefix} "].append(record_id)
            latest = Rederived._latest = (self.tree, files, links)
        return latest[1], latest[2]

    def read(self, path: str) -> bytes | None:
        if path.startswith("agenda/"):
            return self._derived()[0].get(path)
        return super().read(path)

    def linked(self, kind: str, key: str = "") -> list[str]:
        return list(self._derived()[1].get(layout.link_prefix(kind, key), []))
