"""Headings, fields and rows for a terminal or a pipe.

All text is made inert here, and none is read as markup.
"""

import os
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text
from rich.theme import Theme

from gitflow_state.values import inert
from gitflow_state.views.wrapping import MARK, pieces, screen_width, wrapped
from gitflow_state.wording import statuses

Cell = str | tuple[str, str]  # text, or text and its style

_THEME = Theme(
    {
        "good": "green",
        "busy": "cyan",
        "bad": "red",
        "person": "yellow",
        "quiet": "dim",
        "id": "blue",
    }
)
_GAP = "  "


def console(*, stderr: bool = False) -> Console:
    """Open the screen. With `NO_COLOR` it writes no escape at all, not even for bold."""
    return Console(
        stderr=stderr,
        theme=_THEME,
        markup=False,
        emoji=False,
        highlight=False,
        color_system=None if os.environ.get("NO_COLOR") else "auto",
    )


def rendered(text: Text, *, stderr: bool = False) -> str:
    screen = console(stderr=stderr)
    with screen.capture() as captured:
        screen.print(text, end="", soft_wrap=True)
    return captured.get()


def status_cell(status: str) -> Cell:
    return statuses.short_status(status), statuses.tone(status)


def _styled(cell: Cell) -> tuple[str, str]:
    return (cell, "") if isinstance(cell, str) else cell


def _clipped(text: str, room: int) -> str:
    if cell_len(text) <= room:
        return text
    return set_cell_size(text, room - 3).rstrip() + "..."


class Page:
    """Text under construction.

    It lays rows out itself: a `rich` table of 50 takes longer than their read.
    """

    def __init__(self) -> None:
        self.width = screen_width()
        self._text = Text()

    def __str__(self) -> str:
        return rendered(self._text)

    def line(self, text: str = "", style: str = "") -> None:
        for row in wrapped(text, self.width):
            self._text.append(row, style).append("\n")

    def heading(self, text: str) -> None:
        if self._text:
            self.line()
        self.line(text, "bold")

    def fields(self, fields: Iterable[tuple[str, Cell]], indent: int = 2) -> None:
        """Values beside their labels.

        A value's own line breaks are kept, behind the mark of a continuation.
        """
        rows: list[list[Cell]] = []
        for label, value in fields:
            text, style = _styled(value)
            first, *more = text.expandtabs(4).split("\n")
            rows.append([(label, "quiet"), (first, style)])
            rows += [["", (MARK + line, style)] for line in more]
        self.rows(rows, indent)

    def rows(self, rows: Sequence[Sequence[Cell]], indent: int = 2, *, clip: bool = False) -> None:
        """Add aligned columns.

        The last takes the room that is left, and wraps within it unless it is clipped.
        """
        table = [[(inert(text), style) for text, style in map(_styled, row)] for row in rows]
        widths = self._column_widths(table, indent)
        left = indent + sum(widths) + len(_GAP) * len(widths)
        room = max(self.width - left, 4)
        for *cells, (last, last_style) in table:
            self._text.append(" " * indent)
            for (text, style), width in zip(cells, widths, strict=True):
                shown = _clipped(text, width)
                self._text.append(shown, style).append(" " * (width - cell_len(shown)) + _GAP)
            if clip:
                first, *continued = [_clipped(last, room)]
            else:
                first, *continued = pieces(last, room, room)
            self._text.append(first, last_style).append("\n")
            for piece in continued:
                self._text.append(" " * left).append(piece, last_style).append("\n")

    def _column_widths(self, table: list[list[tuple[str, str]]], indent: int) -> list[int]:
        """Measure all columns but the last, and narrow the widest until they leave it a third of
        the screen.
        """
        columns = list(zip(*table, strict=True))[:-1]
        widths = [max(cell_len(text) for text, _ in column) for column in columns]
        room = self.width * 2 // 3 - indent - len(_GAP) * len(widths)
        while widths and sum(widths) > room and max(widths) > 8:
            widths[widths.index(max(widths))] -= 1
        return widths

    def section(self, heading: str, fields: Sequence[tuple[str, Cell]]) -> None:
        if fields:
            self.heading(heading)
            self.fields(fields)
