"""A runner command is an independent reviewer only once a person has seen it at a gate in this
clone.
"""

import os
import re

from gitflow_state.git.repo import Repo
from gitflow_state.hosts.known import HOSTS
from gitflow_state.model.base import Record
from gitflow_state.state import local, local_gates
from gitflow_state.values import digest
from gitflow_state.workers.runners import REVIEWERS

_GATES = (
    "task_execution_authorization",
    "task_final_acceptance",
    "milestone_execution_authorization",
    "milestone_final_acceptance",
)


def grant_for(repo: Repo, command: str) -> str:
    """Name a command with the work tree's files that it names, which an agent could edit."""
    words = re.findall(r"""[^\s"';&|<>()=]+""", command)
    files = {word: os.path.realpath(os.path.join(repo.directory, word)) for word in words}
    # a full path names the main work tree's
    tops = (repo.directory + os.sep, repo.common_dir.removesuffix(".git"))
    inside = {word: file for word, file in files.items() if file.startswith(tops)}
    return digest(
        [command, {word: local.read(file) for word, file in inside.items() if os.path.isfile(file)}]
    )


def is_seen(repo: Repo, runner: str) -> bool:
    return runner in HOSTS or local.is_trusted(repo, grant_for(repo, runner))


def line_for(command: str) -> str:
    return f"A yes makes this an independent reviewer in this clone: {command}"


def add_to_gates(repo: Repo, changed: list[Record]) -> None:
    """Show the unseen commands at the gates that have just opened.

    Each gate keeps them as they are now.
    """
    questions = [one for record in changed if (one := record.question()) and one.kind in _GATES]
    if not questions:
        return
    configured = dict.fromkeys(local.configured_runner(repo, worker) for worker in REVIEWERS)
    unseen = [command for command in configured if command and not is_seen(repo, command)]
    if not unseen:
        return
    grants = [grant_for(repo, command) for command in unseen]
    lines = [line_for(command) for command in unseen]
    for question in questions:
        local_gates.keep(
            repo, question.id, {"code": question.code(), "lines": lines, "grants": grants}
        )
