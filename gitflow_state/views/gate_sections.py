"""Sorts the lines of a gate into the sections of its page. No line is left out unless the page
shows what it says in another form.
"""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from gitflow_state.wording.cautions import caution_lines
from gitflow_state.wording.labels import Field, as_lines
from gitflow_state.wording.plans import step_fields
from gitflow_state.wording.questioning import questioning_fields
from gitflow_state.wording.stages import LABELS

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import ShownGate
    from gitflow_state.state.record_types import RecordJson, TaskJson

Sections = defaultdict[str, list[Field]]

_LONGEST_LABEL = 60
_OF_A_RESULT = {
    "The agent's summary": "about",
    "Objective": "about",
    "Risk": "about",
    "Done when": "criteria",
    "Checked": "evidence",
    "Reviewed": "review",
    "Tokens used": "review",
    **dict.fromkeys(LABELS.values(), "review"),
    **{f"{label} remarks": "review" for label in LABELS.values()},
}


def field(line: str) -> Field:
    """Split a line at its label. One without has an empty label."""
    label, colon, text = line.partition(": ")
    if not colon or len(label) > _LONGEST_LABEL or line.startswith(("+ ", "- ", "  +", "  -")):
        return "", line
    return label, text


def _after_cautions(gate: ShownGate) -> list[str]:
    return gate["shows"][len(caution_lines(gate["cautions"])) :]


def lines(gate: ShownGate) -> list[Field]:
    """Return all that a gate says after its cautions."""
    return list(map(field, _after_cautions(gate)))


def of(gate: ShownGate, record: RecordJson) -> Sections:
    if record["kind"] == "task" and gate["kind"] == "task_final_acceptance":
        return _of_result(gate, record)
    if record["kind"] == "task" and gate["kind"] == "task_execution_authorization":
        steps: Any = [step for step in record["steps"] if not step["repair"]]
        return _of_plan(gate, as_lines(step_fields(steps)))
    return defaultdict(list, other=lines(gate))


def _of_result(gate: ShownGate, task: TaskJson) -> Sections:
    """The diff takes the place of the lines that sum it up."""
    found: Sections = defaultdict(list)
    evidence = as_lines(questioning_fields(task))
    is_in_stat = False
    for line in _after_cautions(gate):
        label, text = field(line)
        is_in_stat = label == "Change" or (is_in_stat and line.startswith("  "))
        if is_in_stat or label in ("Title", "Whole diff"):
            continue
        section = "evidence" if line in evidence else _OF_A_RESULT.get(label, "other")
        found[section].append((label, text))
    return found


def _of_plan(gate: ShownGate, steps: list[str]) -> Sections:
    """The page has each Step in full, in place of the lines `steps`."""
    found: Sections = defaultdict(list)
    for line in _after_cautions(gate):
        label, text = field(line)
        if line.startswith(("+ ", "- ")):
            found["changed"].append((line[0], line[2:]))
        elif line not in steps and line[2:] not in steps and label.strip() != "Title":
            if not line.startswith("The Plan has changed"):
                found["other"].append((label.strip(), text))
    return found
