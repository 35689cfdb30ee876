"""What waits for a person, and what runs. Like every read, it takes no lock and writes nothing."""

from __future__ import annotations

import os
import threading
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from gitflow_state.actions import queries
from gitflow_state.actions.context import Context
from gitflow_state.agenda.actions import is_quiet, needs_person
from gitflow_state.state import layout, local, local_gates, reports
from gitflow_state.state.reader import State
from gitflow_state.values import Json, digest
from gitflow_state.wording import records

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer
    from gitflow_state.state.record_types import RecordJson

PAGE = 20
_MOST_SORTED = 500  # of more, it takes those that `next` would name first
_MOST_RUNNING = 8


@dataclass
class Waiting:
    """A record that needs a person. `key` changes with each word that is put to them."""

    record: RecordJson
    answer: Answer

    @property
    def id(self) -> str:
        return self.record["id"]

    @property
    def title(self) -> str:
        if self.record["id"] == layout.PROJECT_ID:
            return "The policy"
        return records.title(self.record)

    @property
    def key(self) -> str:
        gate = self.answer.get("requiredHumanGate")
        said = [gate["confirmationCode"], gate["shows"]] if gate else self.record["revision"]
        return digest([self.record["id"], self.answer["why"], said])[:24]


def _waiting(state: State, record_id: str) -> Waiting | None:
    if gate := local_gates.open_gate(state, record_id):
        answer = gate["answer"]
    elif entry := state.entry(record_id):
        answer = queries.need(state, entry)
    else:
        return None
    if not needs_person(answer) or answer["id"] != record_id:
        return None
    if answer["action"] == "resolve" and not record_id.startswith("CONF-"):
        return None  # that is about Git, and for whoever works on it
    return Waiting(reports.revealed(state.repo, state.record(record_id)), answer)


def one(ctx: Context, record_id: str) -> Waiting | None:
    state = ctx.state()
    return _waiting(state, state.resolve(record_id))


class Order:
    """Knows since when each record has waited. After a write it reads only what has changed."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._agenda: str | None = None
        self._since: dict[str, str] = {}

    def of(self, state: State) -> list[str]:
        with self._turn:
            agenda = state.repo.objects.id(f"{state.tree}:agenda") if state.has_own_agenda else None
            known, self._agenda = self._agenda, None  # so that after an error it begins afresh
            if not (agenda and known and self._has_followed(state, known, agenda)):
                entries = islice(state.lane("person"), _MOST_SORTED)
                self._since = {one["id"]: state.stored(one["id"])["updatedAt"] for one in entries}
            self._agenda = agenda
            return sorted(self._since, key=lambda name: (self._since[name], name[-26:]))

    def _has_followed(self, state: State, known: str, agenda: str) -> bool:
        changed = list(islice(state.repo.objects.differences(known, agenda, 3), _MOST_SORTED))
        for path, _ in changed:
            name = path.rpartition("/")[2]
            if name == layout.RANKING:
                continue
            self._since.pop(name, None)
            if (entry := state.entry(name)) and entry["lane"] == "person":
                self._since[name] = state.stored(name)["updatedAt"]
        has_enough = len(self._since) >= min(state.count("person"), _MOST_SORTED // 2)
        return len(changed) < _MOST_SORTED and has_enough


def waiting(ctx: Context, order: Order, start: int = 0) -> tuple[list[Waiting], int]:
    """Return a page of what waits, oldest first, and how many come after it."""
    state = ctx.state()
    ids = order.of(state)
    unlisted = state.count("person") - len(ids)
    asked_here = [gate["question"]["id"] for gate in local_gates.all_open(state)]
    rest = iter(list(dict.fromkeys([*asked_here, *ids]))[start:])
    found = list(filter(None, (_waiting(state, name) for name in islice(rest, PAGE))))
    found.sort(key=lambda item: item.record["updatedAt"])
    return found, unlisted + sum(1 for _ in rest)


def running(ctx: Context) -> list[Json]:
    """List what agents are working on, or can take up, and where."""
    state, found = ctx.state(), []
    for entry in islice(state.lane("work"), _MOST_RUNNING):
        answer = queries.need(state, entry)
        place = queries.where(state, entry)
        if place["where"] or not (needs_person(answer) or is_quiet(answer)):
            found.append({**entry, **place, "why": answer["why"]})
    return found


def stamp(ctx: Context) -> object:
    """Return a value that differs after a write, and after a gate of this clone opens or closes."""
    ctx.repo.reread(keep_config=True)
    folder = local.path(ctx.repo, "gates")
    asked = os.stat(folder).st_mtime_ns if os.path.isdir(folder) else None
    return ctx.repo.objects.id(layout.STATE_REF), asked
