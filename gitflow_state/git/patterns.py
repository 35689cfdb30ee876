"""Git's `:(glob)` pathspec rules, in time that no pattern can blow up."""

from __future__ import annotations

import os
import re
from functools import lru_cache

_CLASSES = {
    b"alnum": rb"a-zA-Z0-9",
    b"alpha": rb"a-zA-Z",
    b"blank": rb" \t",
    b"cntrl": rb"\x00-\x1f\x7f",
    b"digit": rb"0-9",
    b"graph": rb"!-~",
    b"lower": rb"a-z",
    b"print": rb" -~",
    b"punct": rb"!-/:-@\[-`{-~",
    b"space": rb" \t\n\r",
    b"upper": rb"A-Z",
    b"xdigit": rb"0-9a-fA-F",
}
_RANGE_END = rb"(?:-(?:\\.|[^\]\\]))?+"
_BRACKET = rb"\[[!^]?+(?:\]%s)?+(?:\[:[^\]]*:\]|(?:\\.|[^\]\\])%s)*+\]" % (_RANGE_END, _RANGE_END)
# what is left open gives an empty token, which nothing matches
_TOKEN = rb"(?s)(\*+|%s|\\.|[^\[\\])|.+" % _BRACKET
_MEMBER = rb"(?s)\[:([^\]]*):\]|\\?(.)(?:-\\?(.))?"
_NOTHING = b"(?!)"


def literal_prefix(pattern: str) -> str:
    """The pattern up to its first wildcard."""
    return pattern[: min((pattern.index(c) for c in "*?[\\" if c in pattern), default=len(pattern))]


def is_literal(pattern: str) -> bool:
    """Has it no wildcard?"""
    return literal_prefix(pattern) == pattern


def spelled(pattern: str) -> str:
    """Write a stored pattern as a Plan does.

    There `*.md` is at any depth, and `./*.md` at the top.
    """
    is_top_only = "/" not in pattern and pattern != "**" and not is_literal(pattern)
    return f"./{pattern}" if is_top_only else pattern


def matches(pattern: str, path: str) -> bool:
    """Does a pattern match a path? It also matches itself literally, and all that lies below it."""
    if path == pattern or path.startswith(pattern.removesuffix("/") + "/"):
        return True
    prefix = literal_prefix(pattern)
    if prefix == pattern or not path.startswith(prefix):
        return False
    # Git drops the prefix first, so `src**` crosses slashes as `src/**` does
    rest = pattern[len(prefix) :]
    if rest == "**":
        return True
    if not _has_every_word(rest, path):
        return False
    return _compiled(rest).fullmatch(os.fsencode(path[len(prefix) :]) + b"/") is not None


def _has_every_word(pattern: str, path: str) -> bool:
    """Rule most paths out cheaply. A hook would spend long on compiling a hundred patterns."""
    if "[" in pattern or "\\" in pattern:
        return True
    return all(word in path for word in pattern.replace("?", "*").replace("/", "*").split("*"))


def any_match(patterns: list[str], path: str) -> bool:
    return any(matches(pattern, path) for pattern in patterns)


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> re.Pattern[bytes]:
    """Match a path with a slash after each name.

    Runs between `**` take their first fit and never retry.
    """
    names: list[list[bytes]] = [[]]
    for token in re.findall(_TOKEN, os.fsencode(pattern)):
        if token in (b"/", b"\\/"):
            if token != b"/" and _is_any_depth(names[-1]):  # then Git wants at least one name
                names.append([b"*"])
            names.append([])
        else:
            names[-1].append(token)
    runs = [b""]
    for number, name in enumerate(names, 1):
        if _is_any_depth(name):
            runs.append(b"[^/]*/" if number == len(names) else b"")
        else:
            runs[-1] += _name(name) + b"/"
    return re.compile(_joined(runs, b"(?:[^/]*/)"))


def _is_any_depth(name: list[bytes]) -> bool:
    return len(name) == 1 and name[0].startswith(b"**")


def _name(tokens: list[bytes]) -> bytes:
    runs = [b""]
    for token in tokens:
        if token[0:1] == b"*":
            runs.append(b"")
        elif token == b"?":
            runs[-1] += b"[^/]"
        elif not token:
            runs[-1] += _NOTHING
        else:
            runs[-1] += _bracket(token[1:-1]) if token[0:1] == b"[" else re.escape(token[-1:])
    return _joined(runs, b"[^/]")


def _joined(runs: list[bytes], gap: bytes) -> bytes:
    """Join runs with any number of `gap` between each two.

    All but the last take their first fit.
    """
    if len(runs) == 1:
        return runs[0]
    first, *middle, last = runs
    return first + b"".join(b"(?>%s*?%s)" % (gap, run) for run in middle) + gap + b"*" + last


def _bracket(body: bytes) -> bytes:
    is_negated = body[:1] in (b"!", b"^")
    members = b""
    if is_negated:
        body, members = body[1:], b"^"
    for name, low, high in re.findall(_MEMBER, body):
        if low:
            members += b"\\x%02x-\\x%02x" % (low[0], max(low, high)[0])
        elif name in _CLASSES:
            members += _CLASSES[name]
        else:
            return _NOTHING
    return b"(?!/)[%s]" % members
