"""Judges a tool call that an agent is about to make."""

from __future__ import annotations

import os

from gitflow_state.errors import Refusal
from gitflow_state.git.process import nul_separated
from gitflow_state.git.repo import Repo
from gitflow_state.hosts.host import Host
from gitflow_state.hosts.known import HOSTS
from gitflow_state.hosts.refusals import GUARD_FILES, for_the_person, guard_stays_on
from gitflow_state.hosts.repositories import governed, tops
from gitflow_state.values import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitflow_state.state.reader import State

_PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
# A tool is judged by its name, whichever host's hook reports it.
_EDIT_TOOLS = {tool for host in HOSTS.values() for tool in host.edit_tools}
_SHELL_TOOLS = {tool for host in HOSTS.values() for tool in host.shell_tools}

_OWN_SETTINGS = {path for host in HOSTS.values() for path in host.private_settings}


def tool_refusal(host: Host, cwd: str, tool: str, given: Json | str) -> Refusal | None:
    """Say why an agent may not call a tool with the input `given`."""
    if isinstance(given, str):  # Copilot's `apply_patch`, which it reports as `Edit`
        return _edit_refusal(list(_patched(cwd, given)))
    if tool in _EDIT_TOOLS:
        name = given.get("file_path") or given.get("path") or given["notebook_path"]
        return _edit_refusal(list(_landing_places(cwd, os.path.expanduser(name))))
    if tool == "apply_patch":
        return _edit_refusal(list(_patched(cwd, given["command"])))
    if tool in _SHELL_TOOLS:
        directory = os.path.join(cwd, given.get("dir_path") or given.get("workdir") or "")
        return _shell_refusal(host, directory, given.get("command", ""))
    return _message_refusal(cwd, given)


def _shell_refusal(host: Host, directory: str, script: str) -> Refusal | None:
    if script.lstrip().startswith("apply_patch"):
        return _edit_refusal(list(_patched(directory, script)))
    from gitflow_state.hosts.shell_commands import COMMITTING, script_refusal

    refusal = script_refusal(directory, script) or _inbox_refusal(directory, script)
    if refusal is None and any(word in script for word in (*COMMITTING, "push")):
        from gitflow_state.hosts.git_commands import git_refusal

        return git_refusal(directory, script, has_hooks=host.runs_git_hooks)
    return refusal


def _inbox_refusal(directory: str, script: str) -> Refusal | None:
    from gitflow_state.hosts import inbox_marks

    if not inbox_marks.may_reach(script):
        return None
    with governed(directory) as state:
        if state is None or not inbox_marks.reaches(state.repo, script):
            return None
    return Refusal(
        "for_the_person",
        "the user's inbox is running, and this could reach its address, terminal or browser",
        hint="go on without it, or ask the user to stop `git workflow ui` first",
    )


def _message_refusal(cwd: str, given: Json) -> Refusal | None:
    """Refuse a scheduled prompt, or a message to another agent, that answers a gate.

    It would come back through the prompt hook like the user's own.
    """
    from gitflow_state.hosts.messages import replies_in

    texts = [given[key] for key in ("prompt", "message") if isinstance(given.get(key), str)]
    if not any(map(replies_in, texts)):
        return None
    with governed(cwd) as state:
        return for_the_person() if state else None


def _landing_places(cwd: str, name: str, *, follow: bool = True) -> Iterator[str]:
    """Yield where a write to `name` may land.

    Some hosts take `..` out before they open a path, and after a symlink the system reads it
    otherwise.
    """
    path = os.path.join(cwd, name)
    for form in (path, os.path.normpath(path)):
        directory, last = os.path.split(form)
        yield os.path.realpath(form) if follow else os.path.join(os.path.realpath(directory), last)


def _patched(cwd: str, patch: str) -> Iterator[str]:
    """Yield where a patch may write.

    Codex trims a header before it reads it, except inside an update, where an indented line is
    context.
    """
    updating = False
    for row in patch.split("\n"):
        line = row.rstrip() if updating else row.strip()
        if line.startswith(_PATCH_HEADERS):
            header, _, name = line.partition(": ")
            updating = header in ("*** Update File", "*** Move to")
            yield from _landing_places(cwd, name.strip(), follow=header != "*** Delete File")


def _edit_refusal(paths: list[str]) -> Refusal | None:
    """Judge each path by the worktree that holds it, which need not be the chat's."""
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
    from gitflow_state.guard.scope import fault_lines
    from gitflow_state.guard.staged import path_refusal

    repo = state.repo
    names = [os.path.relpath(path, repo.work_tree) for path in paths]
    guarded = tuple(f".git/{part}/" for part in GUARD_FILES)
    for name in names:
        folded = name.casefold()  # as some volumes compare names
        if folded == ".git" or f"{folded}/".startswith(guarded) or folded in _OWN_SETTINGS:
            return guard_stays_on(f"this writes {name}")
    names = [name for name in names if not name.casefold().startswith(".git/")]
    entry = state.branch_entry(repo.branch) if names else None
    if entry is None or path_refusal(state, entry, names) is None:
        return None
    names = _not_ignored(repo, names)
    refusal = path_refusal(state, entry, names) if names else None
    if refusal and refusal.code == "path_out_of_scope":
        refusal.hint = "ask for it first: `git workflow task plan --path PATH --reason TEXT`"
    elif refusal:
        refusal.lines = fault_lines(dict.fromkeys(names, "not written"))
    return refusal


def _not_ignored(repo: Repo, names: list[str]) -> list[str]:
    asked = [f"./{name}" for name in names]  # so that a leading colon is not read as pathspec magic
    ignored = set(
        repo.run("check-ignore", "-z", "--stdin", data=nul_separated(asked)).text.split("\0")
    )
    return [name for name in names if f"./{name}" not in ignored]
