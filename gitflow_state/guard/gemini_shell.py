"""Git runs no hook file in Gemini CLI's shell, so only that host's own hooks guard a commit there.

Hooks in the configuration are the exception: see `config_hooks`.
"""

from __future__ import annotations

import os

from gitflow_state.git.repo import Repo
from gitflow_state.state import local

_PROGRAMS = ("gemini", "gemini.js")
_CLOCK_ERROR = 2  # seconds by which a process may seem younger than it is


def remedy(repo: Repo) -> str | None:
    """If this is its shell and its hooks do not run, say what makes them."""
    if not repo.hooks_muted:
        return None
    if "hooks/workflow/agent" not in local.read(f"{repo.top}/.gemini/settings.json"):
        return "Run `git workflow agent install gemini`, and open a new chat."
    if _skips_its_hooks(repo):
        return (
            f"This chat runs none of its own either. Start it in {repo.top}, and trust that; or"
            " have the user run `git workflow agent install gemini --user`."
        )
    return None


def sweep_marks(repo: Repo) -> None:
    """Remove the marks of processes that have ended."""
    from contextlib import suppress

    folder = local.path(repo, "hosts")
    for name in os.listdir(folder) if os.path.isdir(folder) else []:
        if name.isdecimal() and not _is_running(int(name)):
            with suppress(FileNotFoundError):  # another chat sweeps too
                os.unlink(os.path.join(folder, name))


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (OverflowError, ProcessLookupError):
        return False
    return True


def _skips_its_hooks(repo: Repo) -> bool:
    """Does this run below a process of Gemini CLI that has left no mark through `hooks/agent`?"""
    import psutil

    details = ["pid", "cmdline", "create_time"]
    try:
        above = [process.as_dict(details) for process in psutil.Process().parents()]
    except psutil.NoSuchProcess:
        return True
    if not any(_is_gemini(process["cmdline"] or []) for process in above):
        return False  # its sandbox may hide it
    for process in above:
        mark = local.path(repo, "hosts", str(process["pid"]))
        if os.path.exists(mark) and os.path.getmtime(mark) + _CLOCK_ERROR >= process["create_time"]:
            return False
    return True


def _is_gemini(command: list[str]) -> bool:
    program_and_script = [word for word in command if not word.startswith("-")][:2]
    return any(os.path.basename(word) in _PROGRAMS for word in program_and_script)
