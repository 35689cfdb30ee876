"""Merges that are made without a work tree."""

from gitflow_state.errors import Broken
from gitflow_state.git.repo import Repo


def merge_trees(repo: Repo, ours: str, theirs: str) -> tuple[str, list[str] | None]:
    """The tree that `git merge` would make, and its conflicted paths; None for those if it is
    clean.
    """
    options = ("--write-tree", "--name-only", "--no-messages", "-z", "--allow-unrelated-histories")
    merged = repo.run("merge-tree", *options, ours, theirs)
    if not merged.out:
        raise Broken(
            "git_failed",
            f"cannot merge {theirs[:12]}: {merged.complaint}",
            hint="fix what Git reports",
        )
    tree, *conflicts = merged.text.split("\0")[:-1]
    return tree, None if merged.ok else conflicts


def merge_commit(repo: Repo, tree: str, ours: str, theirs: str, message: str) -> str:
    signed = []
    if repo.run("config", "--type=bool", "commit.gpgSign").text == "true":
        signed = ["-S"]
    return repo.git("commit-tree", *signed, "-p", ours, "-p", theirs, tree, data=message.encode())
