"""Recognises the answers to gates in a chat message."""

from __future__ import annotations

import re

from gitflow_state.state.gate_kinds import GATE_KINDS

GATE_CODE = rf"\b(?:{'|'.join(names.prefix for names in GATE_KINDS.values())})-[0-9A-Z]{{8}}\b"
_FLAGS = re.IGNORECASE | re.ASCII
_MOST_CODES, _LONGEST_REASON = 20, 10_000
_AND = r"[ \t,;&]+(?:and[ \t]+)?"
_CODES = rf"(approve|reject)[ \t]+({GATE_CODE}(?:{_AND}(?:\1[ \t]+)?{GATE_CODE})*)"
_DROP = r"[ \t,]+(?:--|\u2014)drop[ \t]+([\w-]+)"  # phones make a dash of two hyphens
# After these, `approve CODE` is a question, a condition or a part, and so no plain yes.
_NO_YES = (
    r"[ \t,:;(-]*(?:\?|(?:but[ \t]+)?(?:if|unless|only|once|when|after|provided|later|not|no"
    rf"|without|except|drop|or)\b)|[\w-]|.*(?:\breject[ \t]+{GATE_CODE}|drop[ \t]+(?:TASK-)?\w*\d)"
)


class Reply:
    """One answer. `words` are the reason for a no; after a yes, they are for the agent."""

    def __init__(self, verb: str, codes: list[str], dropped: list[str], words: str) -> None:
        self.verb, self.codes, self.dropped, self.words = verb, codes, dropped, words


def replies_in(message: str) -> list[Reply]:
    """List the answers with which a message begins, each on a line of its own."""
    text = message.replace("\u00a0", " ").lstrip("\ufeff \t\r\n")
    if text[:6].lower() not in ("approv", "reject"):
        return []
    lines, found = text.splitlines(), []
    while lines and (reply := _reply_on(lines[0])):
        found.append(reply)
        lines.pop(0)
        while lines and not lines[0].strip():
            lines.pop(0)
    if found:
        found[-1].words = "\n".join([found[-1].words, *lines]).strip()
    for reply in found:
        reply.words = reply.words[:_LONGEST_REASON].encode(errors="replace").decode()
    return [reply for reply in found if reply.verb == "approve" or reply.words]


def _reply_on(line: str) -> Reply | None:
    found = re.match(rf"[ \t]*{_CODES}((?:{_DROP})*)(.*)", line, _FLAGS)
    if not found:
        return None
    verb, codes, drops, _, words = found.groups()
    verb, dropped = verb.lower(), re.findall(_DROP, drops, _FLAGS)
    if verb == "approve" and re.match(_NO_YES, words, _FLAGS):
        return None
    words = re.sub(r"^[\s:,;.!-]*(?:reason\b(?<=--reason))?", "", words).strip()
    return Reply(verb, codes_in(codes), dropped, words)


def codes_in(message: str) -> list[str]:
    """List the first few gate codes that a message mentions."""
    return list(dict.fromkeys(re.findall(GATE_CODE, message, _FLAGS)))[:_MOST_CODES]
