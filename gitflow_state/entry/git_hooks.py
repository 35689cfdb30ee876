"""What the scripts in hooks/ call. Any error refuses."""

from __future__ import annotations

import os
import sys

from gitflow_state.errors import Refusal, WorkflowError, from_os_error
from gitflow_state.git.repo import Repo
from gitflow_state.guard.wiring import HOOKS, PROBE
from gitflow_state.state import local
from gitflow_state.state.layout import HELD_REFS
from gitflow_state.state.reader import State
from gitflow_state.state.tracking import is_synced, tracking_ref
from gitflow_state.store.reading import open_state

_NO_STAMP = 10  # tells hooks/pre-commit to go on, and to let the next hook judge again


def main(arguments: list[str]) -> int | None:
    hook, *rest = arguments
    if hook == "probe" and (mark := os.environ.get(PROBE)):
        return _answer_probe(mark, rest)
    if hook not in (*HOOKS, "pre-receive"):
        return None
    try:
        with Repo() as repo:
            if hook == "pre-receive":
                _judge_receive(repo)
            elif hook == "pre-push":
                _judge_push(open_state(repo), remote=rest[0] if rest else "")
            else:
                return _judge_commit(open_state(repo), rest)
    except (WorkflowError, OSError) as error:
        refusal = from_os_error(error) if isinstance(error, OSError) else error
        if hook in ("pre-push", "pre-receive"):
            label = "push refused"
        else:
            label = "commit refused"
        sys.stderr.write(refusal.as_text(label))
        return refusal.exit_status
    return 0


def _judge_commit(state: State, arguments: list[str]) -> int:
    from gitflow_state.guard.staged import judge_staged

    try:
        judge_staged(state)
    except Refusal as refusal:
        from gitflow_state.entry import own_commits

        if not own_commits.ask(state, refusal, arguments):
            raise
        if arguments == ["--stamps"]:
            return _NO_STAMP
    return 0


def _answer_probe(mark: str, hook: list[str]) -> int:
    """Tell `doctor` that the guard was reached, and refuse.

    Before a push it also needs the refs.
    """
    is_blind = hook == ["pre-push"] and not _given()
    with open(mark, "w") as file:
        file.write("off" if is_blind else "on")
    return 1


def _given() -> list[str]:
    """Read the lines that Git hands the hook."""
    return [os.fsdecode(line) for line in sys.stdin.buffer.read().splitlines()]


def _value(object_id: str) -> str | None:
    """Return None for Git's id of a ref that does not exist, which is all zeros."""
    return object_id if object_id.strip("0") else None


def _judge_push(state: State, remote: str) -> None:
    from gitflow_state.guard.push import judge_push

    needed: set[str] = set()
    for source, new, ref, old in (line.rsplit(" ", 3) for line in _given()):
        if source == "HEAD":
            branch = state.repo.branch
        else:
            branch = source.removeprefix("refs/heads/")
        needed |= judge_push(state, ref, (_value(old), _value(new)), branch)
    if local.is_guest(state.repo):
        return
    objects = state.repo.objects
    is_held = any(objects.id(f"{HELD_REFS}/{name}") for name in needed if name.startswith("EXC-"))
    if is_held or (needed and not is_synced(state, objects.id(tracking_ref(remote)))):
        sys.stderr.write(
            "note: the workflow state is not synced; others can verify this after `git workflow"
            " sync`\n"
        )


def _judge_receive(repo: Repo) -> None:
    from gitflow_state.sharing.receive import judge_receive

    rows = (line.split(" ", 2) for line in _given())
    judge_receive(repo, {ref: (_value(old), _value(new)) for old, new, ref in rows})
