"""Derives the agenda and the links from the records. A write re-ranks only the directories on its own path."""

from collections import defaultdict
from collections.abc import Iterable

from gitflow_state.model.base import Record
from gitflow_state.rules import policy, rules_for
from gitflow_state.rules.world import World
from gitflow_state.state import layout
from gitflow_state.state.reader import State
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json, canonical

STAMP = b"%d\n" % layout.RULES

Files = dict[str, bytes | None]  # the new content at each path, or None to remove it
_Standing = dict[str, tuple[str, int]]  # for each lane, a child's best rank and its number of entries


def link_paths(record: Record) -> set[str]:
    return {layout.link_prefix(*link) + record.id for link in rules_for(record.id).links(record)}


def entry_of(record: Record, world: World) -> Json | None:
    entry: Json | None = rules_for(record.id).entry(record, world)
    return entry


def agenda_files(state: State | None, entries: dict[str, Json | None]) -> Files:
    """The files that put `entries` into the agenda of `state`, or into an empty one."""
    files: Files = {layout.entry_path(name): (entry and canonical(entry)) or None for name, entry in entries.items()}
    level: dict[str, _Standing] = {
        layout.entry_path(name): {entry["lane"]: (entry["rank"], 1)} if entry else {} for name, entry in entries.items()
    }
    while level and "agenda" not in level:
        children: dict[str, dict[str, _Standing]] = defaultdict(dict)
        for path, standing in level.items():
            directory, _, name = path.rpartition("/")
            children[directory][name] = standing
        level = {}
        for directory, moved in children.items():
            old = state.ranking(directory) if state else {}
            ranking = _reranked(old, moved)
            if ranking != old:
                files[f"{directory}/{layout.RANKING}"] = canonical(ranking) if ranking else None
                level[directory] = {lane: (rows[0][0], sum(row[2] for row in rows)) for lane, rows in ranking.items()}
    return files


def _reranked(ranking: Json, moved: dict[str, _Standing]) -> Json:
    lanes = {
        lane: sorted(
            [row for row in ranking.get(lane, []) if row[1] not in moved]
            + [[standing[lane][0], name, standing[lane][1]] for name, standing in moved.items() if lane in standing]
        )
        for lane in layout.LANES
    }
    return {lane: rows for lane, rows in lanes.items() if rows}


def recomputed(snapshot: Snapshot, ids: Iterable[str]) -> Files:
    """Everything under agenda/ and links/, from nothing but the records."""
    records = [snapshot.record(record_id) for record_id in ids]
    entries = {record.id: entry for record in records if (entry := entry_of(record, snapshot))}
    return {
        **agenda_files(None, dict(entries)),
        **{path: b"" for record in records for path in link_paths(record)},
        layout.SETTINGS_PATH: canonical(policy.settings(snapshot)),
        layout.RULES_PATH: STAMP,
    }


class Rederived(State):
    """A state whose stored agenda and links come from other rules. They are derived afresh, in memory."""

    _latest: tuple[str, Files, dict[str, list[str]]] | None = None  # one command opens the same state many times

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
