"""Takes a work tree away from its branch while checks run, and brings it back.

All that the way back needs is on disk before anything moves, so after a kill the next command can
take it. Nothing is ever written over: where two versions of a file meet, one is kept apart.
"""

import fcntl
import filecmp
import json
import os
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypedDict

from gitflow_state.errors import Conflict, Refusal
from gitflow_state.git import changes, worktrees
from gitflow_state.git.process import Result, nul_separated
from gitflow_state.git.repo import Repo
from gitflow_state.state import detours, local
from gitflow_state.values import listed

_NO_HOOKS = ("-c", "core.hooksPath=/dev/null", "-c", "submodule.recurse=false")
_LOOK_TRIES, _LOOK_PAUSE = 10, 0.02
_LOCK_REASON = "files of it are set aside; `git workflow refresh` there brings them back"


class _Route(TypedDict):
    """The branch that was left, the commits visited, and the paths in which they differ."""

    branch: str | None
    commits: list[str]
    paths: list[str]


def busy(repo: Repo) -> Conflict:
    return Conflict(
        "checks_running",
        f"checks are running in {repo.top}",
        hint="wait until that command has ended, then run `git workflow next`",
    )


@contextmanager
def taken(repo: Repo, told: list[str]) -> Iterator["Detour"]:
    """Have the work tree to oneself, and put it back in the end. `told` gets what to tell."""
    with open(detours.lock_file(repo), "ab") as lock:
        if not _acquire(lock.fileno()):
            raise busy(repo)
        detour = Detour(repo, told)
        detour.end()  # one that was killed
        try:
            yield detour
        finally:
            detour.end()


def _acquire(descriptor: int) -> bool:
    """Take the lock. `next` holds it for an instant when it looks whether anyone does."""
    for _ in range(_LOOK_TRIES):
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        time.sleep(_LOOK_PAUSE)
    return False


def recover(repo: Repo) -> list[str]:
    """End a detour whose process was killed. Return what to tell the user."""
    if detours.is_attended(repo):
        return []
    told = ["checks were interrupted here, and the work tree has been put back"]
    with taken(repo, told):
        return told


def renew_times(repo: Repo, paths: list[str]) -> None:
    """Give these files a later second than any that they have had.

    Caches, such as Python's bytecode, know a file by its size and its time in whole seconds.
    """
    clock = os.path.join(repo.git_dir, "workflow-clock")
    second = max(int(time.time()), int(local.read(clock) or 0)) + 1
    local.write(clock, str(second).encode())
    for path in paths:
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            os.utime(os.path.join(repo.work_tree, path), (second, second), follow_symlinks=False)


class Detour:
    def __init__(self, repo: Repo, told: list[str]) -> None:
        self._repo, self._told = repo, told
        self._folder = Path(detours.folder(repo))
        self._aside = self._folder / "aside"
        self._built = self._folder / "built"
        self._route_file = str(self._folder / "route")
        self._kept: Path | None = None

    def set_aside(self, paths: list[str]) -> None:
        if paths and self._repo.worktree_name != ".":
            # `git worktree remove` would find the worktree clean, and delete these with it.
            self._folder.mkdir(exist_ok=True)
            self._repo.run("worktree", "lock", "--reason", _LOCK_REASON, self._repo.work_tree)
        for path in paths:
            if os.path.lexists(file := Path(self._repo.work_tree, path)):
                _move(file, self._aside / path)

    def back_up(self, built: list[str]) -> None:
        """Copy what was built from the branch's code, since a check may build other code there."""
        copies = self._folder / "copying"
        for path in built:
            (copies / path).parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError, PermissionError):
                shutil.copy2(Path(self._repo.work_tree, path), copies / path)
        if built:
            copies.rename(self._built)

    def restore_built(self, without: Collection[str] = ()) -> None:
        """Put back what `back_up` copied, and take away the files `without`.

        What lay there goes to a folder that holds the last such version of each file.
        """
        for copy in _files_below(self._built):
            path = str(copy.relative_to(self._built))
            home = Path(self._repo.work_tree, path)
            if path not in without and _is_same(copy, home):
                continue
            if home.is_file():
                _move(home, Path(self._repo.git_dir, "workflow-rebuilt", path))
            if path not in without and not _is_taken(home):
                home.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(copy, home)

    def visit(self, commit: str, paths: list[str]) -> bool:
        """Check out a commit that differs from the branch in `paths`. False if Git refuses."""
        route = self._route() or {"branch": self._repo.branch, "commits": [], "paths": []}
        route["commits"].append(commit)
        route["paths"] = sorted({*route["paths"], *paths})
        local.write(self._route_file, json.dumps(route).encode())
        result = self._switch("--detach", commit)
        renew_times(self._repo, route["paths"])
        return result.ok

    def end(self) -> None:
        if not self._folder.exists():
            return
        if route := self._route():
            self._return(route)
            renew_times(self._repo, route["paths"])
            self._repo.run("update-index", "-q", "--refresh")
            os.unlink(self._route_file)
        self.restore_built()
        self._bring_back()
        if local.read(os.path.join(self._repo.git_dir, "locked")).strip() == _LOCK_REASON:
            self._repo.run("worktree", "unlock", self._repo.work_tree)
        shutil.rmtree(self._folder)

    def _route(self) -> _Route | None:
        route: _Route | None = json.loads(local.read(self._route_file) or "null")
        return route

    def _switch(self, *target: str) -> Result:
        return self._repo.run(*_NO_HOOKS, "switch", "--quiet", "--no-overwrite-ignore", *target)

    def _return(self, route: _Route) -> None:
        """Go back to the branch, unless someone has already gone elsewhere."""
        repo, branch = self._repo, route["branch"]
        repo.reread(keep_config=True)
        head = repo.head()
        if not branch or not head or repo.branch:
            return
        if head not in route["commits"]:
            if not any(repo.is_ancestor(commit, head) for commit in route["commits"]):
                return
            repo.run("branch", rescue := f"detached-{head[:12]}", head)
            self._told.append(f"what was committed on a throwaway commit is kept on {rescue}")
        target = ("--ignore-other-worktrees", "--no-guess", branch)  # those that are not present
        if holder := worktrees.checkouts(repo).get(branch):
            target = ("--detach", "--no-guess", f"refs/heads/{branch}")
            self._told.append(f"{holder} has taken {branch} meanwhile, so HEAD is detached here")
        if not self._switch(*target).ok and repo.tip(branch):
            self._clear_the_way(list(changes.between(repo, head, f"refs/heads/{branch}")))
            if not (result := self._switch(*target)).ok:
                raise Refusal(
                    "switch_failed",
                    f"cannot return to {branch} after the checks: {result.complaint}",
                    hint="put right what Git reports, then run `git workflow refresh`",
                )
        repo.reread(keep_config=True)

    def _clear_the_way(self, paths: list[str]) -> None:
        """Keep apart what was written meanwhile at paths that the way back must write."""
        repo = self._repo
        changed, _ = worktrees.status(repo)
        edited = sorted(set(paths).intersection(changed))
        new = [path for path, blob in repo.objects.blobs(repo.head(), paths).items() if not blob]
        written = [
            path
            for path in dict.fromkeys(edited + new)
            if os.path.lexists(os.path.join(repo.work_tree, path))
        ]
        for path in written:
            self._keep(Path(repo.work_tree, path), path)
        if edited:
            pathspecs = nul_separated([f":(literal){path}" for path in edited])
            from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
            repo.run("reset", "--quiet", *from_stdin, data=pathspecs)
        if written:
            self._told.append(
                f"{listed(written, 3)} changed while the checks ran on other code; that version"
                f" is kept in {self._kept}"
            )

    def _bring_back(self) -> None:
        rewritten = []
        for file in _files_below(self._aside):
            path = str(file.relative_to(self._aside))
            home = Path(self._repo.work_tree, path)
            if _is_same(file, home):
                file.unlink()
            elif _is_taken(home):
                self._keep(file, path)
                rewritten.append(path)
            else:
                _move(file, home)
        if rewritten:
            self._told.append(
                f"{listed(rewritten, 3)} had been set aside, and was written again meanwhile; the"
                f" earlier version is kept in {self._kept}"
            )

    def _keep(self, file: Path, path: str) -> None:
        """Move a file to where the tool never deletes it, even with its worktree."""
        if self._kept is None or _is_taken(self._kept / path):
            os.makedirs(folder := local.path(self._repo, "kept"), exist_ok=True)
            self._kept = Path(tempfile.mkdtemp("", time.strftime("%Y%m%d-%H%M%S-"), folder))
        _move(file, self._kept / path)


def _move(file: Path, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(file, to)


def _files_below(folder: Path) -> list[Path]:
    return [file for file in folder.rglob("*") if file.is_symlink() or file.is_file()]


def _is_same(one: Path, other: Path) -> bool:
    if one.is_symlink() or other.is_symlink() or not other.is_file():
        return False
    return filecmp.cmp(one, other, shallow=False)


def _is_taken(file: Path) -> bool:
    """Is something there, or a file where one of its folders should be?"""
    return os.path.lexists(file) or any(
        os.path.lexists(folder) and not folder.is_dir() for folder in file.parents
    )
