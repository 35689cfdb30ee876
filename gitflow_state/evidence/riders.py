"""Adds to a gate the commands that no person has seen in this clone, to save a question later."""

from gitflow_state.evidence import policy_commands
from gitflow_state.model.base import Record
from gitflow_state.state import local_gates
from gitflow_state.store.transaction import Transaction
from gitflow_state.workers import reviewers

_POLICY_GATES = ("knowledge_map_approval", "policy_change")  # which show the policy themselves
_GATES = (
    *_POLICY_GATES,
    "task_execution_authorization",
    "task_final_acceptance",
    "milestone_execution_authorization",
    "milestone_final_acceptance",
)


def add_to_gates(tx: Transaction, changed: list[Record]) -> None:
    """Show the unseen commands at the gates that have just opened.

    Each gate keeps them as they are now.
    """
    questions = [one for record in changed if (one := record.question()) and one.kind in _GATES]
    if not questions:
        return
    unseen = reviewers.unseen(tx.repo)
    if any(question.kind not in _POLICY_GATES for question in questions):
        unseen = policy_commands.unseen(tx.repo, tx.project.policy) | unseen
    if not unseen:
        return
    lines = [line for group in unseen.values() for line in group]
    for question in questions:
        local_gates.keep(
            tx.repo, question.id, {"code": question.code(), "lines": lines, "grants": list(unseen)}
        )
