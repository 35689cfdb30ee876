"""Lets a door show what slow work is going on. The code that does the work never prints."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Display = Callable[[str], AbstractContextManager[object]]

_FIRST_BEAT_SECONDS, _LONGEST_PAUSE_SECONDS = 2.0, 30.0
_display: ContextVar[Display] = ContextVar("display", default=nullcontext)


def show_with(display: Display) -> None:
    _display.set(display)


def heartbeat(say: Callable[[str], object]) -> Display:
    """Make a display for where no one can redraw: a line now and then, and none for quick work."""

    @contextmanager
    def display(label: str) -> Iterator[None]:
        ended = threading.Event()
        beating = threading.Thread(target=_beat, args=(label, say, ended), daemon=True)
        beating.start()
        try:
            yield
        finally:
            ended.set()

    return display


def _beat(label: str, say: Callable[[str], object], ended: threading.Event) -> None:
    began, pause = time.monotonic(), _FIRST_BEAT_SECONDS
    while not ended.wait(pause):
        say(f"running for {time.monotonic() - began:.0f} s: {label}")
        pause = min(pause * 4, _LONGEST_PAUSE_SECONDS)


def announce(label: str) -> AbstractContextManager[object]:
    """Show `label` for as long as the block runs."""
    return _display.get()(label)
