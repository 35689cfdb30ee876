"""The answers of `next` and of writes, for people.

Standard library only, because `next` prints them.
"""

from __future__ import annotations

from gitflow_state.values import Json
from gitflow_state.views.wrapping import command_lines, fitted, screen_width, unwrapped
from gitflow_state.wording.cautions import caution_lines
from gitflow_state.wording.labels import indented

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer, ShownGate


_NOT_BOUND = ("kind", "id", "revision", "confirmationCode", "cautions", "shows", "reply")


def gate_text(answer: Answer, *, is_preview: bool = False) -> str:
    """Show a gate. A preview is of one that is not open yet, and so has no code."""
    gate = answer["requiredHumanGate"]
    lines = [answer["why"], "", *(f"  {line}" for line in gate["shows"])]
    if is_preview:
        return fitted(lines)
    bound = [
        f"{key}={value[:12]}"
        for key, value in gate.items()
        if key not in _NOT_BOUND and isinstance(value, str)
    ]
    lines += [
        "",
        f"  Record: {gate['id']}, revision {gate['revision']}",
        f"  Binds: {', '.join(bound)}",
        f"  Code: {gate['confirmationCode']}",
    ]
    return fitted(lines)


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
        f"A person decides. In a terminal: git workflow {gate['reply']}",
        f"In the agent's chat, as the first line: {gate['reply']}",
        f'To say no: git workflow reject {gate["confirmationCode"]} --reason "..."',
    ]


def _action_lines(answer: Answer) -> list[str]:
    lines = [f"{answer['action']}: {answer['why']}"]
    if "title" in answer:
        lines.append(f"  Task: {answer['title']}")
    if "objective" in answer:
        lines.append(f"  Objective: {answer['objective']}")
    if "answer" in answer:
        lines.append(f"  Answer: {answer['answer']}")
    if step := answer.get("step"):
        lines.append(f"  Step {step['id']}: {step['title']}")
        if "description" in step:
            lines.append(f"  About: {step['description']}")
        lines.append(f"  May change: {', '.join(step['paths'])}")
        if "forbidden" in answer:
            lines.append(f"  Must not change: {', '.join(answer['forbidden'])}")
        lines += [f"  Check: {check}" for check in step["checks"]]
        lines += [f"  At the end: {check}" for check in answer.get("policyChecks", [])]
    return lines + run_lines(answer, answer["command"], screen_width())


def run_lines(answer: Answer, command: list[str] | None, width: int) -> list[str]:
    """Show the command that carries an answer out, if there is one."""
    if not command:
        return []
    label = "  Commit, then run:" if answer["action"] == "work" else "  Run:"
    return command_lines(label, command, width)


def _caution_lines(outcome: Json) -> list[str]:
    """Tell the agent what a person will see, and how to remove each cause."""
    lines = []
    for caution in outcome.get("cautions", []):
        lines += indented(caution_lines([caution]))
        lines.append(f"    To clear it: {outcome['toClear'][caution['kind']]}")
    if "aboutCautions" in outcome:
        lines.append(f"  {outcome['aboutCautions']}")
    return lines


def outcome_text(outcome: Json) -> str:
    """Say what a write did, without what comes next."""
    lines = [f"{outcome['id']} is {outcome['status'].replace('_', ' ')}"]
    lines += [f"  passed: {run['command']}" for run in outcome.get("checks", [])]
    lines += _caution_lines(outcome)
    lines += [f"  {done}" for done in outcome.get("done", [])]
    lines += [
        f"  overlaps {task['id']} in {', '.join(task['paths'])}"
        for task in outcome.get("overlaps", [])
    ]
    to_copy = outcome.get("setUp", [])
    if "worktree" in outcome:
        to_copy = [f"  on {outcome['branch']} in {outcome['worktree']}", *to_copy]
    return fitted(lines) + unwrapped(to_copy)
