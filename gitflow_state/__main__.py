"""Sends `next` and the hooks to the fast doors in `entry`; all else to the full command line."""

import gc
import io
import os
import sys


def run(arguments: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a title may hold what the locale cannot
    status = _run_fast(arguments)
    if status is None:
        from gitflow_state.cli import app

        status = app.main(arguments)
    return status


def _run_fast(arguments: list[str]) -> int | None:
    """Return the exit status, or None if no fast door takes these arguments.

    Each imports only its own.
    """
    match arguments:
        case ["next", *options]:
            from gitflow_state.entry import next_action

            return next_action.main(options)
        case ["hook", name, *_] if name.startswith("pre") or name == "probe":
            from gitflow_state.entry import git_hooks

            return git_hooks.main(arguments[1:])
        case ["hook", *host_and_event]:
            from gitflow_state.entry import host_hooks

            return host_hooks.main(host_and_event)
    return None


def _prefer_own_libraries() -> None:
    """Put PYTHONPATH and the current folder last: the project may have a `click` of its own."""
    foreign = {
        os.path.abspath(path) for path in os.environ.get("PYTHONPATH", ".").split(os.pathsep)
    } | {os.getcwd()}
    sys.path.sort(key=lambda path: os.path.abspath(path) in foreign)


def main() -> None:
    if sys.platform == "win32":
        sys.stderr.write("error: git workflow does not run on Windows\nhint: use it inside WSL\n")
        sys.exit(4)
    if os.path.isdir(os.curdir) and os.stat(os.curdir).st_nlink:  # a deleted folder has no name
        _prefer_own_libraries()
    # most commands are over before a collection would pay; those that run long turn it on again
    gc.disable()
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
