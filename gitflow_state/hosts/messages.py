"""Recognises the answer to a gate in a chat message."""

from __future__ import annotations

import re

CODE = r"\b(?:MAP|SPEC|RUN|ACC|MSR|MSA|EXC|POL|CMD|JOIN|END)-[0-9A-Z]{8}\b"
_FLAGS = re.IGNORECASE | re.ASCII
_MOST_CODES, _LONGEST_REASON = 20, 10_000


def answer_in(message: str) -> tuple[str, str, str] | None:
    """The verb, the code and the reason, if the message begins with an answer to a gate."""
    text = message.replace("\u00a0", " ").lstrip("\ufeff \t\r\n")
    if text[:6].lower() not in ("approv", "reject"):
        return None
    if found := re.match(rf"approve[ \t]+({CODE})[ \t]*(?:[\r\n]|\Z)", text, _FLAGS):
        return "approve", found[1], ""
    if found := re.match(rf"reject[ \t]+({CODE})[\s:,]+(?:--reason\b)?(.*)", text, _FLAGS | re.DOTALL):
        reason = found[2].strip()[:_LONGEST_REASON].encode(errors="replace").decode()
        return ("reject", found[1], reason) if reason else None
    return None
