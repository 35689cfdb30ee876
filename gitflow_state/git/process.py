"""One Git process.

`os.posix_spawnp` replaces `subprocess`, whose import alone costs half a Python start.
"""

from __future__ import annotations

import os
import select

from gitflow_state.errors import Broken
from gitflow_state.values import Json

_SIGPIPE, _SIGTERM, _SIGTTIN, _SIGTTOU = 13, 15, 21, 22
_CHUNK = 1 << 16

# What `git rev-parse --local-env-vars` lists, and what Git adds for hooks. Leaked into another
# repository's Git, these make it write to this one.
_LOCAL_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NAMESPACE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)

# Killed half-way, these leave a lock file or a half-written work tree. Each gets its own process
# group, so that it finishes when the tool's is killed. At a terminal they stay, for Ctrl-C and for
# prompts.
_SHELTERED = ("branch", "config", "merge", "switch", "update-ref", "worktree")
# Some builds of Python lack `setsid`. With these signals blocked, a prompt fails where it would
# stop Git for ever.
_SHELTER: Json = {"setpgroup": 0, "setsigmask": [_SIGTTIN, _SIGTTOU]}


def detached_environment() -> dict[str, str]:
    """This process's environment without the variables that tie Git to one repository."""
    return {name: value for name, value in os.environ.items() if name not in _LOCAL_VARIABLES}


class Result:
    __slots__ = ("err", "out", "status")

    def __init__(self, status: int, out: bytes, err: bytes) -> None:
        self.status, self.out, self.err = status, out, err

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def text(self) -> str:
        return os.fsdecode(self.out).removesuffix("\n")

    @property
    def complaint(self) -> str:
        """What Git said went wrong, as one line."""
        return " ".join(os.fsdecode(self.err or self.out).split())


class Process:
    """Starts at once, so several can overlap; `finish` collects one."""

    def __init__(self, directory: str, arguments: tuple[str, ...], env: dict[str, str]) -> None:
        self.name = next((word for word in arguments if word[:1] != "-" and "=" not in word), "")
        (child_in, self.stdin) = os.pipe()
        (self.stdout, child_out) = os.pipe()
        (self.stderr, child_err) = os.pipe()
        ends = (child_in, child_out, child_err)
        try:
            self.pid = os.posix_spawnp(
                "git",
                ["git", "-C", directory, "--no-replace-objects", "--no-optional-locks", *arguments],
                env,
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(ends)
                ],
                setsigdef=[_SIGPIPE],
                **(_SHELTER if self.name in _SHELTERED and not os.isatty(0) else {}),
            )
        except FileNotFoundError:
            raise Broken(
                "git_missing", "git is not on PATH", hint="install Git 2.39 or newer"
            ) from None
        finally:
            for end in ends:
                os.close(end)

    def finish(self, data: bytes = b"") -> Result:
        chunks: dict[int, list[bytes]] = {self.stdout: [], self.stderr: []}
        pending = memoryview(data)
        poll = select.poll()
        poll.register(self.stdin, select.POLLOUT)
        poll.register(self.stdout, select.POLLIN)
        poll.register(self.stderr, select.POLLIN)
        os.set_blocking(self.stdin, False)
        still_open = 3
        while still_open:
            for pipe, events in poll.poll():
                if pipe != self.stdin:
                    chunks[pipe].append(more := os.read(pipe, _CHUNK))
                    if more:
                        continue
                elif pending and events == select.POLLOUT:
                    try:
                        pending = pending[os.write(pipe, pending[:_CHUNK]) :]
                        continue
                    except BrokenPipeError:
                        pass
                poll.unregister(pipe)
                os.close(pipe)
                still_open -= 1
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return Result(status, b"".join(chunks[self.stdout]), b"".join(chunks[self.stderr]))

    def stop(self) -> None:
        """End it early. `finish` must still collect it."""
        os.kill(self.pid, _SIGTERM)

    def succeed(self, data: bytes = b"") -> Result:
        result = self.finish(data)
        if not result.ok:
            raise Broken(
                "git_failed",
                f"git {self.name} failed: {result.complaint}",
                hint=(
                    "fix what Git reports, then run the command again; `git workflow doctor` looks"
                    " for causes"
                ),
            )
        return result


def nul_separated(items: list[str]) -> bytes:
    """The input of a Git command that is given `-z`."""
    return b"".join(os.fsencode(item) + b"\0" for item in items)
