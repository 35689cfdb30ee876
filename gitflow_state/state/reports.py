"""What workers write stays in the clone, since it may quote any file.

A record holds a reference in its place.
"""

from __future__ import annotations

import re

from gitflow_state.git.repo import Repo
from gitflow_state.state import local
from gitflow_state.values import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    T = TypeVar("T")

_START = "[kept in its clone: "
_REFERENCE = r"\[kept in its clone: (([0-9a-f]{8})[0-9a-f]{12})\]"


def words_of(text: str) -> str:
    """A text without case, spacing and punctuation.

    References to two such texts give the same words too.
    """
    return " ".join(re.findall(r"\w+", re.sub(_REFERENCE, r"\2", text).casefold()))


def withhold(repo: Repo, text: str) -> str:
    """Keep a text here, and return the reference to it."""
    if not text:
        return text
    name = digest(words_of(text))[:8] + digest(text)[:12]
    local.write(local.path(repo, "reports", name), text.encode(errors="replace"), 0o600)
    return f"{_START}{name}]"


def revealed(repo: Repo, value: T, most: int | None = None) -> T:
    """A JSON value with the texts that this clone has in place of their references, each cut at
    `most` characters.
    """
    if _START not in str(value):
        return value

    def text_of(reference: re.Match[str]) -> str:
        text = local.read(local.path(repo, "reports", reference[1])) or reference[0]
        if most is None or len(text) <= most:
            return text
        return f"{text[:most]}..."

    def filled(item: object) -> object:
        if isinstance(item, dict):
            return {key: filled(inner) for key, inner in item.items()}
        if isinstance(item, list):
            return [filled(inner) for inner in item]
        if isinstance(item, str):
            return re.sub(_REFERENCE, text_of, item)
        return item

    return filled(value)  # type: ignore[return-value]
