"""Recognises the answers to gates in a chat message."""

from __future__ import annotations

import re

from gitflow_state.state.gate_kinds import GATE_KINDS

GATE_CODE = rf"\b(?:{'|'.join(names.prefix for names in GATE_KINDS.values())})-[0-9A-Z]{{8}}\b"
_FLAGS = re.IGNORECASE | re.ASCII
_MOST_CODES, _LONGEST_REASON = 20, 10_000
_AND = r"[ \t,;&]+(?:and[ \t]+)?"
_CODES = rf"(approve|reject)[ \t]+({GATE_CODE}(?:{_AND}(?:\1[ \t]+)?{GATE_CODE})*)"
_DROP = r"(?:--|\u2014)drop\b"  # phones make a dash of two hyphens
# With one of these on its line, `approve CODE` is a question or has a condition.
_CONDITION = r"\?|\b(?:if|unless|provided|providing|assuming|long as|wait|reject)\b"
# So it may be with one of these, unless the words begin as a further wish does.
_DOUBT = (
    r"\b(?:only|once|when|after|before|until|first|later|hold|not?|never|without|except|or|maybe"
    r"|cancel|actually|dont)\b|n['\u2019]t\b"
)
_FURTHER_WISH = r"(?:and|then|also|please|thanks|thank you|now|next)\b"
# With one of these anywhere after it, the yes to a Milestone may not be for all of its Tasks.
_PART = r"\b(?:drop|without|except|skip|leave|omit|exclude|include|remove|but)\b"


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
    return list(filter(_is_plain, found))


def _is_plain(reply: Reply) -> bool:
    if reply.verb == "reject":
        return bool(reply.words)
    is_for_milestone = any(code.upper().startswith("MS") for code in reply.codes)
    return not (is_for_milestone and re.search(_PART, reply.words, _FLAGS))


def _reply_on(line: str) -> Reply | None:
    found = re.match(rf"[ \t]*{_CODES}(?!-\w)(.*)", line, _FLAGS)
    if not found:
        return None
    verb, codes, rest = found[1].lower(), codes_in(found[2]), found[3]
    if verb == "approve" and re.match(rf"[ \t,]+{_DROP}", rest, _FLAGS):
        names = re.findall(r"\w[\w-]*", re.sub(_DROP, "", rest, flags=_FLAGS))
        dropped = [name for name in names if name.lower() != "and"]
        return Reply(verb, codes, dropped, "") if dropped else None
    words = re.sub(r"^\s*--reason\b|^[\s:,;.!\u2013\u2014-]+", "", rest).strip()
    if verb == "approve" and _has_reservation(words):
        return None
    return Reply(verb, codes, [], words)


def _has_reservation(words: str) -> bool:
    if re.search(_CONDITION, words, _FLAGS):
        return True
    return not re.match(_FURTHER_WISH, words, _FLAGS) and bool(re.search(_DOUBT, words, _FLAGS))


def codes_in(message: str) -> list[str]:
    """List the first few gate codes that a message mentions."""
    return list(dict.fromkeys(re.findall(GATE_CODE, message, _FLAGS)))[:_MOST_CODES]
