"""Gives a new worktree the submodules that the checkout beside it has. Git leaves them empty."""

import os

from gitflow_state.git.repo import Repo


def check_out(repo: Repo, source: Repo) -> list[str]:
    """Copy each from `source`, so that no remote is contacted. Return what to tell the user."""
    if not source.top or not os.path.isfile(os.path.join(repo.work_tree, ".gitmodules")):
        return []
    told = []
    listing = repo.run("config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$").text
    for row in listing.split("\0")[:-1]:
        key, _, path = row.partition("\n")
        original = os.path.join(source.top, path)
        if os.path.exists(f"{original}/.git") and not os.path.exists(f"{repo.top}/{path}/.git"):
            told += _check_out_one(repo, key.removesuffix(".path"), path, original)
    return told


def _check_out_one(repo: Repo, section: str, path: str, original: str) -> list[str]:
    from_here = (
        f"{section}.url={original}",
        f"{section}.active=true",
        "protocol.file.allow=always",
    )
    settings = [word for setting in from_here for word in ("-c", setting)]
    result = repo.run(*settings, "submodule", "--quiet", "update", "--checkout", "--", path)
    if not result.ok:
        return [f"the submodule {path} is empty in {repo.top}: {result.complaint}"]
    with Repo(os.path.join(repo.work_tree, path)) as copy, Repo(original) as theirs:
        if url := theirs.config("remote.origin.url"):
            copy.git("remote", "set-url", "--", "origin", url)
        return check_out(copy, theirs)
