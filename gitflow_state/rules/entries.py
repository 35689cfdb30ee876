"""The parts of an agenda entry: an answer for `next`, and the facts that it assumes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack, cast

from gitflow_state.agenda import actions
from gitflow_state.model.base import Question, Record
from gitflow_state.model.evidence import Caution
from gitflow_state.wording.cautions import caution_lines, shown

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import (
        Action,
        Answer,
        Details,
        Entry,
        Fact,
        Lane,
        ShownGate,
        TrustedFact,
    )


Link = tuple[str, str]  # a kind and a key


class Situation:
    """Where a record stands: its lane, what `next` says, and the facts assumed, in order.

    `elsewhere` is what a teammate may do about it, from another clone.
    """

    def __init__(self, lane: Lane, answer: Answer, assumes: Sequence[Fact] = ()) -> None:
        self.lane = lane
        self.answer = answer
        self.assumes = list(assumes)
        self.elsewhere: Answer | None = None


def entry(record: Record, title: str, rank: tuple[int, int], situation: Situation) -> Entry:
    """Build a record's entry. `agenda.actions` has the ranks."""
    stage, priority = rank
    return {
        "id": record.id,
        "title": title,
        "status": record.status,
        "lane": situation.lane,
        "rank": f"{stage}{priority}{record.id[-26:]}",
        "answer": situation.answer,
        "assumes": situation.assumes,
    }


def act(
    action: Action, record_id: str, why: str, *command: str, **details: Unpack[Details]
) -> Answer:
    """Build an answer with a command, which is given without `git workflow`."""
    return {**actions.answer(action, why, record_id, ["git", "workflow", *command]), **details}


def refresh(record_id: str, why: str) -> Answer:
    return act("refresh", record_id, why, "refresh", "--id", record_id)


def wait(record_id: str, why: str) -> Answer:
    return actions.answer("wait", why, record_id)


def ask(question: Question, why: str, lines: list[str], cautions: Sequence[Caution] = ()) -> Answer:
    """Build the answer that shows a gate: what it binds, its words, and the line to send back."""
    code = question.code()
    whole = [caution.whole() for caution in cautions]
    gate: ShownGate = {
        "kind": question.kind,
        "id": question.id,
        "revision": question.revision,
        "confirmationCode": code,
        "cautions": shown(whole),
        "shows": caution_lines(whole) + lines,
        "reply": f"approve {code}",
    }
    with_binds = cast("ShownGate", {**question.binds, **gate})
    return {**actions.answer("approve", why, question.id), "requiredHumanGate": with_binds}


def gate_links(record: Record) -> list[Link]:
    """Link a record to the codes of its open gate, and of its gate for other clones."""
    questions = (record.question(), record.question_again())
    return [("code", question.code()) for question in questions if question]


def trusted(again: Question, lines: list[str]) -> TrustedFact:
    """Assume that the commands were authorized in this clone.

    Otherwise plain `next` leaves the work to the clone that did, and `next --id` asks again.
    """
    return {
        "fact": "trusted",
        "hash": again.binds["definitionHash"],
        "otherwise": ask(
            again, "This was authorized in another clone. Let this one run its commands?", lines
        ),
        "unnamed": wait(again.id, f"{again.id} is with another clone"),
    }


def left_to_its_home(record: Record, named: Answer | None = None) -> list[Fact]:
    """Have plain `next` offer work in only one clone, or two would do it.

    `named` is what `next --id` says in another, if not what it would say at home.
    """
    if record.home is None:
        return []
    elsewhere = wait(
        record.id, f"{record.id} is with another clone; `next --id {record.id}` takes it up here"
    )
    return [{"fact": "ours", "clone": record.home, "otherwise": named, "unnamed": elsewhere}]


def only_at_home(record: Record, fact: Fact) -> Fact:
    """Leave a fact to the record's own clone. An approver's may have other branches, or none."""
    if record.home:
        fact["onlyIn"] = record.home
    return fact


def landed(record_id: str, task_ids: list[str]) -> list[Fact]:
    """Assume that the base has these Tasks.

    Another clone may have merged them, or someone reset it.
    """
    if not task_ids:
        return []
    why = (
        "Pull the base, merge back what it lost, or `allow --commit` what a rebase changed. It"
        " lacks"
    )
    behind = actions.answer("resolve", why, record_id, ["git", "pull"])
    return [{"fact": "landed", "ids": task_ids, "otherwise": behind}]
