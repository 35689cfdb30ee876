"""Asking the person at the terminal. A yes here is what the proof `witnessed` stands for."""

import sys

from gitflow_state.actions.context import Context
from gitflow_state.values import Json
from gitflow_state.views.answers import gate_text


def is_present() -> bool:
    """Questions go to stderr, so that stdout can stay one JSON object."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def prompt(question: str) -> str:
    sys.stdout.flush()
    sys.stderr.write(question)
    sys.stderr.flush()
    return sys.stdin.readline().strip().lower()


def configured_key(ctx: Context) -> str | None:
    return ctx.repo.config("user.signingkey") if ctx.repo.config("gpg.format") == "ssh" else None


def decide(ctx: Context, answer: Json, key: str | None = None) -> Json | None:
    """Show a gate, and approve it on a yes. None is any other answer."""
    from gitflow_state.actions import gates

    code = answer["requiredHumanGate"]["confirmationCode"]
    if key is None and gates.needs_signature(ctx, code) and (key := configured_key(ctx)) is None:
        sys.stderr.write(f"{gate_text(answer)}\nThis gate needs a signature: add --key FILE to `approve`.\n")
        return None
    if prompt(f"{gate_text(answer)}\nApprove? [y/N] ") not in ("y", "yes"):
        return None
    return gates.approve(ctx, code, key) if key else gates.approve_witnessed(ctx, code, "terminal")
