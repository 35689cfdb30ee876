"""The answers of `next` and of writes, for people.

Standard library only, because `next` prints them.
"""

from __future__ import annotations

import os
import shlex

from gitflow_state.values import Json, short_id
from gitflow_state.views.wrapping import fitted, unwrapped
from gitflow_state.wording.cautions import caution_lines
from gitflow_state.wording.labels import indented

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer, ShownGate


def gate_text(answer: Answer) -> str:
    """Show a gate, without its code."""
    return fitted([answer["why"], "", *indented(answer["requiredHumanGate"]["shows"])])


def answer_text(answer: Answer) -> str:
    ending = [
        f"Waiting for a person: git workflow next --id {gate['id']}"
        for gate in answer.get("waitingGates", [])
    ]
    ending += [f"warning: {warning}" for warning in answer.get("warnings", [])]
    if gate := answer.get("requiredHumanGate"):
        return gate_text(answer) + fitted(_how_to_answer(gate) + ending)
    return fitted(_action_lines(answer) + ending)


def _how_to_answer(gate: ShownGate) -> list[str]:
    return [
        "",
        f"A person answers: {gate['reply']}",
        "For a no: reject, that code, and why. At a terminal: git workflow approve",
    ]


def _action_lines(answer: Answer) -> list[str]:
    lines = [f"{answer['action']}: {answer['why']}"]
    if "title" in answer:
        lines.append(f"  Task: {answer['title']}")
    if "objective" in answer:
        lines.append(f"  Objective: {answer['objective']}")
    if "answer" in answer:
        lines.append(f"  Answer: {answer['answer']}")
    if (step := answer.get("step")) and answer["action"] != "start_step":  # which tells all this
        if step["title"] != answer.get("title"):
            lines.append(f"  Step {step['id']}: {step['title']}")
        if "description" in step:
            lines.append(f"  About: {step['description']}")
        lines.append(f"  May change: {', '.join(step['paths'])}")
        if "forbidden" in answer:
            lines.append(f"  Must not change: {', '.join(answer['forbidden'])}")
        if "standingRule" in answer:
            lines.append(f"  Rule: {answer['standingRule']}")
        if "read" in answer:
            lines.append(f"  Read: {', '.join(answer['read'])}")
        if "knowledgeTargets" in answer:
            lines.append(f"  Must change: {', '.join(answer['knowledgeTargets'])}")
        lines += [f"  Check: {check}" for check in step["checks"]]
        last = [*answer.get("verify", []), *answer.get("policyChecks", [])]
        lines += [f"  At the end: {check}" for check in dict.fromkeys(last)]
    for finding in answer.get("findings", []):
        lines.append(f"  {finding['id']} ({finding['severity']}): {finding['summary']}")
        lines.append(f"    Evidence: {finding['evidence']}")
    return lines + run_lines(answer, answer["command"])


def run_lines(answer: Answer, command: list[str] | None) -> list[str]:
    """Show the command that carries an answer out, if there is one."""
    if not command:
        return []
    if answer["action"] == "work" and "--summary" in command:
        return ["  When you know, run: git workflow advance --summary FINDING"]
    if answer["action"] == "work":
        return ["  Commit, then run: git workflow advance"]
    return [f"  Run: {shlex.join(short_id(word) if _is_id(word) else word for word in command)}"]


def _is_id(word: str) -> bool:
    return word.startswith(("TASK-", "MS-", "REV-"))


def _caution_lines(outcome: Json) -> list[str]:
    """Tell the agent what a person will see, and how to remove each cause."""
    if "toClear" not in outcome:
        return []
    lines = []
    if "requiredHumanGate" in outcome["next"]:  # which tells the cautions
        lines = [f"  To clear {kind}: {how}" for kind, how in outcome["toClear"].items()]
        return [*lines, f"  {outcome['aboutCautions']}"]
    for caution in outcome["cautions"]:
        lines += indented(caution_lines([caution]))
        lines.append(f"    To clear it: {outcome['toClear'][caution['kind']]}")
    return [*lines, f"  {outcome['aboutCautions']}"]


def _unless_here(worktree: str) -> str:
    is_here = os.path.exists(worktree) and os.path.samefile(worktree, os.curdir)
    return "" if is_here else f" in {worktree}"


def outcome_text(outcome: Json) -> str:
    """Say what a write did, without what comes next."""
    if outcome["id"] is None:
        return "Nothing is open\n"
    lines = [f"{outcome['id']} is {outcome['status'].replace('_', ' ')}"]
    lines += [f"  passed: {run['command']}" for run in outcome.get("checks", [])]
    lines += [f"  {done}" for done in outcome.get("done", [])]
    lines += _caution_lines(outcome)
    lines += [
        f"  overlaps {task['id']} in {', '.join(task['paths'])}"
        for task in outcome.get("overlaps", [])
    ]
    to_copy = outcome.get("setUp", [])
    if "worktree" in outcome:
        to_copy = [f"  on {outcome['branch']}{_unless_here(outcome['worktree'])}", *to_copy]
    return fitted(lines) + unwrapped(to_copy)
