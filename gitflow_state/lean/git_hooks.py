"""What the scripts in hooks/ call. Any error refuses."""

from __future__ import annotations

import os
import sys

from gitflow_state.errors import WorkflowError, from_os_error
from gitflow_state.git.repo import Repo
from gitflow_state.guard.state import State
from gitflow_state.guard.wiring import HOOKS


def main(arguments: list[str]) -> int | None:
    if not arguments or arguments[0] not in HOOKS:
        return None
    pushing = arguments[0] == "pre-push"
    try:
        with Repo() as repo:
            state = State(repo)
            if pushing:
                _judge_push(state)
            else:
                from gitflow_state.guard.commit import judge_staged

                judge_staged(state)
    except (WorkflowError, OSError) as error:
        refusal = from_os_error(error) if isinstance(error, OSError) else error
        sys.stderr.write(refusal.as_text("push refused" if pushing else "commit refused"))
        return refusal.exit_status
    return 0


def _judge_push(state: State) -> None:
    from gitflow_state.guard.push import judge_push

    for line in sys.stdin.buffer.read().splitlines():
        source, new, ref, old = os.fsdecode(line).rsplit(" ", 3)
        branch = state.repo.branch if source == "HEAD" else source.removeprefix("refs/heads/")
        judge_push(state, ref, old if old.strip("0") else None, new if new.strip("0") else None, branch)
