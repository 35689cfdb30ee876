"""Finds the terminal at which a person typed the command that a Git hook is part of.

A gate asks if its command has a terminal as input and for errors. Git gives its hooks no input, and
a program such as `npm version` gives Git no terminal. So the hook looks at the processes above it.
"""

from __future__ import annotations

import os
import termios
from contextlib import suppress

from gitflow_state.hosts import presence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_LOCAL_MODES = 3  # their place in what `tcgetattr` returns


def commands_above() -> Iterator[str]:
    """Yield the folder in /proc of each process above this one that is part of the same job."""
    pid = os.getppid()
    with suppress(OSError):
        while pid > 1 and os.getpgid(pid) == os.getpgrp():
            with open(f"/proc/{pid}/stat", "rb") as file:
                parent = int(file.read().rpartition(b")")[2].split()[1])
            yield f"/proc/{pid}"
            pid = parent


def _candidates() -> Iterator[str]:
    if not os.path.isdir("/proc/self/fd") and os.isatty(2):  # macOS
        yield "/dev/tty"
    for process in commands_above():
        with suppress(OSError):
            given, errors = (os.readlink(f"{process}/fd/{number}") for number in (0, 2))
            if given == errors and given.startswith(("/dev/pts/", "/dev/tty")):
                yield given


def of_person() -> int | None:
    """Open that terminal, if someone can answer there.

    A host may run its agent's commands below itself, with their output in a pipe.
    """
    if presence.is_marked_as_agent() or (presence.is_within_host() and not os.isatty(2)):
        return None
    for name in _candidates():
        with suppress(OSError):
            descriptor = os.open(name, os.O_RDWR | os.O_NOCTTY)
            if _takes_lines(descriptor):
                return descriptor
            os.close(descriptor)
    return None


def _takes_lines(descriptor: int) -> bool:
    """It does not while an editor or an agent has the screen, or for a job in the background."""
    with suppress(OSError):  # it is not this session's own
        if os.tcgetpgrp(descriptor) != os.getpgrp():
            return False
    return bool(termios.tcgetattr(descriptor)[_LOCAL_MODES] & termios.ICANON)
