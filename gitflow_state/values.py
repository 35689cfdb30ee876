"""Canonical JSON, hashes and inert text. The lean path imports this, so it avoids `typing`."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    Json = dict[str, Any]
else:
    Json = dict

DATA = os.path.join(os.path.dirname(__file__), "data")


def canonical(value: object) -> bytes:
    """The one serialization that is stored, hashed and signed."""
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def digest(value: object) -> str:
    import hashlib  # loading OpenSSL would cost `next` a fifth of its time

    return hashlib.sha256(canonical(value)).hexdigest()


def inert(text: str) -> str:
    """Text as one visible line: breaks, terminal escapes and direction overrides are spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u00a0" else ascii(c)[1:-1] for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str], most: int = 10) -> str:
    names = list(items)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def short_id(record_id: str) -> str:
    """The end of a ULID, which lists show and every command accepts."""
    return record_id[-8:] if len(record_id) > 26 else record_id
