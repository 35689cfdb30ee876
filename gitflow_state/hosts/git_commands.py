"""Judges an agent's `git commit` and `git push` before they run.

With no Step running, Git's hook would put a question to whoever seems to be at a terminal, so the
commit is denied here. Gemini CLI empties `core.hooksPath` for every shell command. That is its
protection against a repository's own hooks, so it is left as it is, and this stands in for them.
"""

from __future__ import annotations

import os
from itertools import pairwise

from gitflow_state.errors import Refusal
from gitflow_state.hosts.repositories import governed
from gitflow_state.hosts.shell_commands import COMMITTING, commit_options, git_call, unwrapped
from gitflow_state.hosts.shell_words import commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.reader import State


def git_refusal(directory: str, script: str, *, has_hooks: bool) -> Refusal | None:
    """Say why a commit or a push in this script is denied. `has_hooks`: does Git run its hooks?"""
    stages = False
    for command in commands(script):
        _, words = unwrapped(command.words)
        program, *arguments = words or [""]
        if program == "cd" and arguments:
            directory = os.path.join(directory, os.path.expanduser(arguments[-1]))
        if os.path.basename(program) != "git":
            continue
        own_options, name, rest = git_call(arguments)
        stages = stages or name in ("add", "mv", "rm", "stage")
        if has_hooks and _may_start_a_step(name, rest):
            return None  # only Git's hook can know how things stand after that
        if name not in (*COMMITTING, "push"):
            continue
        folders = [path for option, path in pairwise(own_options) if option == "-C"]
        with governed(os.path.join(directory, *folders)) as state:
            if state is None:
                continue
            if name == "push" and not has_hooks:
                return _push_refusal()
            if name != "push" and (refusal := _without_step(state, name, rest)):
                return refusal
            if (
                name == "commit"
                and not has_hooks
                and (refusal := _commit_refusal(state, rest, stages))
            ):
                return refusal
    return None


def _may_start_a_step(name: str, arguments: list[str]) -> bool:
    if name == "workflow":
        return bool({"start", "--start", "--spike", "advance", "plan"}.intersection(arguments))
    return name in ("switch", "checkout")


def _without_step(state: State, name: str, arguments: list[str]) -> Refusal | None:
    """Refuse a commit while no Step runs, unless what is staged may pass without one."""
    from gitflow_state.git import changes
    from gitflow_state.guard import staged

    repo = state.repo
    entry = state.branch_entry(repo.branch)
    makes_none = ["--abort", "--quit", "--skip", "--no-commit", "--dry-run", "--help", "-h"]
    if (entry and entry.get("permit")) or any(word in makes_none for word in arguments):
        return None
    if staged.needs_no_step(state) or (name != "commit" and "-n" in arguments):
        return None
    if changes.staged(repo) or changes.merge_heads(repo) or "--amend" in arguments:
        try:
            staged.judge_staged(state)
        except Refusal as error:
            return error
        return None
    return staged.path_refusal(state, entry, [])


def _commit_refusal(state: State, arguments: list[str], stages: bool) -> Refusal | None:
    """Judge a commit. If the script stages files itself, all that it might stage must pass."""
    from gitflow_state.git import changes, worktrees
    from gitflow_state.guard import staged

    repo = state.repo
    options, paths = commit_options(arguments)
    in_index = set(changes.staged(repo))
    if stages or paths or "-a" in options or "--all" in options:
        changed, untracked = worktrees.status(repo)
        possible = set(changed + untracked) if stages else set(changed)
        if possible - in_index:
            if staged.is_ungoverned(state, repo.branch):
                return None
            refusal = staged.path_refusal(state, state.branch_entry(repo.branch), sorted(possible))
            if refusal and refusal.code == "path_out_of_scope":
                refusal.hint = (
                    "stage only the Step's paths, then commit in a command of its own, without -a"
                    " or paths"
                )
            return refusal
    try:
        if in_index:
            staged.judge_staged(state)
    except Refusal as error:
        return error
    return None


def _push_refusal() -> Refusal:
    return Refusal(
        "guard_off",
        "Gemini CLI turns Git's hooks off, so this push might not be judged",
        hint=(
            "use `git workflow task publish` when `next` says so, or ask the user to push from a"
            " terminal"
        ),
    )
