"""Opens the local gates: what an agent may ask for, and only this clone's person can grant."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitflow_state.model.base import Question
from gitflow_state.rules import entries
from gitflow_state.state import local_gates, notices
from gitflow_state.state.local_gates import PersonNeeded
from gitflow_state.state.reader import State
from gitflow_state.values import digest
from gitflow_state.wording import records

if TYPE_CHECKING:
    from gitflow_state.state.gate_kinds import GateKind


def ask(
    state: State,
    record_id: str,
    kind: GateKind,
    why: str,
    lines: list[str],
    *,
    grants: Sequence[str] = (),
    reason: str = "",
    subject: str = "",
    is_done_by_a_yes: bool = True,
) -> PersonNeeded:
    """Open a gate, or find it open, and return the refusal that shows it.

    A yes trusts `grants` in this clone, or else does a deed, which gets `reason` and `subject`.
    """
    binds = {"shownHash": digest([lines, list(grants)])}
    gate = local_gates.open_gate(state, record_id)
    if gate is None or gate["question"]["binds"] != binds:
        revision = state.stored(record_id)["revision"]
        question = Question(
            kind=kind,
            binds=binds,
            project_id=state.settings["projectId"],
            id=record_id,
            revision=revision,
        )
        gate = {
            "code": question.code(),
            "revision": revision,
            "question": question.whole(),
            "answer": entries.ask(question, why, lines),
            "grants": list(grants),
            "reason": reason,
            "subject": subject,
        }
        local_gates.keep(state.repo, record_id, gate)
        notices.send(state.repo, record_id, records.title(state.record(record_id)), why)
    return PersonNeeded(gate["answer"], is_done_by_a_yes=is_done_by_a_yes and not grants)
