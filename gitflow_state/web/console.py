"""The terminal of the person who has started the server."""

import queue
import sys
import threading
from collections.abc import Callable

from gitflow_state.values import inert

_PATIENCE_SECONDS = 120


class Console:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._waiting: queue.SimpleQueue[str] | None = None

    def confirm(self, question: str) -> bool:
        """Ask from the thread of a request. What was typed before the question is no answer."""
        with self._turn:
            replies: queue.SimpleQueue[str] = queue.SimpleQueue()
            self._waiting = replies
            print(f"{inert(question)} [y/N] ", end="", file=sys.stderr, flush=True)
            try:
                return replies.get(timeout=_PATIENCE_SECONDS) in ("y", "yes")
            except queue.Empty:
                print("\nNo answer came, so that is a no.", file=sys.stderr)
                return False
            finally:
                self._waiting = None

    def read(self, on_enter: Callable[[], None]) -> None:
        """Take lines until the input ends."""
        try:
            while line := sys.stdin.readline():
                if replies := self._waiting:
                    replies.put(line.strip().lower())
                else:
                    on_enter()
        finally:
            if replies := self._waiting:
                replies.put("")
