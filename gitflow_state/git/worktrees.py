"""Worktrees and what is going on in them."""

from __future__ import annotations

import os
import stat

from gitflow_state.git.repo import Repo

_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
}


class Worktree:
    """`name` is Git's own, as `Repo.worktree_name` gives it.

    One that is not present is gone, or only out of sight.
    """

    __slots__ = ("branch", "is_present", "name", "path")

    def __init__(self, name: str, path: str, branch: str | None, is_present: bool) -> None:
        self.name, self.path, self.branch, self.is_present = name, path, branch, is_present


def _first_line(file: str) -> str:
    try:
        with open(file, "rb") as stream:
            return os.fsdecode(stream.read()).removesuffix("\n")
    except OSError:
        return ""


def record_folder(repo: Repo, name: str) -> str:
    """Where Git keeps a linked worktree's HEAD, index and reflog."""
    return os.path.join(repo.common_dir, "worktrees", name)


def _folder(repo: Repo, name: str) -> str:
    record = record_folder(repo, name)
    return os.path.dirname(os.path.realpath(os.path.join(record, _first_line(f"{record}/gitdir"))))


def exists(repo: Repo, name: str) -> bool:
    """Is this worktree there, and this repository's?

    A copy of a repository lists the original's worktrees.
    """
    if name == ".":
        return True
    folder = _folder(repo, name)
    back = os.path.join(folder, _first_line(f"{folder}/.git").removeprefix("gitdir: "))
    return os.path.realpath(back) == os.path.realpath(record_folder(repo, name))


def listed(repo: Repo) -> list[Worktree]:
    records = os.path.join(repo.common_dir, "worktrees")
    names = {}
    if os.path.isdir(records):
        names = {_folder(repo, name): name for name in os.listdir(records)}
    found: list[Worktree] = []
    for block in repo.git("worktree", "list", "--porcelain", "-z").split("\0\0")[:-1]:
        facts = dict(line.partition(" ")[::2] for line in block.split("\0"))
        path = facts["worktree"]
        name = names.get(os.path.realpath(path), "") if found else "."
        branch = None
        if "branch" in facts:
            branch = facts["branch"].removeprefix("refs/heads/")
        # it may have been moved without Git's knowledge
        if name == repo.worktree_name and repo.top:
            found.append(Worktree(name, repo.top, branch, True))
        else:
            found.append(
                Worktree(
                    name, path, branch, "bare" not in facts and bool(name) and exists(repo, name)
                )
            )
    return found


def present(repo: Repo) -> list[Worktree]:
    return [worktree for worktree in listed(repo) if worktree.is_present]


def checkouts(repo: Repo) -> dict[str, str]:
    """The path of the worktree that holds each branch. One that is not present holds nothing."""
    return {worktree.branch: worktree.path for worktree in present(repo) if worktree.branch}


def absent_holders(repo: Repo, branch: str) -> list[Worktree]:
    """The worktrees out of sight for which Git keeps a branch reserved."""
    if not os.path.isdir(os.path.join(repo.common_dir, "worktrees")):
        return []
    return [
        worktree
        for worktree in listed(repo)
        if worktree.branch == branch and not worktree.is_present
    ]


def operation(repo: Repo) -> str | None:
    """The Git command that has stopped half-way in this worktree, if any."""
    return next(
        (name for file, name in _OPERATIONS.items() if os.path.exists(f"{repo.git_dir}/{file}")),
        None,
    )


def is_stranded(repo: Repo) -> bool:
    """Is HEAD detached at a commit that no branch or tag has?"""
    if repo.branch or not repo.head():
        return False
    return bool(repo.git("rev-list", "-1", "HEAD", "--not", "--branches", "--tags", "--remotes"))


def status(repo: Repo) -> tuple[list[str], list[str]]:
    """The tracked paths that differ from HEAD, and the untracked ones that are not ignored.

    Claude Code's sandbox mounts /dev/null on names such as `.bashrc`. Those are no one's files.
    """
    entries = repo.git(
        "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"
    ).split("\0")[:-1]
    changed = [entry[3:] for entry in entries if entry[:2] != "??"]
    untracked = [entry[3:] for entry in entries if entry[:2] == "??"]
    return changed, [path for path in untracked if not _is_device(f"{repo.top}/{path}")]


def _is_device(path: str) -> bool:
    try:
        return stat.S_ISCHR(os.lstat(path).st_mode)
    except OSError:
        return False
