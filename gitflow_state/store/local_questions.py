"""Opens the local gates: what an agent may ask for, and only this clone's person can grant."""

from gitflow_state.errors import PersonNeeded
from gitflow_state.model.base import GateKind, Question
from gitflow_state.rules import entries
from gitflow_state.state import local_gates
from gitflow_state.state.reader import State
from gitflow_state.values import Json, digest


def ask(
    state: State, record_id: str, kind: GateKind, why: str, lines: list[str], *, grant: str = "", reason: str = ""
) -> PersonNeeded:
    """Open a gate, or find it open, and return the refusal that shows it. A yes trusts `grant` in this clone."""
    binds = {"shownHash": digest([lines, grant])}
    gate: Json | None = local_gates.open_gate(state, record_id)
    if gate is None or gate["question"]["binds"] != binds:
        revision = state.stored(record_id)["revision"]
        question = Question(
            kind=kind, binds=binds, project_id=state.settings["projectId"], id=record_id, revision=revision
        )
        gate = {
            "code": question.code(),
            "revision": revision,
            "question": question.dump(),
            "answer": entries.ask(question, why, lines),
            "grants": [grant] if grant else [],
            "reason": reason,
        }
        local_gates.keep(state.repo, record_id, gate)
    return PersonNeeded(gate["answer"], is_done_by_a_yes=not grant)
