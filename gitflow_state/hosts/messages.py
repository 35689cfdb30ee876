"""Recognises the answer to a gate in a chat message."""

from __future__ import annotations

import re

from gitflow_state.state.gate_kinds import GATE_KINDS

GATE_CODE = rf"\b(?:{'|'.join(names.prefix for names in GATE_KINDS.values())})-[0-9A-Z]{{8}}\b"
_FLAGS = re.IGNORECASE | re.ASCII
_MOST_CODES, _LONGEST_REASON = 20, 10_000


def answer_in(message: str) -> tuple[str, str, str] | None:
    """The verb, the code and the reason, if the message begins with an answer to a gate."""
    text = message.replace("\u00a0", " ").lstrip("\ufeff \t\r\n")
    if text[:6].lower() not in ("approv", "reject"):
        return None
    if found := re.match(rf"approve[ \t]+({GATE_CODE})[ \t]*(?:[\r\n]|\Z)", text, _FLAGS):
        return "approve", found[1], ""
    if found := re.match(
        rf"reject[ \t]+({GATE_CODE})[\s:,]+(?:--reason\b)?(.*)", text, _FLAGS | re.DOTALL
    ):
        reason = found[2].strip()[:_LONGEST_REASON].encode(errors="replace").decode()
        return ("reject", found[1], reason) if reason else None
    return None


def codes_in(message: str) -> list[str]:
    """List the first few gate codes that a message mentions."""
    return list(dict.fromkeys(re.findall(GATE_CODE, message, _FLAGS)))[:_MOST_CODES]
