"""Asking the person at the terminal. A yes here is what the proof `witnessed` stands for.

Every command imports this, and most ask nothing. So `rich` and the models are imported where they
are used.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from gitflow_state.actions.context import Context
from gitflow_state.errors import WorkflowError
from gitflow_state.values import Json, inert

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer, ShownGate


YES, NO = ("y", "yes"), ("n", "no")
_PATIENCE_SECONDS = 1.0


def prompt(question: str) -> str:
    sys.stdout.flush()
    sys.stderr.write(question)
    sys.stderr.flush()
    return sys.stdin.readline().strip().lower()


def configured_key(ctx: Context) -> str | None:
    if ctx.repo.config("gpg.format") == "ssh":
        return ctx.repo.config("user.signingkey")
    return None


@contextmanager
def spinner(label: str) -> Iterator[None]:
    """Show that slow work is going on."""
    from gitflow_state.views import spinners

    with spinners.spinner(label):
        yield


@contextmanager
def spinner_if_slow(label: str) -> Iterator[None]:
    """The same for work that is usually over at once. It must not ask anything at the terminal."""
    with ExitStack() as shown:
        timer = threading.Timer(_PATIENCE_SECONDS, lambda: shown.enter_context(spinner(label)))
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


def _show_diff(ctx: Context, gate: ShownGate) -> None:
    """Through Git's pager, with the settings that Git gives it."""
    import subprocess

    from gitflow_state.agenda import gate_diff
    from gitflow_state.views.gate import diff_text
    from gitflow_state.views.page import console

    try:
        text = diff_text(
            gate_diff.diff(ctx.state(), gate["id"]), colour=bool(console(stderr=True).color_system)
        )
    except WorkflowError as error:
        sys.stderr.write(error.as_text())
        return
    pager, env = ctx.repo.git("var", "GIT_PAGER"), {"LESS": "FRX", "LV": "-c", **os.environ}
    paged = subprocess.run(pager, shell=True, input=text.encode(), stdout=sys.stderr, env=env)
    if paged.returncode == 127:  # the pager is not installed
        sys.stderr.write(text)


def reply_to(ctx: Context, answer: Answer) -> str:
    """Ask until the reply is something other than a wish to see the diff."""
    from gitflow_state.agenda import gate_diff

    gate = answer["requiredHumanGate"]
    has_diff = gate_diff.exists(ctx.state(), gate["id"])
    question = "\nApprove? [y/N] "
    if has_diff:
        question = "\nType d to see the full diff." + question
    while (reply := prompt(question)) in ("d", "diff") and has_diff:
        _show_diff(ctx, gate)
    return reply


def agrees(ctx: Context, answer: Answer, proviso: str) -> bool:
    """Show a gate with one more line, and ask."""
    from gitflow_state.views.gate import coloured_gate

    sys.stdout.flush()
    sys.stderr.write(f"{coloured_gate(answer)}\n{inert(proviso)}\n")
    return reply_to(ctx, answer) in YES


def decide(ctx: Context, answer: Answer, key: str | None = None) -> Json | None:
    """Show a gate, and approve it on a yes. None is any other answer."""
    from gitflow_state.actions import gates
    from gitflow_state.views.gate import coloured_gate

    code = answer["requiredHumanGate"]["confirmationCode"]
    sys.stdout.flush()
    sys.stderr.write(coloured_gate(answer))
    if key is None and gates.needs_signature(ctx, code) and (key := configured_key(ctx)) is None:
        sys.stderr.write("\nThis gate needs a signature: add --key FILE to `approve`.\n")
        return None
    if reply_to(ctx, answer) not in YES:
        return None
    if key:
        return gates.approve(ctx, code, key)
    return gates.approve_witnessed(ctx, code, "terminal")
