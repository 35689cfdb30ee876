"""A verdict that is typed at a terminal. An agent can have one too, so it is a person's only if someone answers."""

import sys
from collections.abc import Callable

from gitflow_state.actions import gates, review
from gitflow_state.cli import terminal
from gitflow_state.cli.call import Call
from gitflow_state.model import words
from gitflow_state.model.review import Opinion
from gitflow_state.model.task import Task
from gitflow_state.values import Json
from gitflow_state.views.gate import coloured_gate

_NOTICE = "Yes or no, your answer also records the review as your own.\n"


def submit(call: Call, given: Opinion | str, hand_in: Callable[[bool], Json]) -> Json:
    """`hand_in` records the verdict, as a person's or not. Where it opens the acceptance, one question serves both."""
    opinion, task = review.rehearse(call.ctx, given, call.id)
    is_signed = call.ctx.state().settings["approval"] == "signed"
    if task and task.gate and not is_signed and not call.as_json:
        return _submit_and_accept(call, task, hand_in)
    return hand_in(terminal.prompt(f"Record {opinion.verdict} as your own review? [y/N] ") in terminal.YES)


def _submit_and_accept(call: Call, task: Task, hand_in: Callable[[bool], Json]) -> Json:
    assert task.gate
    shown = {"kind": task.gate.kind, "id": task.id, "shows": words.acceptance_lines(task)}
    preview = {"why": "Accept this Result?", "requiredHumanGate": shown}
    sys.stderr.write(f"{coloured_gate(preview)}\n{_NOTICE}")
    reply = terminal.reply_to(call.ctx, preview)
    outcome = hand_in(reply in terminal.YES + terminal.NO)
    gate = outcome["next"].get("requiredHumanGate", {})
    if reply not in terminal.YES:
        call.has_asked = True
    elif gate.get("shows") == shown["shows"] and gate["head"] == task.gate.binds["head"]:  # otherwise it is asked again
        return gates.approve_witnessed(call.ctx, gate["confirmationCode"], "terminal")
    return outcome
