"""Knows when a person's inbox runs, and the shell commands by which an agent would get into it.

Its secrets are on that person's terminal, in the server's memory and in their browser's profile.
"""

from __future__ import annotations

import os
import re
from contextlib import contextmanager, suppress

from gitflow_state.git.repo import Repo
from gitflow_state.state import local

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_WAYS_IN = (
    r"\btmux\b.*\b(?:capture|pipe|send|save-?b|show-?b|paste)|\bscreen\b.*\b(?:hardcopy|stuff)\b"
    r"|\bkitt(?:y|en) @|\bwezterm cli|\b(?:xdotool|ydotool|osascript)\b|/dev/(?:pts/|ttys)\d"
    r"|/proc/(?!self/)[^/\s]+/(?:mem|fd)\b|\b(?:gcore|py-spy dump)\b"
    r"|\b(?:gdb|lldb|strace)\b.* (?:-p|--pid|--attach)"
    r"|\.config/(?:google-chrome|chromium|BraveSoftware|microsoft-edge|vivaldi|mozilla)|\.mozilla/"
    r"|Support/(?:Google/Chrome|Chromium|Firefox|BraveSoftware|Microsoft|Arc)"
    r"|Library/(?:Cookies|Safari|Containers/com\.apple\.Safari)|snap/(?:firefox|chromium)"
)
_LOCAL_PORT = r"(?:localhost|127\.0\.0\.1|\[::1\])[: /](\d+)"


@contextmanager
def marked(repo: Repo, port: int) -> Iterator[None]:
    """Say that this process serves a person. The mark holds no secret."""
    file = local.path(repo, "inboxes", str(os.getpid()))
    local.write(file, str(port).encode())
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            os.unlink(file)


def _ports(repo: Repo) -> set[str]:
    found = set()
    folder = local.path(repo, "inboxes")
    for name in os.listdir(folder) if os.path.isdir(folder) else []:
        with suppress(OSError, ValueError):  # the server was killed
            os.kill(int(name), 0)
            found.add(local.read(os.path.join(folder, name)))
    return found


def may_reach(script: str) -> bool:
    return bool(re.search(f"{_WAYS_IN}|{_LOCAL_PORT}", script))


def reaches(repo: Repo, script: str) -> bool:
    """Would this script get at an inbox that a person has running for this clone?"""
    if not (ports := _ports(repo)):
        return False
    return bool(re.search(_WAYS_IN, script) or ports.intersection(re.findall(_LOCAL_PORT, script)))
