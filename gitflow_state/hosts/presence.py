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
_OTHER_AGENT_MARKS = ("AI_AGENT", "COPILOT_CLI", "CURSOR_AGENT", "OPENCODE", "QWEN_CODE")


def _is_marked_as_agent() -> bool:
    marks = [mark for host in HOSTS.values() for mark in host.agent_marks]
    return any(mark in os.environ for mark in (*marks, *_OTHER_AGENT_MARKS))


def is_at_terminal() -> bool:
    """Could a person answer a question here?

    Questions go to stderr, so that stdout can stay one JSON object.
    """
    return os.isatty(0) and os.isatty(2) and not _is_marked_as_agent()


def via() -> Literal["terminal", "agent", "script"]:
    if is_at_terminal():
        return "terminal"
    is_within_host = any(mark in os.environ for host in HOSTS.values() for mark in host.loose_marks)
    if is_within_host or _is_marked_as_agent():
        return "agent"
    return "script"
