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
        from gitflow_state.entry import next_action

        status = next_action.main(arguments[1:])
    elif arguments[:1] == ["hook"] and arguments[1:2] in (["claude"], ["codex"], ["gemini"]):
        from gitflow_state.entry import host_hooks

        status = host_hooks.main(arguments[1:])
    elif arguments[:1] == ["hook"]:
        from gitflow_state.entry import git_hooks

        status = git_hooks.main(arguments[1:])
    if status is None:
        from gitflow_state.cli import app

        status = app.main(arguments)
    return status


def _prefer_own_libraries() -> None:
    """PYTHONPATH and the current folder are the project's, and may hold a `click` of its own. They come last."""
    foreign = {os.path.abspath(path) for path in os.environ.get("PYTHONPATH", ".").split(os.pathsep)} | {os.getcwd()}
    sys.path.sort(key=lambda path: os.path.abspath(path) in foreign)


def main() -> None:
    if sys.platform == "win32":
        sys.stderr.write("error: git workflow does not run on Windows\nhint: use it inside WSL\n")
        sys.exit(4)
    if os.path.isdir(os.curdir) and os.stat(os.curdir).st_nlink:  # a deleted folder has no name
        _prefer_own_libraries()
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
