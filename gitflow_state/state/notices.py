"""Tells a person that something has begun to wait, through `git config workflow.notify`."""

from __future__ import annotations

import os

from gitflow_state.git.process import detached_environment
from gitflow_state.git.repo import Repo
from gitflow_state.values import first_line, inert

# The command runs in the background, so that it can neither delay a write nor fail it.
_SCRIPT = 'cd "$2" && (printf "%s\\n" "$1" | sh -c "$0" notify "$1") >/dev/null 2>&1 &'


def is_wanted(repo: Repo) -> bool:
    return bool(repo.config("workflow.notify"))


def send(repo: Repo, record_id: str, title: str, why: str, others: int = 0) -> None:
    """Run the command, if one is set. It gets one line, as `$1` and on its standard input."""
    if not (command := repo.config("workflow.notify")):
        return
    line = f"git workflow: {inert(first_line(title))}: {inert(first_line(why))}"
    if others:
        line += f" (and {others} more)"
    env = {**detached_environment(), "GIT_WORKFLOW_ID": record_id}
    silent = [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_RDWR, 0) for number in range(3)]
    arguments = ["sh", "-c", _SCRIPT, command, line, repo.directory]
    os.waitpid(os.posix_spawn("/bin/sh", arguments, env, file_actions=silent, setpgroup=0), 0)
