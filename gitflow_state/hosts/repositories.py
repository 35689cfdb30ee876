"""Finds the governed worktree that a host's hook is about. Anywhere else the hooks do nothing."""

from __future__ import annotations

import os

from gitflow_state.git.repo import Repo
from gitflow_state.state.layout import STATE_REF
from gitflow_state.state.reader import State
from gitflow_state.store.reading import open_state


def tops(path: str) -> list[str]:
    """The worktrees that an absolute path lies in, innermost first. It need not exist."""
    found = []
    while True:
        if os.path.isfile(f"{path}/.git") or os.path.exists(f"{path}/.git/HEAD"):
            found.append(path)
        parent = os.path.dirname(path)
        if parent == path:
            return found
        path = parent


class governed:
    """A context manager: the state of the innermost governed worktree around a directory, or None.

    It is a class because importing `contextlib` would show in the time of every edit.
    """

    def __init__(self, directory: str) -> None:
        self._directory = os.path.realpath(directory)
        self._repos: list[Repo] = []

    def __enter__(self) -> State | None:
        for top in tops(self._directory):
            self._repos.append(repo := Repo(top))
            if repo.objects.id(STATE_REF):
                return open_state(repo)
        return None

    def __exit__(self, *_: object) -> None:
        for repo in self._repos:
            repo.close()
