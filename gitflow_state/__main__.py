"""Sends `next` and the hooks down the lean path, and everything else to the full command line."""

import gc
import io
import os
import sys


def run(arguments: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a title may hold what the locale cannot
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
        sys.stdout.flush()
        status = 130
    except BrokenPipeError:
        status = 141
    sys.stderr.flush()
    os._exit(status)  # taking the interpreter down in order would add a tenth to every command


if __name__ == "__main__":
    main()
