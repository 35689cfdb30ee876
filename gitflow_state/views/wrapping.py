"""Fits lines to the screen. Standard library only, because `next` uses it.

A line that a terminal wraps by itself could put the end of a long title where a line of a gate
belongs. So lines are wrapped here, and every continuation starts with a mark that no first line
has. A command stays whole, so that it can be copied, unless it has the spaces to fake an indent.
"""

from __future__ import annotations

import os
import re
from unicodedata import east_asian_width

from gitflow_state.values import inert

MARK = "| "
_COMMAND = (
    r"^[ +-]*(?:Step \S+ runs|Runs?|Runs at the end|Check|Checked|At the end|Whole diff"
    r"|Commit, then run|Every Task must pass|Each new worktree runs|A yes [\w ']+): .*|`[^`]+`"
)
_USUAL, _NARROWEST, _WIDEST = 80, 20, 110


def screen_width() -> int:
    """That of the terminal; 80 in a pipe, unless `COLUMNS` says otherwise."""
    widths = [
        os.get_terminal_size(descriptor).columns for descriptor in (1, 2) if os.isatty(descriptor)
    ]
    if (asked := os.environ.get("COLUMNS", "")).isdecimal():
        widths.append(int(asked))
    return max(_NARROWEST, min(min(filter(None, widths), default=_USUAL), _WIDEST))


def _fitting(text: str, room: int) -> int:
    """How many of the first characters of `text` fit in `room` columns."""
    if text.isascii():
        return min(room, len(text))
    for count, character in enumerate(text):
        room -= 2 if east_asian_width(character) in "WF" or character == "\ufe0f" else 1
        if room < 0:
            return count
    return len(text)


def _commands_in(text: str) -> list[tuple[int, int]]:
    """Find where a text has a command: between backticks, or as all of a line with such a label."""
    found = re.finditer(_COMMAND, text)
    return [one.span() for one in found if one[0].isascii() and "  " not in one[0].lstrip(" +-")]


def _around(text: str, start: int, first: int, last: int) -> int:
    """Find the space before a command or, if the line starts with it, the one after."""
    if (before := text.rfind(" ", start, first)) > start and text[start:before].strip():
        return before
    after = text.find(" ", last)
    return after if after >= 0 else len(text)


def pieces(text: str, first: int, later: int) -> list[str]:
    """`text` cut at spaces where it can be, with `first` columns for the first piece and `later`
    for the others.
    """
    found, start, room = [], 0, first
    commands = _commands_in(text) if len(text) > first else []
    while start + (fit := max(1, _fitting(text[start : start + room], room))) < len(text):
        space = text.rfind(" ", start + fit // 4, start + fit + 1)
        end = space if space > start else start + fit
        if command := next((span for span in commands if span[0] < end < span[1]), None):
            end = space = _around(text, start, *command)
            if end == len(text):
                break
        found.append(text[start:end])
        start = end + 1 if end == space else end
        room = later
    return [*found, text[start:]]


def wrapped(line: str, width: int) -> list[str]:
    """One line of any text, made inert, as lines that fit."""
    line = inert(line)
    indent = " " * (min(len(line) - len(line.lstrip(" ")), 8) + 4)
    first, *rest = pieces(line, width, width - len(indent + MARK))
    return [first, *(indent + MARK + piece for piece in rest)]


def fitted(lines: list[str]) -> str:
    width = screen_width()
    return "".join(f"{row}\n" for line in lines for row in wrapped(line, width))


def continued(words: list[str], width: int, indent: str) -> list[str]:
    """Shell words as lines that end in a backslash."""
    rows = [indent + words[0]]
    for word in words[1:]:
        if len(f"{rows[-1]} {word} \\") > width:
            rows[-1:] = [rows[-1] + " \\", f"{indent}  {word}"]
        else:
            rows[-1] += f" {word}"
    return rows


def unwrapped(lines: list[str]) -> str:
    """Make lines inert and leave them whole, since someone may paste them."""
    return "".join(f"{inert(line)}\n" for line in lines)
