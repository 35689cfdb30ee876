"""What the scripts in hooks/ call. Any error refuses."""

from __future__ import annotations

import os
import sys

from gitflow_state.errors import WorkflowError, from_os_error
from gitflow_state.git.repo import Repo
from gitflow_state.guard.wiring import HOOKS, PROBE
from gitflow_state.state.layout import HELD_REFS
from gitflow_state.state.reader import State
from gitflow_state.store.reading import open_state


def main(arguments: list[str]) -> int | None:
    if arguments[:1] == ["probe"] and (mark := os.environ.get(PROBE)):
        with open(mark, "w") as file:
            file.write("off" if arguments[1:] == ["pre-push"] and not _given() else "on")
        return 1
    if not arguments or arguments[0] not in (*HOOKS, "pre-receive"):
        return None
    pushing = arguments[0] in ("pre-push", "pre-receive")
    try:
        with Repo() as repo:
            if arguments[0] == "pre-receive":
                _judge_receive(repo)
            elif pushing:
                _judge_push(open_state(repo), "".join(arguments[1:2]))
            else:
                from gitflow_state.guard.staged import judge_staged

                judge_staged(open_state(repo))
    except (WorkflowError, OSError) as error:
        refusal = from_os_error(error) if isinstance(error, OSError) else error
        sys.stderr.write(refusal.as_text("push refused" if pushing else "commit refused"))
        return refusal.exit_status
    return 0


def _given() -> list[str]:
    return [os.fsdecode(line) for line in sys.stdin.buffer.read().splitlines()]


def _value(object_id: str) -> str | None:
    return object_id if object_id.strip("0") else None


def _judge_push(state: State, remote: str) -> None:
    from gitflow_state.guard.push import judge_push
    from gitflow_state.state.tracking import is_synced, tracking_ref

    needed: set[str] = set()
    for source, new, ref, old in (line.rsplit(" ", 3) for line in _given()):
        branch = state.repo.branch if source == "HEAD" else source.removeprefix("refs/heads/")
        needed |= judge_push(state, ref, (_value(old), _value(new)), branch)
    objects = state.repo.objects
    is_held = any(objects.id(f"{HELD_REFS}/{name}") for name in needed if name.startswith("EXC-"))
    if is_held or (needed and not is_synced(state, objects.id(tracking_ref(remote)))):
        sys.stderr.write("note: the workflow state is not synced; others can verify this after `git workflow sync`\n")


def _judge_receive(repo: Repo) -> None:
    from gitflow_state.sharing.receive import judge_receive

    rows = (line.split(" ", 2) for line in _given())
    judge_receive(repo, {ref: (_value(old), _value(new)) for old, new, ref in rows})
