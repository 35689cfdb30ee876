"""A gate and its diff in colour, for the terminal that asks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.text import Text

from gitflow_state.values import inert
from gitflow_state.views.answers import gate_text
from gitflow_state.views.page import rendered

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer


# Patterns are tied to the start of a line, where nothing that an agent wrote can stand.
_REST = r".*(?:\n +\| .*)*"  # of a line, with its continuations
_GATE_STYLES = {
    rf"\A{_REST}": "bold",
    r"(?m)^  [A-Z][\w ]*:": "quiet",
    rf"(?m)^  (Title|Step \S+):{_REST}": "not dim bold",
    rf"(?m)^ +(Runs( at the end)?|Risk):{_REST}|^  Reviewed: No independent review": (
        "not dim yellow"
    ),
    rf"(?m)^  Caution:{_REST}": "not dim bold red",
    rf"(?m)^  (Not shown|Flaky):{_REST}": "not dim yellow",
    rf"(?m)^  (\+ |  \+){_REST}": "good",
    rf"(?m)^  (- |  -){_REST}": "bad",
}
_DIFF_STYLES = {"+++": "1", "---": "1", "diff": "1", "Task:": "1", "@@": "36", "+": "32", "-": "31"}


def coloured_gate(answer: Answer) -> str:
    text = Text(gate_text(answer))
    for pattern, style in _GATE_STYLES.items():
        text.highlight_regex(pattern, style)
    return rendered(text, stderr=True)


def diff_text(diff: str, *, colour: bool) -> str:
    """Colour a diff, with escapes in the changed files spelled out.

    It can be too long for a `Text`.
    """
    lines = []
    for line in diff.split("\n"):
        line = inert(line.expandtabs(4))
        style = colour and next(
            (code for start, code in _DIFF_STYLES.items() if line.startswith(start)), None
        )
        lines.append(f"\x1b[{style}m{line}\x1b[0m\n" if style else f"{line}\n")
    return "".join(lines)
