"""A paused Task's uncommitted edits stay with it.

They are shelved when other work needs the worktree.

A shelf is a commit in the form of `git stash`, under a ref that is never synced.
"""

from __future__ import annotations

import json
import os
import tempfile
from typing import TYPE_CHECKING, TypedDict

from gitflow_state.git import worktrees
from gitflow_state.git.patterns import any_match, literal_prefix
from gitflow_state.git.process import Process, nul_separated
from gitflow_state.git.repo import Repo
from gitflow_state.guard.scope import started_permit
from gitflow_state.state import local
from gitflow_state.state.reader import State
from gitflow_state.values import counted, listed
from gitflow_state.workspace import byproducts

if TYPE_CHECKING:
    from gitflow_state.state.record_types import TaskJson


_SHELVES = "refs/workflow/shelves"
_IDENTITY = ("-c", "user.name=git workflow", "-c", "user.email=workflow@localhost")


class _Note(TypedDict):
    """The last Task that ran in this worktree, the untracked files that it found, and the edits it
    left.
    """

    task: str | None
    found: list[str]
    left: list[str]


def _note_file(repo: Repo) -> str:
    return os.path.join(repo.git_dir, "workflow-edits")


def _read_note(repo: Repo) -> _Note:
    text = local.read(_note_file(repo))
    note: _Note = json.loads(text) if text else {"task": None, "found": [], "left": []}
    return note


def _write_note(repo: Repo, note: _Note) -> None:
    local.write(_note_file(repo), json.dumps(note).encode())


def note_start(repo: Repo, task_id: str, patterns: list[str]) -> None:
    """Remember which untracked files within a Task's paths are here before it."""
    note = _read_note(repo)
    if note["task"] == task_id:
        found = note["found"]
    else:
        found = _untracked_within(repo, patterns)
    _write_note(repo, {"task": task_id, "found": found, "left": []})


def _untracked_within(repo: Repo, patterns: list[str]) -> list[str]:
    folders = {os.path.dirname(literal_prefix(pattern)) or "." for pattern in patterns}
    pathspecs = [f":(literal){folder}" for folder in sorted(folders)]
    untracked = repo.git(
        "ls-files", "-z", "--others", "--exclude-standard", "--", *pathspecs
    ).split("\0")
    return [path for path in untracked if path and any_match(patterns, path)]


def found_at_start(repo: Repo, task_id: str) -> list[str]:
    """The untracked files within a Task's paths that were here before it."""
    note = _read_note(repo)
    return note["found"] if note["task"] == task_id else []


def note_pause(repo: Repo, task_id: str, patterns: list[str]) -> None:
    """Remember a Task's edits.

    `git switch` takes them along, and nothing else would show whose they are.
    """
    changed, untracked = worktrees.status(repo)
    left = changed + [path for path in untracked if any_match(patterns, path)]
    _write_note(repo, {"task": task_id, "found": found_at_start(repo, task_id), "left": left})


def _paused_here(state: State, note: _Note, but_for: str | None) -> list[TaskJson]:
    """List the open Tasks whose paused Step left edits here, or that own this worktree's branch."""
    names = []
    if note["task"] and note["left"]:
        names.append(note["task"])
    if owner := state.branch_entry(state.repo.branch):
        names.append(owner["id"])
    tasks = [
        state.task(name) for name in dict.fromkeys(names) if name != but_for and state.entry(name)
    ]
    return [task for task in tasks if any(step["status"] == "paused" for step in task["steps"])]


def paused_edits(state: State, but_for: str | None = None) -> dict[str, list[str]]:
    """Return the uncommitted paths in this worktree that belong to a paused Task, by its id."""
    repo, note = state.repo, _read_note(state.repo)
    paused = _paused_here(state, note, but_for)
    if not paused:
        return {}
    changed, untracked = worktrees.status(repo)
    untracked = sorted(set(untracked).difference(byproducts.overlooked(repo)))
    unclaimed = [path for path in changed + untracked if not _is_repository(repo, path)]
    edits = {}
    for task in paused:
        patterns = []
        if task["branch"] == repo.branch:
            patterns = started_permit(task)["paths"]
        left = set(note["left"]) if note["task"] == task["id"] else set()
        found = set(found_at_start(repo, task["id"])).intersection(untracked)
        own = {
            path
            for path in unclaimed
            if path not in found and (path in left or any_match(patterns, path))
        }
        if own:
            edits[task["id"]] = sorted(own)
            unclaimed = [path for path in unclaimed if path not in own]
    return edits


def _is_repository(repo: Repo, path: str) -> bool:
    """Is it a submodule or a nested repository?

    Those have a history of their own, and are never moved.
    """
    return os.path.exists(os.path.join(repo.work_tree, path, ".git"))


def put_away(repo: Repo, edits: dict[str, list[str]]) -> list[str]:
    """Shelve what `paused_edits` found. Returns what to tell the user."""
    told = []
    for task_id, paths in edits.items():
        shelf = _commit(repo, task_id, paths)
        repo.git("update-ref", f"{_SHELVES}/{task_id}/{shelf}", shelf)
        # With every path in the index, `restore` also takes away the new files.
        repo.git(
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
            data=nul_separated(paths),
        )
        known = repo.git(
            "diff-index", "--cached", "--name-only", "--no-renames", "-z", "HEAD"
        ).split("\0")
        if differing := sorted(set(paths).intersection(known)):
            options = (
                "--source=HEAD",
                "--staged",
                "--worktree",
                "--pathspec-from-file=-",
                "--pathspec-file-nul",
            )
            repo.git(
                "restore",
                "--quiet",
                *options,
                data=nul_separated([f":(literal){path}" for path in differing]),
            )
        told.append(
            f"shelved the edits of {task_id} ({listed(paths, 3)}); they return when its Step starts"
            " again"
        )
    return told


def _commit(repo: Repo, task_id: str, paths: list[str]) -> str:
    """Make the commit of a shelf, with the index and the untracked files as its further parents."""
    wanted = set(paths)
    rows = repo.git("ls-files", "--stage", "-z").split("\0")
    staged = [row for row in rows if row.partition("\t")[2] in wanted]
    known = {row.partition("\t")[2] for row in staged}
    untracked = [
        path
        for path, blob in repo.objects.blobs(repo.head(), paths).items()
        if not blob and path not in known
    ]
    tracked = sorted(wanted.difference(untracked))
    with tempfile.TemporaryDirectory() as folder:
        env = {**repo.env, "GIT_INDEX_FILE": f"{folder}/index"}

        def git(*arguments: str, data: bytes = b"") -> str:
            return Process(repo.directory, (*_IDENTITY, *arguments), env).succeed(data).text

        git("update-index", "--add", "-z", "--stdin", data=nul_separated(untracked))
        others = git("commit-tree", "-m", "untracked", git("write-tree"))
        git("read-tree", "HEAD")
        git("update-index", "--force-remove", "-z", "--stdin", data=nul_separated(paths))
        git("update-index", "-z", "--index-info", data=nul_separated(staged))
        index = git("commit-tree", "-p", "HEAD", "-m", "index", git("write-tree"))
        git(
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
            data=nul_separated(tracked),
        )
        return git(
            "commit-tree",
            "-p",
            "HEAD",
            "-p",
            index,
            "-p",
            others,
            "-m",
            f"Edits of {task_id}",
            git("write-tree"),
        )


def _shelves_of(repo: Repo, task_id: str) -> list[str]:
    return repo.git(
        "for-each-ref", "--sort=committerdate", "--format=%(refname)", f"{_SHELVES}/{task_id}"
    ).split()


def bring_back(repo: Repo, task_id: str) -> list[str]:
    """Put a Task's edits into this worktree, staged as they were. Returns what to tell the user."""
    told = []
    for ref in _shelves_of(repo, task_id):
        if (
            not _would_overwrite(repo, ref)
            and repo.run(*_IDENTITY, "stash", "apply", "--quiet", "--index", ref).ok
        ):
            repo.git("update-ref", "-d", ref)
            told.append("the edits that were shelved are back")
        else:
            _hand_to_stash(repo, ref, task_id)
            told.append(
                "the shelved edits no longer fit as they are; they are in `git stash list`, on top"
            )
    return told


def _would_overwrite(repo: Repo, shelf: str) -> bool:
    """Is a file that the shelf adds there already? `git stash apply` writes over an ignored one."""
    options = ("--include-untracked", "--name-only", "--no-renames", "--diff-filter=A", "-z")
    added = repo.git("stash", "show", *options, shelf).split("\0")
    return any(os.path.lexists(os.path.join(repo.work_tree, path)) for path in added if path)


def put_away_own(state: State, task_id: str) -> None:
    """Shelve the edits of a paused Task that leaves this worktree."""
    put_away(
        state.repo, {name: paths for name, paths in paused_edits(state).items() if name == task_id}
    )


def give_up(repo: Repo, task_id: str) -> list[str]:
    """Hand a closed Task's edits to the user's stash. Return what to tell the user."""
    refs = _shelves_of(repo, task_id)
    for ref in refs:
        _hand_to_stash(repo, ref, task_id)
    if not refs:
        return []
    return [
        f"its uncommitted edits are in `git stash list`, as the top {counted(len(refs), 'item')}"
    ]


def _hand_to_stash(repo: Repo, ref: str, task_id: str) -> None:
    repo.git(*_IDENTITY, "stash", "store", "--message", f"Edits of {task_id}", ref)
    repo.git("update-ref", "-d", ref)
