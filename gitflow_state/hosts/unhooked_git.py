"""Stands in for Git's hooks in Gemini CLI, which empties `core.hooksPath` for every shell command.

That is the host's protection against a repository's own hooks, so it is left as it is.
"""

from __future__ import annotations

import os
from itertools import pairwise

from gitflow_state.errors import Refusal
from gitflow_state.hosts.repositories import governed
from gitflow_state.hosts.shell_commands import commit_options, git_call, unwrapped
from gitflow_state.hosts.shell_words import commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.reader import State


def git_refusal(directory: str, script: str) -> Refusal | None:
    """Say why the hooks would have refused a commit or a push in this script."""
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
        if name not in ("commit", "push"):
            continue
        folders = [path for option, path in pairwise(own_options) if option == "-C"]
        with governed(os.path.join(directory, *folders)) as state:
            if state and name == "push":
                return _push_refusal()
            if state and (refusal := _commit_refusal(state, rest, stages)):
                return refusal
    return None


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
        "Gemini CLI runs no Git hooks, so nothing would judge this push",
        hint=(
            "use `git workflow task publish` when `next` says so, or ask the user to push from a"
            " terminal"
        ),
    )
