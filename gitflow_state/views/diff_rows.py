"""A file's patch as rows for a page: numbered, highlighted, and with nothing left invisible."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, zip_longest

from markupsafe import Markup, escape
from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename

from gitflow_state.views.html import is_unseen

MOST_ROWS = 5000
_LONGEST_LINE, _LONGEST_HIGHLIGHTED = 5000, 500
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)")
_CLASSES = (
    (token.Comment, "c"),
    (token.Keyword, "k"),
    (token.String, "s"),
    (token.Number, "n"),
    (token.Name.Function, "f"),
    (token.Name.Class, "f"),
    (token.Name.Tag, "k"),
    (token.Name.Decorator, "f"),
    (token.Name.Builtin, "n"),
    (token.Generic.Heading, "f"),
    (token.Generic.Subheading, "f"),
)


@dataclass
class Row:
    """`sign` is `+`, `-`, a space, `@` for the head of a hunk, or a backslash for Git's remark."""

    sign: str
    text: str
    old: int | None = None
    new: int | None = None
    html: Markup = field(default_factory=Markup)


def rows(patch: str, path: str) -> list[Row]:
    """Return at most one row more than `MOST_ROWS`."""
    found: list[Row] = []
    old = new = 0
    for line in patch.removesuffix("\n").split("\n", MOST_ROWS + 1)[: MOST_ROWS + 1]:
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            found.append(Row("@", hunk[3]))
            continue
        row = Row(line[:1], line[1:])
        if row.sign in (" ", "-"):
            row.old, old = old, old + 1
        if row.sign in (" ", "+"):
            row.new, new = new, new + 1
        found.append(row)
    _highlight(found, _lexer(_kind_of_name(path)))
    return found


def side_by_side(unified: list[Row]) -> Iterator[tuple[Row | None, Row | None]]:
    """Pair each removed line with the added one that stands in its place."""
    for is_changed, group in groupby(unified, lambda row: row.sign in "+-"):
        run = list(group)
        if is_changed:
            yield from zip_longest([one for one in run if one.old], [one for one in run if one.new])
        else:
            yield from ((row, row) for row in run)


def _kind_of_name(path: str) -> str:
    name = os.path.basename(path)
    stem, extension = os.path.splitext(name)
    return f"file{extension}" if stem and extension else name


@lru_cache(maxsize=256)
def _lexer(name: str) -> Lexer | None:
    kind = find_lexer_class_for_filename(name)
    return kind(stripnl=False, ensurenl=False) if kind else None


def _highlight(found: list[Row], lexer: Lexer | None) -> None:
    """Lex each side of each hunk as one text, so that a string may span lines."""
    for row in found:
        row.html = _visible(row.text)
    for is_head, group in groupby(found, lambda row: row.sign == "@"):
        hunk = list(group)
        if lexer is None or is_head or any(len(row.text) > _LONGEST_HIGHLIGHTED for row in hunk):
            continue
        if any(row.sign == "-" for row in hunk):
            _lex([row for row in hunk if row.old], lexer)
        _lex([row for row in hunk if row.new], lexer)


def _lex(side: list[Row], lexer: Lexer) -> None:
    text = "".join(f"{row.text}\n" for row in side)
    tokens = [(kind, words) for _, kind, words in lexer.get_tokens_unprocessed(text)]
    if "".join(words for _, words in tokens) != text:  # colour must never cost a character
        return
    lines: list[list[Markup]] = [[]]
    for kind, words in tokens:
        for place, part in enumerate(words.split("\n")):
            if place:
                lines.append([])
            if part and (name := _class_of(kind)):
                lines[-1].append(Markup(f'<span class="{name}">{_visible(part)}</span>'))
            elif part:
                lines[-1].append(_visible(part))
    for row, parts in zip(side, lines, strict=False):
        row.html = Markup().join(parts)


@lru_cache(maxsize=512)
def _class_of(kind: tuple[str, ...]) -> str | None:
    return next((name for family, name in _CLASSES if kind[: len(family)] == family), None)


def _visible(text: str) -> Markup:
    """Escape a text, and name each character of it that would not show."""
    rest = len(text) - _LONGEST_LINE
    text = text[:_LONGEST_LINE]
    if text.isascii() and text.replace("\t", "").isprintable():
        html = escape(text)
    else:
        html = Markup().join(_mark(c) if c != "\t" and is_unseen(c) else c for c in text)
    if rest > 0:
        html += Markup(f"<mark>and {rest:,} more characters</mark>")
    return html


def _mark(character: str) -> Markup:
    number = ord(character)
    if character == "\r":
        return Markup('<mark class="usual">CR</mark>')
    if 0xDC80 <= number <= 0xDCFF:  # a byte that is no UTF-8
        return Markup(f"<mark>0x{number - 0xDC00:02X}</mark>")
    return Markup(f"<mark>U+{number:04X}</mark>")
