"""Judges a tool call that an agent is about to make."""

from __future__ import annotations

import os

from gitflow_state.errors import Refusal
from gitflow_state.hosts.refusals import GUARD_FILES, for_the_person, guard_stays_on
from gitflow_state.hosts.repositories import governed, tops
from gitflow_state.values import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitflow_state.state.reader import State

EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit", "write_file", "replace")
SHELLS = ("Bash", "Monitor", "run_shell_command")
_PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def tool_refusal(host: str, cwd: str, tool: str, given: Json) -> Refusal | None:
    if tool in EDITORS:
        name = given.get("file_path") or given["notebook_path"]
        return _edit_refusal(list(_landing_places(cwd, os.path.expanduser(name))))
    if tool == "apply_patch":
        return _edit_refusal(list(_patched(cwd, given["command"])))
    if tool in SHELLS:
        from gitflow_state.hosts import shell_commands

        command = given.get("command", "")
        directory = os.path.join(cwd, given.get("dir_path") or given.get("workdir") or "")
        if command.lstrip().startswith("apply_patch"):
            return _edit_refusal(list(_patched(directory, command)))
        refusal = shell_commands.script_refusal(directory, command)
        if refusal is None and host == "gemini":
            from gitflow_state.hosts import unhooked_git

            return unhooked_git.git_refusal(directory, command)
        return refusal
    return _message_refusal(cwd, given)


def _message_refusal(cwd: str, given: Json) -> Refusal | None:
    """A scheduled prompt, or a message to another agent, comes back through the prompt hook like the user's own."""
    from gitflow_state.hosts.messages import answer_in

    if not any(answer_in(given[key]) for key in ("prompt", "message") if isinstance(given.get(key), str)):
        return None
    with governed(cwd) as state:
        return for_the_person() if state else None


def _landing_places(cwd: str, name: str, *, follow: bool = True) -> Iterator[str]:
    """Some hosts take `..` out before they open a path, and after a symlink the system reads it otherwise."""
    path = os.path.join(cwd, name)
    for form in (path, os.path.normpath(path)):
        directory, last = os.path.split(form)
        yield os.path.realpath(form) if follow else os.path.join(os.path.realpath(directory), last)


def _patched(cwd: str, patch: str) -> Iterator[str]:
    """Codex trims a header before it reads it, except inside an update, where an indented line is context."""
    updating = False
    for row in patch.split("\n"):
        line = row.rstrip() if updating else row.strip()
        if line.startswith(_PATCH_HEADERS):
            header, _, name = line.partition(": ")
            updating = header in ("*** Update File", "*** Move to")
            yield from _landing_places(cwd, name.strip(), follow=header != "*** Delete File")


def _edit_refusal(paths: list[str]) -> Refusal | None:
    """Each path is judged by the worktree that holds it, which need not be the one that the chat runs in."""
    by_worktree: dict[str, list[str]] = {}
    for path in dict.fromkeys(paths):
        if around := tops(os.path.dirname(path)):
            by_worktree.setdefault(around[0], []).append(path)
    for top, held in by_worktree.items():
        with governed(top) as state:
            if state and (refusal := _judge(state, held)):
                return refusal
    return None


def _judge(state: State, paths: list[str]) -> Refusal | None:
    from gitflow_state.guard import scope, staged

    repo = state.repo
    names = [os.path.relpath(path, repo.work_tree) for path in paths]
    for name in names:
        if name == ".git" or f"{name}/".startswith(tuple(f".git/{part}/" for part in GUARD_FILES)):
            return guard_stays_on(f"this writes {name}")
    names = [name for name in names if not name.startswith(".git/")]
    entry = state.branch_entry(repo.branch) if names else None
    if entry is None or (refusal := staged.path_refusal(state, entry, names)) is None:
        return None
    # `./` keeps a leading colon from being read as pathspec magic.
    asked = b"".join(b"./" + os.fsencode(name) + b"\0" for name in names)
    if ignored := set(repo.run("check-ignore", "-z", "--stdin", data=asked).text.split("\0")[:-1]):
        names = [name for name in names if f"./{name}" not in ignored]
        refusal = staged.path_refusal(state, entry, names) if names else None
    if refusal and refusal.code == "path_out_of_scope":
        refusal.hint = "keep to those paths, or amend the Plan with `git workflow task plan` for the user to authorize"
    elif refusal:
        refusal.lines = scope.fault_lines(dict.fromkeys(names, "not written"))
    return refusal
