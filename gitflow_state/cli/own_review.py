"""A verdict that is typed at a terminal.

An agent can have one too, so it is a person's only if someone answers.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from gitflow_state.actions import gates, review
from gitflow_state.cli import terminal
from gitflow_state.cli.call import Call
from gitflow_state.model.review import Opinion
from gitflow_state.values import Json
from gitflow_state.views.gate import coloured_gate

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer


_NOTICE = "Yes or no, your answer also records the review as your own.\n"


def submit(call: Call, given: Opinion | str, hand_in: Callable[[bool], Json]) -> Json:
    """Ask, then have `hand_in` record the verdict as a person's or not.

    One question can serve the acceptance too.
    """
    opinion, preview, replaces_panel = review.rehearse(call.ctx, given, call.id)
    is_signed = call.ctx.state().settings["approval"] == "signed"
    waives = ", in place of the panel's" if replaces_panel else ""
    if preview and not is_signed and not call.as_json:
        return _submit_and_accept(call, preview, hand_in)
    question = f"Record {opinion.verdict} as your own review{waives}? [y/N] "
    return hand_in(terminal.prompt(question) in terminal.YES)


def _submit_and_accept(call: Call, preview: Answer, hand_in: Callable[[bool], Json]) -> Json:
    sys.stderr.write(f"{coloured_gate(preview)}\n{_NOTICE}")
    reply = terminal.reply_to(call.ctx, preview)
    outcome = hand_in(reply in terminal.YES + terminal.NO)
    if reply not in terminal.YES:
        call.has_asked = True
        return outcome
    shown, gate = preview["requiredHumanGate"], outcome["next"].get("requiredHumanGate")
    if gate and (gate["shows"], gate.get("head")) == (shown["shows"], shown["head"]):
        return gates.approve_witnessed(call.ctx, gate["confirmationCode"], "terminal")
    return outcome  # it is not what was shown, so it is asked again
