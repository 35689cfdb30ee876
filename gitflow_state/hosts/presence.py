"""Where a command comes from. An agent acts under its user's name, so the name alone says little."""

from __future__ import annotations

import os

# These hosts mark their agents' commands, and may run them on a pseudo-terminal.
_AGENT_MARKS = (
    "AI_AGENT",
    "CODEX_SANDBOX",
    "CODEX_THREAD_ID",
    "COPILOT_CLI",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "OPENCODE",
    "QWEN_CODE",
)


def _is_marked() -> bool:
    return any(name in os.environ for name in _AGENT_MARKS)


def is_at_terminal() -> bool:
    """Could a person answer a question here? Questions go to stderr, so that stdout can stay one JSON object."""
    return os.isatty(0) and os.isatty(2) and not _is_marked()


def via() -> str:
    if is_at_terminal():
        return "terminal"
    # Claude Code also sets its mark in terminals that people type in.
    return "agent" if _is_marked() or "CLAUDECODE" in os.environ else "script"
