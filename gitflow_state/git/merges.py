"""Merges that are made without a work tree."""

from gitflow_state.errors import Broken
from gitflow_state.git.process import Process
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


def pick(repo: Repo, commit: str, onto: str) -> str | None:
    """The tree that `git cherry-pick` would make, or None if there is a conflict."""
    # Git 2.39 has no --merge-base, so a throwaway commit supplies one
    ours = repo.git("commit-tree", "-m", "replay", "-p", f"{commit}^", f"{onto}^{{tree}}")
    tree, conflicts = merge_trees(repo, ours, commit)
    return tree if conflicts is None else None


def commit(repo: Repo, tree: str, parents: list[str], message: str, like: str | None = None) -> str:
    """Make a commit as the user would, signed if they sign. It has the author of `like`."""
    options = [f"-p{parent}" for parent in parents]
    if repo.run("config", "--type=bool", "commit.gpgSign").text == "true":
        options.append("-S")
    env = dict(repo.env)
    if like:
        author = repo.git("rev-list", "-1", "--no-commit-header", "--format=%an%n%ae%n%aI", like)
        names = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")
        env |= zip(names, author.split("\n"), strict=False)
    process = Process(repo.directory, ("commit-tree", *options, tree), env)
    return process.succeed(message.encode(errors="surrogateescape")).text
