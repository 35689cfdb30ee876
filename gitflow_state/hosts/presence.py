"""Where a command comes from.

An agent acts under its user's name, so the name alone says little.
"""

from __future__ import annotations

import os

from gitflow_state.hosts.known import HOSTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal


# Hosts mark their agents' commands, and may run them on a pseudo-terminal. These have no module
# here.
_OTHER_AGENT_MARKS = ("AI_AGENT", "CURSOR_AGENT", "OPENCODE", "QWEN_CODE")


def is_within_host() -> bool:
    """Does this run below an agent host, for its agent or for its user?"""
    return any(mark in os.environ for host in HOSTS.values() for mark in host.loose_marks)


def is_marked_as_agent() -> bool:
    marks = [mark for host in HOSTS.values() for mark in host.agent_marks]
    return any(mark in os.environ for mark in (*marks, *_OTHER_AGENT_MARKS))


def note_client(name: str) -> None:
    """Mark this MCP server as its host marks its agent's commands. It starts servers without."""
    for host in HOSTS.values():
        if host.agent_sandbox and host.name in name.lower():
            os.environ.setdefault(host.agent_marks[-1], "mcp")


def way_into_sandbox() -> tuple[str, ...]:
    """Return what puts a command back into the calling agent's sandbox, if this has left one."""
    for host in HOSTS.values():
        if host.agent_sandbox and any(mark in os.environ for mark in host.agent_marks):
            return host.agent_sandbox
    return ()


def is_at_terminal() -> bool:
    """Could a person answer a question here?

    Questions go to stderr, so that stdout can stay one JSON object.
    """
    return os.isatty(0) and os.isatty(2) and not is_marked_as_agent()


def via() -> Literal["terminal", "agent", "script"]:
    if is_at_terminal():
        return "terminal"
    if is_within_host() or is_marked_as_agent():
        return "agent"
    return "script"
