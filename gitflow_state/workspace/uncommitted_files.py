"""Takes files of the work tree as they are, without touching the index, a branch or a ref."""

import os
import tempfile

from gitflow_state.errors import BadInput
from gitflow_state.git import worktrees
from gitflow_state.git.process import Process, nul_separated
from gitflow_state.git.repo import Repo

# With these, the same files always give the same commit.
_FIXED = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "review"), ("EMAIL", "review"), ("DATE", "@0 +0000"))
}


def from_top(repo: Repo, given: str) -> str:
    """Return a path from the top of the work tree, which no linked folder may lead out of."""
    folder, name = os.path.split(os.path.abspath(given))
    whole = os.path.join(os.path.realpath(folder), name)
    path = os.path.relpath(whole, os.path.realpath(repo.work_tree))
    if os.pardir in path.split(os.sep) or ".git" in path.lower().split(os.sep):
        raise BadInput(
            "outside_repository",
            f"{given} lies outside the work tree",
            hint="copy it into the work tree",
        )
    return path


def named(repo: Repo, given: list[str]) -> list[str]:
    """List the files that these paths mean. A folder means its changed files, or else all."""
    found: list[str] = []
    for typed in given:
        path = from_top(repo, typed)
        if os.path.isdir(typed) and not os.path.islink(typed):
            found += _in_folder(repo, path)
        elif os.path.isfile(typed) or os.path.islink(typed) or _is_committed(repo, path):
            found.append(path)
        else:
            raise BadInput("file_unreadable", f"{typed} is not a file", hint="check the path")
    if not found:
        raise BadInput("file_unreadable", "that names no file", hint="check the path")
    return sorted(set(found))


def _is_committed(repo: Repo, path: str) -> bool:
    return repo.objects.blobs(repo.head(), [path])[path] is not None


def _in_folder(repo: Repo, folder: str) -> list[str]:
    start = "" if folder == os.curdir else f"{folder}/"
    changed, untracked = worktrees.status(repo)
    paths = [path for path in changed + untracked if path.startswith(start)]
    paths = paths or repo.git("--literal-pathspecs", "ls-files", "-z", "--", folder).split("\0")
    return [path for path in paths if not os.path.isdir(os.path.join(repo.work_tree, path))]


def commit(repo: Repo, base: str | None, paths: list[str]) -> str:
    """Return a commit on `base` that has these files as they are now. No ref leads to it."""
    with tempfile.TemporaryDirectory(prefix="git-workflow-") as folder:
        env = {**repo.env, **_FIXED, "GIT_INDEX_FILE": f"{folder}/index"}

        def git(*arguments: str, data: bytes = b"") -> str:
            options = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
            return Process(repo.work_tree, (*options, *arguments), env).succeed(data).text

        git("read-tree", base or "--empty")
        adding = ("--add", "--remove", "--replace", "-z", "--stdin")
        git("update-index", *adding, data=nul_separated(paths))
        parents = ["-p", base] if base else []
        return git("commit-tree", "--no-gpg-sign", "-m", "Review", *parents, git("write-tree"))
