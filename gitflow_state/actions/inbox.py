"""What waits for a person, and what runs. Like every read, it takes no lock and writes nothing."""

from __future__ import annotations

import os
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
_MOST_SORTED = 500  # beyond these, what waits comes in the order of `next`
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
    """Keeps the order of what waits for as long as the state stays the same."""

    def __init__(self) -> None:
        self._known: tuple[str, list[str]] = ("", [])

    def of(self, state: State) -> list[str]:
        commit, ids = self._known
        if commit != state.commit:
            ids = [entry["id"] for entry in islice(state.lane("person"), _MOST_SORTED)]
            ids.sort(key=lambda name: (state.stored(name)["updatedAt"], name[-26:]))
            self._known = state.commit, ids
        return ids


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
