"""Lets a door show what slow work is going on. The code that does the work never prints."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Display = Callable[[str], AbstractContextManager[object]]

_display: Display = nullcontext


def show_with(display: Display) -> None:
    global _display
    _display = display


def announce(label: str) -> AbstractContextManager[object]:
    """Show `label` for as long as the block runs."""
    return _display(label)
