"""The kinds of gate, as far as code without the models knows them: the prefix and the log's words.

`rules.gates` says what each binds and shows, and what a yes and a no do.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    GateKind = Literal[
        "knowledge_map_approval",
        "spec_approval",
        "task_execution_authorization",
        "task_final_acceptance",
        "milestone_execution_authorization",
        "milestone_final_acceptance",
        "exception",
        "policy_change",
        "redaction",
        "policy_commands",
        "reviewer_command",
        "state_replacement",
        "task_cancellation",
        "history_rewrite",
        "false_alarm",
        "stage_waiver",
        "pipeline_answer",
        "budget_renewal",
    ]


class GateNames:
    """`prefix` starts the gate's code. The log tells of a yes as "Ada `verb` `noun`"."""

    def __init__(self, prefix: str, verb: str, noun: str) -> None:
        self.prefix = prefix
        self.verb = verb
        self.noun = noun


GATE_KINDS: dict[GateKind, GateNames] = {
    "knowledge_map_approval": GateNames("MAP", "approved", "the Knowledge Map"),
    "spec_approval": GateNames("SPEC", "approved", "the spec"),
    "task_execution_authorization": GateNames("RUN", "authorized", "the Plan"),
    "task_final_acceptance": GateNames("ACC", "accepted", "the Result"),
    "milestone_execution_authorization": GateNames("MSR", "authorized", "the Milestone"),
    "milestone_final_acceptance": GateNames("MSA", "accepted", "the Milestone"),
    "exception": GateNames("EXC", "allowed", "the exception"),
    "policy_change": GateNames("POL", "approved", "the policy change"),
    "redaction": GateNames("RED", "approved", "the redaction"),
    # Local gates, which are never stored in the state: see `store.local_questions`.
    "policy_commands": GateNames("CHK", "approved", "the policy's commands"),
    "reviewer_command": GateNames("CMD", "approved", "the reviewer's command"),
    "state_replacement": GateNames("JOIN", "approved", "replacing the state"),
    "task_cancellation": GateNames("END", "approved", "the cancellation"),
    "history_rewrite": GateNames("NEW", "approved", "taking a redacted history"),
    "false_alarm": GateNames("SEC", "cleared", "a likely secret"),
    "stage_waiver": GateNames("SKIP", "approved", "the waiver of a stage"),
    "pipeline_answer": GateNames("ANS", "confirmed", "the answer to the pipeline"),
    "budget_renewal": GateNames("MORE", "approved", "renewing the budget"),
}


def tidy_code(code: str) -> str:
    """Spell a typed code as it is stored. Crockford's alphabet forgives case and look-alikes."""
    prefix, dash, rest = code.strip().upper().partition("-")
    return prefix + dash + rest.translate(str.maketrans("OIL", "011"))
