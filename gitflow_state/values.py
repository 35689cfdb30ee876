"""Canonical JSON, hashes and inert text. The fast path imports this, so it avoids `typing`."""

from __future__ import annotations

import json
import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    Json = dict[str, Any]
else:
    Json = dict

DATA = os.path.join(os.path.dirname(__file__), "data")
_LONGEST_LINE = 300


def canonical(value: object) -> bytes:
    """Serialize a value in the one form that is stored, hashed and signed."""
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def digest(value: object) -> str:
    import hashlib  # loading OpenSSL would cost `next` a fifth of its time

    return hashlib.sha256(canonical(value)).hexdigest()


def inert(text: str) -> str:
    """Make text one visible line: breaks, escapes and direction overrides are spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u00a0" else ascii(c)[1:-1] for c in text)


def counted(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number} {noun}s"


def listed(items: Iterable[str], most: int = 10) -> str:
    """Join the first `most` items, and count the rest."""
    names = list(items)
    text = ", ".join(names[:most])
    if len(names) > most:
        text += f" and {len(names) - most} more"
    return text


def numbered(name: str) -> Iterator[str]:
    """Yield `name`, `name-2`, `name-3` and so on, for finding one that is free."""
    yield name
    number = 2
    while True:
        yield f"{name}-{number}"
        number += 1


def short_id(record_id: str) -> str:
    """Return the end of a ULID, which lists show and every command accepts."""
    if len(record_id) > 26:
        return record_id[-8:]
    return record_id


def first_line(text: str) -> str:
    """Return the start of a text, for a place where it is one line among others."""
    line = text.strip().partition("\n")[0]
    if len(line) <= _LONGEST_LINE:
        return line
    return line[:_LONGEST_LINE] + "..."


def slug(text: str) -> str:
    """Make the start of a text fit to name a branch, a folder or a run. It may be empty."""
    return re.sub(r"[\W_]+", "-", text.lower())[:40].strip("-")


def in_words(names: list[str], conjunction: str) -> str:
    """Join two or more names as a sentence does: `a, b or c`."""
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}"
