"""A runner command is an independent reviewer only once a person has seen it at a gate in this
clone.
"""

import os
import re

from gitflow_state.git.repo import Repo
from gitflow_state.hosts.known import HOSTS
from gitflow_state.state import local
from gitflow_state.values import digest
from gitflow_state.workers.runners import REVIEWERS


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


def unseen(repo: Repo) -> dict[str, list[str]]:
    """Return a line for each reviewer's command that no one has seen, under what a yes grants."""
    configured = dict.fromkeys(local.configured_runner(repo, worker) for worker in REVIEWERS)
    commands = [command for command in configured if command and not is_seen(repo, command)]
    return {grant_for(repo, command): [line_for(command)] for command in commands}
