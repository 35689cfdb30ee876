"""Tells the edits of a run's workers from the user's, so that the controller commits only the
workers'.
"""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

from gitflow_state.errors import Refusal
from gitflow_state.git import worktrees
from gitflow_state.git.patterns import any_match
from gitflow_state.git.repo import Repo
from gitflow_state.guard.scope import judge
from gitflow_state.model.run import Run
from gitflow_state.model.task import Task
from gitflow_state.rules.steps import running_permit
from gitflow_state.state import local
from gitflow_state.workspace import byproducts, checkout, shelves
from gitflow_state.workspace.seals import fingerprint

_BEAT_SECONDS = 0.2


def uncommitted(repo: Repo, paths: list[str]) -> list[str]:
    """List what `checkout.uncommitted` does, less what a merge has staged by itself."""
    found = checkout.uncommitted(repo, paths)
    if worktrees.operation(repo) != "merge":
        return found
    edited = repo.git(
        "ls-files", "-z", "--modified", "--deleted", "--others", "--exclude-standard"
    ).split("\0")
    unmerged = repo.git("diff-files", "-z", "--name-only", "--diff-filter=U").split("\0")
    return [path for path in found if path in edited or path in unmerged]


def refuse_strange(repo: Repo, paths: list[str]) -> None:
    if paths:
        raise Refusal(
            "dirty_tree",
            f"{repo.top} has uncommitted changes that no worker of this run has made",
            lines=paths[:20],
            hint="commit or undo them, or set them aside with `git stash`; then run this again",
        )


@dataclass
class _Ledger:
    """Whose the uncommitted files in one worktree are. It stays in this clone."""

    # the fingerprint of each untracked file of the user's
    bystanders: dict[str, str] = field(default_factory=dict)
    # the files in which contracts were handed in
    contracts: list[str] = field(default_factory=list)
    # the workers' edits; None while a worker may be at work
    made: list[str] | None = field(default_factory=list)
    # the process that watches the workers; the file's time shows when it last lived
    controller: int | None = None

    @property
    def is_orphaned(self) -> bool:
        return self.controller not in (None, os.getpid())

    @staticmethod
    def file(repo: Repo, run: Run) -> str:
        return local.path(repo, "runs", run.id, f"files-{repo.worktree_name}")

    @classmethod
    def load(cls, repo: Repo, run: Run) -> "_Ledger":
        return cls(**json.loads(local.read(cls.file(repo, run)) or "{}"))

    def save(self, repo: Repo, run: Run) -> None:
        local.write(self.file(repo, run), json.dumps(asdict(self)).encode())


def note_bystanders(repo: Repo, run: Run, task: Task, *, has_worked: bool) -> None:
    """Before a batch, tell the user's files from the workers', so that only the workers' are ever
    committed.

    `has_worked`: the worker hands in a job that it never took, so what has changed since the Step
    started is its.
    """
    ledger, paths = _Ledger.load(repo, run), task.all_paths()
    _, untracked = worktrees.status(repo)
    is_all_theirs = has_worked or worktrees.operation(repo) == "merge"
    if ledger.is_orphaned and not is_all_theirs:
        later = _changed_since_controller_died(repo, run, paths)
        refuse_strange(
            repo,
            [path for path in later if path not in ledger.bystanders and path not in untracked],
        )
        ledger.bystanders |= dict.fromkeys(later, "")
    made = ledger.made
    if made is None or is_all_theirs:
        users = {*ledger.bystanders, *shelves.found_at_start(repo, task.id)}.intersection(untracked)
        made = [path for path in uncommitted(repo, paths) if path not in users]
    made = [path for path in made if any_match(paths, path)]
    refuse_strange(repo, [path for path in uncommitted(repo, []) if path not in made])
    others = [path for path in untracked if path not in made]
    byproducts.overlook(repo, [path for path in others if any_match(paths, path)])
    ledger.bystanders = {path: fingerprint(repo, path) for path in others}
    ledger.made = ledger.controller = None
    ledger.save(repo, run)


def _changed_since_controller_died(repo: Repo, run: Run, paths: list[str]) -> list[str]:
    died = os.stat(_Ledger.file(repo, run)).st_mtime + 2 * _BEAT_SECONDS
    return [
        path
        for path in uncommitted(repo, paths)
        if _changed_at(os.path.join(repo.work_tree, path)) > died
    ]


def _changed_at(file: str) -> float:
    """For a deleted file, the time of its folder."""
    if os.path.lexists(file):
        return os.lstat(file).st_ctime
    return _changed_at(os.path.dirname(file))


def _beat(file: str, stop: threading.Event) -> None:
    while not stop.wait(_BEAT_SECONDS):
        os.utime(file)


@contextmanager
def attending(repo: Repo, run: Run, task: Task, *, has_worked: bool) -> Iterator[None]:
    """Watch the workers while a batch is launched and settled.

    What changes afterwards is not theirs.
    """
    ledger = _Ledger.load(repo, run)
    if ledger.made is not None or ledger.is_orphaned:
        note_bystanders(repo, run, task, has_worked=has_worked)
    ledger = _Ledger.load(repo, run)
    ledger.controller = os.getpid()
    ledger.save(repo, run)
    stop = threading.Event()
    threading.Thread(target=_beat, args=(_Ledger.file(repo, run), stop), daemon=True).start()
    try:
        yield
    except BaseException:
        if _Ledger.load(repo, run).controller == os.getpid():
            note_made(repo, run, task)
        raise
    finally:
        stop.set()


def note_made(repo: Repo, run: Run, task: Task) -> None:
    """After a batch, remember what its workers have left uncommitted.

    Whatever comes later is someone else's.
    """
    ledger = _Ledger.load(repo, run)
    ledger.made = [
        path for path in uncommitted(repo, task.all_paths()) if path not in ledger.bystanders
    ]
    ledger.controller = None
    ledger.save(repo, run)


def excuse(repo: Repo, run: Run, file: str) -> None:
    """Leave out of the work the file in which a contract was handed in, whatever it holds later."""
    ledger = _Ledger.load(repo, run)
    ledger.contracts.append(
        os.path.relpath(os.path.realpath(file), os.path.realpath(repo.work_tree))
    )
    ledger.save(repo, run)


def changes(repo: Repo, run: Run, task: Task) -> tuple[list[str], list[str]]:
    """What the workers changed within the permit of the running Steps, and outside it.

    A change to an untracked file of the user's is outside, since committing it would publish the
    whole file.
    """
    ledger, paths = _Ledger.load(repo, run), task.all_paths()
    untracked = set(worktrees.status(repo)[1])
    handed_in = untracked.intersection(ledger.contracts)
    users = {path: mark for path, mark in ledger.bystanders.items() if path not in handed_in}
    edited = [
        path for path in uncommitted(repo, paths) if path not in handed_in and path not in users
    ]
    new = [
        path for path in untracked - handed_in if not any_match(paths, path) and path not in users
    ]
    overlooked = byproducts.overlooked(repo)
    touched = [
        path
        for path in untracked.intersection(users)
        if users[path] != fingerprint(repo, path)
        and (not any_match(paths, path) or path not in overlooked)
    ]
    outside = judge(running_permit(task), edited)
    return [path for path in edited if path not in outside], sorted({*outside, *new, *touched})
