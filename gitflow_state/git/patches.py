"""The patch that a reviewer is handed."""

from __future__ import annotations

from gitflow_state.git.repo import Repo

MOST_REVIEWED = 1 << 20  # bytes


def between(repo: Repo, base: str, head: str) -> bytes:
    plain = ("--no-ext-diff", "--no-textconv", "--no-color", "--find-renames")
    command = ("-c", "core.quotePath=false", "diff-tree", "-p", *plain, base, head)
    return repo.start(*command).succeed().out
