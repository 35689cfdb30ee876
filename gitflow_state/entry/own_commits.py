"""Asks a person at a terminal about their own commit, and records their yes as an exception."""

from __future__ import annotations

import os
import time

from gitflow_state.errors import Refusal
from gitflow_state.git import changes
from gitflow_state.git.changes import MERGED, Changes
from gitflow_state.git.repo import Repo
from gitflow_state.guard import wiring
from gitflow_state.hosts import terminals
from gitflow_state.state import detours, local
from gitflow_state.state.reader import State
from gitflow_state.store.reading import load_libraries
from gitflow_state.values import first_line, inert, listed

_WITHOUT_STEP = ("no_running_step", "authorization_superseded")
_LAST_HOOK = "prepare-commit-msg"  # it sees the final tree, and the message
_SAME_MOMENT = 3  # seconds, within which two commits can have one date by chance


def ask(state: State, refusal: Refusal, arguments: list[str]) -> bool:
    """Return whether a person lets the refused commit pass, or will be asked by a later hook."""
    repo, settings = state.repo, state.settings
    may_ask = settings["ownCommits"] == "ask" and settings["approval"] != "signed"
    if refusal.code not in _WITHOUT_STEP or not may_ask or detours.is_open(repo):
        return False
    if (terminal := terminals.of_person()) is None:
        return False
    if arguments == ["--stamps"] and _LAST_HOOK not in wiring.unwired(repo):
        return True
    staged = changes.staged(repo)
    whole = _as_amended(repo, staged) if _amends(repo, arguments) else staged
    if not whole:
        return False
    question = f"No Task covers this commit to {repo.branch or 'HEAD'}: {listed(whole, 8)}"
    os.write(terminal, os.fsencode(f"{inert(question)}\nAllow it as your own? [y/N] "))
    if os.read(terminal, 4096).strip().lower() not in (b"y", b"yes"):
        return False
    _record(_subject(arguments), [whole, {k: v for k, v in staged.items() if whole.get(k) != v}])
    return True


def _record(reason: str | None, changed: list[Changes]) -> None:
    load_libraries()
    from gitflow_state.actions import exceptions, gates
    from gitflow_state.actions.context import Context

    with Context(via="terminal") as ctx:
        gates.approve_witnessed(ctx, exceptions.open_gate(ctx, reason, changed), "terminal")


def _subject(arguments: list[str]) -> str | None:
    """Return the first line of the message, if that has been written already."""
    if len(arguments) < 2 or arguments[1] == "template":
        return None
    subject = first_line(local.read(arguments[0])).encode(errors="replace").decode()
    return subject.strip() if subject.strip() and not subject.startswith("#") else None


def _amends(repo: Repo, arguments: list[str]) -> bool:
    """Is this `git commit --amend`? With `-m`, Git says so only by keeping the author's date."""
    if not repo.head() or changes.merge_heads(repo):
        return False
    for process in terminals.commands_above():
        if "--amend" in local.read(f"{process}/cmdline").split("\0"):
            return True
    seconds = repo.git("rev-list", "-1", "--no-commit-header", "--format=%at", "HEAD")
    keeps_date = repo.env.get("GIT_AUTHOR_DATE", "").startswith(f"@{seconds} ")
    is_old = time.time() - int(seconds) > _SAME_MOMENT
    return arguments[1:] == ["commit", "HEAD"] or (keeps_date and is_old)


def _as_amended(repo: Repo, staged: Changes) -> Changes:
    """Return all that HEAD will change once it holds what is staged."""
    [last] = changes.commits(repo, ["HEAD"], changes.parents(repo, "HEAD"))
    whole = dict(last.changes)
    for path, (old, new) in staged.items():
        if len(last.parents) > 1:
            old = MERGED
        whole[path] = (whole.get(path, (old, None))[0], new)
    return {path: (old, new) for path, (old, new) in whole.items() if old != new}
