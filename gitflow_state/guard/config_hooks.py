"""The guard as hooks in Git's configuration, which Git 2.54 runs beside any `core.hooksPath`."""

from __future__ import annotations

import os

from gitflow_state.git.repo import Repo

SCRIPT = "configured"
_UNKNOWN_COMMAND = 129


def name(hook: str) -> str:
    return f"git-workflow-{hook}"


def command(hook: str) -> str:
    """Return the hook's shell line, to which Git appends the arguments."""
    script = f'h="$(git rev-parse --git-common-dir)/hooks/workflow/{SCRIPT}"'
    return f'{script}; [ ! -x "$h" ] || "$h" {hook}'


def is_supported(repo: Repo) -> bool:
    return repo.run("hook", "list", "pre-commit").status != _UNKNOWN_COMMAND


def stands_in(repo: Repo, hook: str) -> bool:
    """Will Git run this hook from the configuration, with its hook files moved or turned off?"""
    if repo.config("core.hookspath") in (None, os.devnull):
        return False
    if repo.config(f"hook.{name(hook)}.command") != command(hook):
        return False
    return name(hook) in repo.run("hook", "list", hook).text.split("\n")
