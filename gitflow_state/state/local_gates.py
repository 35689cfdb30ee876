"""Questions for this clone's person alone, which are never synced.

A record has at most one at a time.

A local gate is a whole `answer`, which holds while its record stays at `revision`. A rider adds
`lines` to the stored gate whose `code` it names. A yes to either trusts its `grants` here.
"""

from __future__ import annotations

import json
import os

from gitflow_state.errors import Refusal
from gitflow_state.git.repo import Repo
from gitflow_state.state import local
from gitflow_state.state.reader import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    from gitflow_state.state.agenda_types import Answer
    from gitflow_state.state.record_types import QuestionJson

    class LocalGate(TypedDict):
        code: str
        revision: int
        question: QuestionJson
        answer: Answer
        grants: list[str]
        reason: str
        subject: str

    class Rider(TypedDict):
        code: str
        lines: list[str]
        grants: list[str]


def _read(repo: Repo, record_id: str) -> Any:
    return json.loads(local.read(local.path(repo, "gates", record_id)) or "{}")


def keep(repo: Repo, record_id: str, question: LocalGate | Rider) -> None:
    local.write(local.path(repo, "gates", record_id), json.dumps(question).encode(), 0o600)


def drop(repo: Repo, record_id: str) -> None:
    if os.path.exists(file := local.path(repo, "gates", record_id)):
        os.unlink(file)


def open_gate(state: State, record_id: str) -> LocalGate | None:
    """Return a record's local gate, unless the record has changed since that opened."""
    gate: LocalGate = _read(state.repo, record_id)
    if (
        "answer" in gate
        and state.has(record_id)
        and state.stored(record_id)["revision"] == gate["revision"]
    ):
        return gate
    return None


def all_open(state: State) -> list[LocalGate]:
    folder = local.path(state.repo, "gates")
    if not os.path.isdir(folder):
        return []
    names = [name for name in sorted(os.listdir(folder)) if "." not in name]  # not half written
    return [gate for name in names if (gate := open_gate(state, name))]


def with_code(state: State, code: str) -> LocalGate | None:
    return next((gate for gate in all_open(state) if gate["code"] == code), None)


def rider(repo: Repo, record_id: str, code: str) -> Rider | None:
    found: Rider = _read(repo, record_id)
    if "lines" in found and found["code"] == code:
        return found
    return None


def add_line(repo: Repo, record_id: str, code: str, line: str) -> None:
    """Show one more line with a stored gate."""
    found = rider(repo, record_id, code) or {"code": code, "lines": [], "grants": []}
    if line not in found["lines"]:
        keep(repo, record_id, {**found, "lines": [*found["lines"], line]})


def with_rider(repo: Repo, answer: Answer) -> Answer:
    """An answer of `next`, with all that its gate shows in this clone."""
    gate = answer.get("requiredHumanGate")
    if not gate or not (found := rider(repo, gate["id"], gate["confirmationCode"])):
        return answer
    return {**answer, "requiredHumanGate": {**gate, "shows": gate["shows"] + found["lines"]}}


class PersonNeeded(Refusal):
    """A local gate has opened.

    Unless a yes does the deed itself, the command must then run again.
    """

    def __init__(self, answer: Answer, *, is_done_by_a_yes: bool) -> None:
        gate = answer["requiredHumanGate"]
        then = "" if is_done_by_a_yes else "; then run this command again"
        super().__init__(
            "gate_needs_person",
            f"a person must answer this first. {answer['why']}",
            lines=gate["shows"],
            hint=f"they run `git workflow {gate['reply']}`{then}",
            extra={"next": {**answer, "warnings": []}},
        )
        self.answer, self.is_done_by_a_yes = answer, is_done_by_a_yes
