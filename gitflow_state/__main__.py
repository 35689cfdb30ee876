"""Sends `next` and the hooks down the lean path, and everything else to the full command line."""

import gc
import os
import sys


def run(arguments: list[str]) -> int:
    status = None
    if arguments[:1] == ["next"]:
        from gitflow_state.lean import next_action

        status = next_action.main(arguments[1:])
    elif arguments[:1] == ["hook"] and arguments[1:2] in (["claude"], ["codex"], ["gemini"]):
        from gitflow_state.lean import host_hooks

        status = host_hooks.main(arguments[1:])
    elif arguments[:1] == ["hook"]:
        from gitflow_state.lean import git_hooks

        status = git_hooks.main(arguments[1:])
    if status is None:
        from gitflow_state.cli import app

        status = app.main(arguments)
    return status


def main() -> None:
    gc.disable()  # most commands are over before a collection would pay; those that run long turn it on again
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    main()
