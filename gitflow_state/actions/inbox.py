"""What waits for a person, and what runs. Like every read, it takes no lock and writes nothing."""

from __future__ import annotations

import os
import threading
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from gitflow_state.actions import queries, review
from gitflow_state.actions.context import Context
from gitflow_state.agenda.actions import is_quiet, needs_person
from gitflow_state.errors import Refusal
from gitflow_state.model.review import Opinion
from gitflow_state.state import layout, local, local_gates, reports
from gitflow_state.state.reader import State
from gitflow_state.values import Json, digest
from gitflow_state.wording import records

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer, Entry
    from gitflow_state.state.record_types import RecordJson

PAGE = 12  # a screen of rows
_MOST_SORTED = 500  # of more, it takes those that `next` would name first
_USUAL_RUNNING, _MOST_LOOKED_AT = 5, 20
_WITH_A_DIFF = ("task_final_acceptance", "milestone_final_acceptance", "exception")


@dataclass
class Waiting:
    """A record that needs a person."""

    record: RecordJson
    answer: Answer
    is_local: bool = False  # the gate is this clone's own, and a no records no words
    is_rehearsal: bool = False  # the gate that their own review would open
    other_revision: int = 0  # of the record of which there are two versions

    @property
    def id(self) -> str:
        return self.record["id"]

    @property
    def title(self) -> str:
        if self.id == layout.PROJECT_ID:
            return "The policy"
        return records.title(self.record)

    @property
    def has_diff(self) -> bool:
        gate = self.answer.get("requiredHumanGate")
        return bool(gate and gate["kind"] in _WITH_A_DIFF)

    @property
    def key(self) -> str:
        """Name what is put to them, with each of its words."""
        said: list[object] = [self.id, self.answer["why"]]
        gate = self.answer.get("requiredHumanGate")
        if gate and not self.is_rehearsal:
            said += [gate["confirmationCode"], gate["shows"]]
        else:
            said += [self.record["revision"], self.other_revision, gate and gate["shows"]]
        return digest(said)[:24]


_Read = tuple["Entry", "RecordJson"]


def _read(state: State, entry: Entry) -> _Read:
    return entry, state.record(entry["id"])


def _waiting(state: State, record_id: str, known: _Read | None = None) -> Waiting | None:
    if gate := local_gates.open_gate(state, record_id):
        record = reports.revealed(state.repo, state.record(record_id))
        return Waiting(record, gate["answer"], is_local=True)
    if known is None:
        if not (entry := state.entry(record_id)):
            return None
        known = _read(state, entry)
    entry, record = known
    answer = queries.need(state, entry)
    if not needs_person(answer) or answer["id"] != record_id:
        return None
    if record["kind"] == "divergence":
        return Waiting(record, answer, other_revision=state.stored(record["recordId"])["revision"])
    if answer["action"] == "resolve":
        return None  # that is about Git, and for whoever works on it
    return Waiting(reports.revealed(state.repo, record), answer)


def _lacks_a_reviewer(answer: Answer) -> bool:
    return answer["action"] == "review" and "submit" in (answer["command"] or [])


def _for_own_review(ctx: Context, record_id: str) -> Waiting | None:
    state = ctx.state()
    entry = state.entry(record_id)
    if not entry or not _lacks_a_reviewer(queries.need(state, entry)):
        return None
    try:
        _, preview, _ = review.rehearse(ctx, Opinion(verdict="APPROVED"), record_id)
    except Refusal:  # the policy wants another's review
        return None
    return preview and Waiting(state.record(record_id), preview, is_rehearsal=True)


def one(ctx: Context, record_id: str) -> Waiting | None:
    """Return what a record asks. In their own inbox, a person can also be its reviewer."""
    state = ctx.state()
    record_id = state.resolve(record_id)
    found = _waiting(state, record_id)
    if found is None and ctx.via == "inbox":
        return _for_own_review(ctx, record_id)
    return found


class Order:
    """Keeps what waits in its order. After a write it reads only what has changed."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._agenda: str | None = None
        self._known: dict[str, _Read] = {}

    def of(self, state: State) -> dict[str, _Read]:
        with self._turn:
            agenda = state.repo.objects.id(f"{state.tree}:agenda") if state.has_own_agenda else None
            earlier, self._agenda = self._agenda, None  # so that after an error it begins afresh
            if not (agenda and earlier and self._has_followed(state, earlier, agenda)):
                entries = islice(state.lane("person"), _MOST_SORTED)
                self._known = {entry["id"]: _read(state, entry) for entry in entries}
            self._agenda = agenda
            return {name: self._known[name] for name in sorted(self._known, key=self._since)}

    def _since(self, name: str) -> tuple[str, str]:
        _, record = self._known[name]
        return record["updatedAt"], name[-26:]

    def _has_followed(self, state: State, earlier: str, agenda: str) -> bool:
        changed = list(islice(state.repo.objects.differences(earlier, agenda, 3), _MOST_SORTED))
        for name in {path.rpartition("/")[2] for path, _ in changed} - {layout.RANKING}:
            self._known.pop(name, None)
            if (entry := state.entry(name)) and entry["lane"] == "person":
                self._known[name] = _read(state, entry)
        has_enough = len(self._known) >= min(state.count("person"), _MOST_SORTED // 2)
        return len(changed) < _MOST_SORTED and has_enough


def waiting(ctx: Context, order: Order, start: int = 0) -> tuple[list[Waiting], int]:
    """Return a page of what waits, oldest first, and how many come after it."""
    state = ctx.state()
    known = order.of(state)
    unlisted = state.count("person") - len(known)
    asked_here = [gate["question"]["id"] for gate in local_gates.all_open(state)]
    names = list(dict.fromkeys([*asked_here, *known]))[start:]
    page = filter(None, (_waiting(state, name, known.get(name)) for name in names[:PAGE]))
    return sorted(page, key=lambda item: item.record["updatedAt"]), unlisted + len(names[PAGE:])


def running(ctx: Context) -> list[Json]:
    """List what agents are working on, or can take up, and where."""
    state = ctx.state()
    found: list[Json] = []
    for entry in islice(state.lane("work"), _MOST_LOOKED_AT):
        if len(found) >= _USUAL_RUNNING and not entry.get("permit"):
            break  # those that have started come first
        answer = queries.need(state, entry)
        place = queries.where(state, entry)
        if place["where"] or not (needs_person(answer) or is_quiet(answer)):
            said = {"why": answer["why"], "lacksReviewer": _lacks_a_reviewer(answer)}
            found.append({**entry, **place, **said})
    return found


def stamp(ctx: Context) -> object:
    """Return a value that differs after a write, and after a gate of this clone opens or closes."""
    ctx.repo.reread(keep_config=True)
    folder = local.path(ctx.repo, "gates")
    asked = os.stat(folder).st_mtime_ns if os.path.isdir(folder) else None
    return ctx.repo.objects.id(layout.STATE_REF), asked
