"""Runs workers and checks, each in a process group that cannot outlive its limits or this process."""

import contextlib
import math
import os
import signal
import subprocess
import time
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import IO

from gitflow_state.errors import BadInput
from gitflow_state.git.process import detached_environment
from gitflow_state.git.repo import Repo

MOST_OUTPUT = 8 << 20
DEFAULT_SECONDS = 1800.0

Stream = IO[bytes] | int

# The worker reads its envelope from the file "$0". The pipe that this shell gets as stdin is never written to: it
# closes when this process dies, however it dies, and the watcher then ends the whole group.
_LIFELINE = 'exec 3<&0 <"$0"; ( (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & ); exec "$@" 3<&-'


def time_limit(repo: Repo, key: str, seconds: float | None) -> float:
    """`seconds` if it is given, else the Git setting `key`."""
    given = (repo.config(key.lower()) or DEFAULT_SECONDS) if seconds is None else seconds
    with contextlib.suppress(ValueError):
        if 0 < float(given) < math.inf:
            return float(given)
    if seconds is None:
        raise BadInput("invalid_config", f"{key} is {given}", hint="set it to a number of seconds above 0")
    raise BadInput("usage", f"the time limit is {given}", hint="give a number of seconds above 0")


def start(arguments: list[str], directory: str, given: str, out: Stream, err: Stream) -> "subprocess.Popen[bytes]":
    """Start a command that reads the file `given`, without a terminal or Git's hook variables."""
    return subprocess.Popen(
        ["sh", "-c", _LIFELINE, given, *arguments],
        cwd=directory,
        env=detached_environment(),
        stdin=subprocess.PIPE,
        stdout=out,
        stderr=err,
        start_new_session=True,
    )


def end(process: "subprocess.Popen[bytes]") -> None:
    """End it with all that it has started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    assert process.stdin
    process.stdin.close()
    process.wait()


@dataclass
class Launch:
    """`folder` holds the file `input`, and receives `stdout` and `stderr`."""

    arguments: list[str]
    folder: str
    directory: str
    seconds: float
    status: int = 0
    stopped: str | None = None  # why it was ended early
    began: float = 0
    took: float = 0
    _process: "subprocess.Popen[bytes]" = field(init=False)

    def file(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def start(self) -> None:
        self.began = time.monotonic()
        with open(self.file("stdout"), "wb") as out, open(self.file("stderr"), "wb") as err:
            self._process = start(self.arguments, self.directory, self.file("input"), out, err)

    def is_over(self) -> bool:
        exited = self._process.poll() is not None
        if any(os.path.getsize(self.file(name)) > MOST_OUTPUT for name in ("stdout", "stderr")):
            self.stopped = f"it printed more than {MOST_OUTPUT >> 20} MiB"
        elif not exited and time.monotonic() - self.began > self.seconds:
            self.stopped = f"it timed out at its time limit of {self.seconds:g} s"
        return exited or bool(self.stopped)

    def end(self) -> None:
        end(self._process)
        self.status, self.took = self._process.returncode, time.monotonic() - self.began
        for path in map(self.file, ("stdout", "stderr")):
            os.truncate(path, min(os.path.getsize(path), MOST_OUTPUT))


def together(launches: list[Launch]) -> Generator[Launch, None, None]:
    """Start all, and yield each as it ends. Closing the generator ends the rest."""
    running: list[Launch] = []
    pause = 0.002
    try:
        for launch in launches:
            launch.start()
            running.append(launch)
        while running:
            if over := [launch for launch in running if launch.is_over()]:
                for launch in over:
                    running.remove(launch)
                    launch.end()
                yield from over
            else:
                time.sleep(pause := min(pause * 1.2, 0.05))
    finally:
        for launch in running:
            launch.end()
