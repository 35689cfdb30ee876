"""The answers of `next` and of writes, for people. Standard library only, because `next` prints them."""

from __future__ import annotations

from gitflow_state.values import Json, inert
from gitflow_state.views.wrapping import command_lines, fitted, screen_width

_NOT_BOUND = ("kind", "id", "revision", "confirmationCode", "shows", "reply")


def gate_text(answer: Json) -> str:
    gate = answer["requiredHumanGate"]
    bound = [f"{key}={value[:12]}" for key, value in gate.items() if key not in _NOT_BOUND and isinstance(value, str)]
    lines = [answer["why"], "", *(f"  {line}" for line in gate["shows"])]
    if "confirmationCode" in gate:  # a preview has none
        lines += [
            "",
            f"  Record: {gate['id']}, revision {gate['revision']}",
            f"  Binds: {', '.join(bound)}",
            f"  Code: {gate['confirmationCode']}",
        ]
    return fitted(lines)


def answer_text(answer: Json) -> str:
    lines, text = [], ""
    if gate := answer.get("requiredHumanGate"):
        text = gate_text(answer)
        lines += [
            "",
            f"A person decides. In a terminal: git workflow {gate['reply']}",
            f"In the agent's chat, as the first line: {gate['reply']}",
            f'To say no: git workflow reject {gate["confirmationCode"]} --reason "..."',
        ]
    else:
        lines.append(f"{answer['action']}: {answer['why']}")
        lines += [
            f"  {label}: {answer[key]}"
            for label, key in (("Task", "title"), ("Objective", "objective"), ("Answer", "answer"))
            if key in answer
        ]
        if step := answer.get("step"):
            lines.append(f"  Step {step['id']}: {step['title']}")
            lines += [f"  About: {step['description']}"] if "description" in step else []
            lines.append(f"  May change: {', '.join(step['paths'])}")
            lines += [f"  Must not change: {', '.join(answer['forbidden'])}"] if "forbidden" in answer else []
            lines += [f"  Check: {check}" for check in step["checks"]]
        if answer["command"]:
            label = "  Commit, then run:" if answer["action"] == "work" else "  Run:"
            lines += command_lines(label, answer["command"], screen_width())
    lines += [f"Waiting for a person: git workflow next --id {gate['id']}" for gate in answer.get("waitingGates", [])]
    return text + fitted(lines + [f"warning: {warning}" for warning in answer.get("warnings", [])])


def outcome_text(outcome: Json) -> str:
    """What a write did, without what comes next."""
    lines = [f"{outcome['id']} is {outcome['status'].replace('_', ' ')}"]
    lines += [f"  passed: {run['command']}" for run in outcome.get("checks", [])]
    lines += [f"  {done}" for done in outcome.get("done", [])]
    lines += [f"  overlaps {task['id']} in {', '.join(task['paths'])}" for task in outcome.get("overlaps", [])]
    place = [f"  on {outcome['branch']} in {outcome['worktree']}"] if "worktree" in outcome else []
    # A path and the lines to add to a hook are there to be copied, so they stay whole.
    return fitted(lines) + "".join(f"{inert(line)}\n" for line in place + outcome.get("setUp", []))
