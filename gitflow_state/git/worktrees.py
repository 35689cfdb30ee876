"""Worktrees and what is going on in them."""

from __future__ import annotations

import os

from gitflow_state.git.repo import Repo

_OPERATIONS = {
    "rebase-merge": "rebase", "rebase-apply": "rebase", "MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick",
}  # fmt: skip


def checkouts(repo: Repo) -> dict[str, str]:
    """The path of the worktree that holds each branch. Worktrees whose folder is gone hold nothing."""
    found = {}
    for block in repo.git("worktree", "list", "--porcelain", "-z").split("\0\0"):
        facts = dict(line.partition(" ")[::2] for line in block.split("\0"))
        if "branch" in facts and "prunable" not in facts:
            found[facts["branch"].removeprefix("refs/heads/")] = facts["worktree"]
    return found


def exists(repo: Repo, name: str) -> bool:
    """Is the worktree with this `Repo.worktree_name` still there?"""
    if name == ".":
        return True
    record = os.path.join(repo.common_dir, "worktrees", name)
    try:
        with open(os.path.join(record, "gitdir"), "rb") as file:
            return os.path.exists(os.path.join(record, os.fsdecode(file.read()).removesuffix("\n")))
    except FileNotFoundError:
        return False


def operation(repo: Repo) -> str | None:
    """The Git command that has stopped half-way in this worktree, if any."""
    return next((name for file, name in _OPERATIONS.items() if os.path.exists(f"{repo.git_dir}/{file}")), None)


def status(repo: Repo) -> tuple[list[str], list[str]]:
    """The tracked paths that differ from HEAD, and the untracked ones that are not ignored."""
    entries = repo.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all").split("\0")[:-1]
    return [e[3:] for e in entries if e[:2] != "??"], [e[3:] for e in entries if e[:2] == "??"]
