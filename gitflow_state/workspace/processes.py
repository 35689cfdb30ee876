"""The one runner of checks, workers and probes.

Each runs in a process group of its own, which cannot outlive its limits or this process.
"""

import math
import os
import select
import signal
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from contextlib import suppress
from contextvars import ContextVar
from typing import IO, TypeVar

from gitflow_state.errors import BadInput
from gitflow_state.git.process import detached_environment
from gitflow_state.git.repo import Repo

MOST_OUTPUT = 8 << 20
DEFAULT_SECONDS = 1800.0
_CHUNK = 1 << 20
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.0005, 0.05
# The command reads its input from the file "$0". The pipe that this shell gets as stdin is never
# written to: it closes when this process dies, however it dies, and the watcher then ends the whole
# group.
_LIFELINE = 'exec 3<&0 <"$0"; ( (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & ); exec "$@" 3<&-'
_cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)


def stop_on(cancelled: threading.Event) -> None:
    """Let a door that has no Ctrl-C end the commands of the call that it is about to make."""
    _cancelled.set(cancelled)


def time_limit(repo: Repo, key: str, seconds: float | None) -> float:
    """Return `seconds` if it is given, else the Git setting `key`."""
    if seconds is not None:
        if not 0 < seconds < math.inf:
            raise BadInput(
                "usage", f"the time limit is {seconds}", hint="give a number of seconds above 0"
            )
        return seconds
    setting = repo.config(key.lower()) or DEFAULT_SECONDS
    with suppress(ValueError):
        if 0 < float(setting) < math.inf:
            return float(setting)
    raise BadInput(
        "invalid_config", f"{key} is {setting}", hint="set it to a number of seconds above 0"
    )


class Launch(ABC):
    """One command.

    It runs without a terminal, and without the variables that Git gives its hooks.
    """

    def __init__(self, arguments: list[str], directory: str, seconds: float) -> None:
        self.arguments = arguments
        self.directory = directory
        self.seconds = seconds
        self.env = detached_environment()
        self.status = 0
        self.stopped: str | None = None  # why it was ended early
        self.took = 0.0
        self.pipe: IO[bytes] | None = None  # its output, while that must be read

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def attend(self) -> None:
        """Take, or look at, what it has printed so far."""

    def _spawn(self, input_file: str, stdout: IO[bytes] | int, stderr: IO[bytes] | int) -> None:
        self._began = time.monotonic()
        self._process = subprocess.Popen(
            ["sh", "-c", _LIFELINE, input_file, *self.arguments],
            cwd=self.directory,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        self.pipe = self._process.stdout

    def is_over(self) -> bool:
        """Has it exited, or passed a limit? A process that it left behind does not delay that."""
        has_exited = self._process.poll() is not None
        self.attend()
        if not has_exited and not self.stopped and time.monotonic() - self._began > self.seconds:
            self.stopped = f"it timed out at its time limit of {self.seconds:g} s"
        return has_exited or self.stopped is not None

    def end(self) -> None:
        """End it, with all that it has started."""
        with self._process, suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self.status = self._process.returncode
        self.took = time.monotonic() - self._began


class PipedLaunch(Launch):
    """A command without input, whose output and errors go to `reader` as they come."""

    def __init__(
        self,
        arguments: list[str],
        directory: str,
        seconds: float,
        reader: Callable[[bytes], object],
    ) -> None:
        super().__init__(arguments, directory, seconds)
        self._reader = reader

    def start(self) -> None:
        self._spawn(os.devnull, subprocess.PIPE, subprocess.STDOUT)

    def attend(self) -> None:
        if self.pipe and select.select([self.pipe], [], [], 0)[0]:
            if chunk := os.read(self.pipe.fileno(), _CHUNK):
                self._reader(chunk)
            else:
                self.pipe = None


class FolderLaunch(Launch):
    """A command that reads the file `input` in `folder`, and writes `stdout` and `stderr` there."""

    def __init__(self, arguments: list[str], directory: str, seconds: float, folder: str) -> None:
        super().__init__(arguments, directory, seconds)
        self.folder = folder

    def file(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def start(self) -> None:
        with open(self.file("stdout"), "wb") as stdout, open(self.file("stderr"), "wb") as stderr:
            self._spawn(self.file("input"), stdout, stderr)

    def attend(self) -> None:
        if any(os.path.getsize(self.file(name)) > MOST_OUTPUT for name in ("stdout", "stderr")):
            self.stopped = f"it printed more than {MOST_OUTPUT >> 20} MiB"

    def end(self) -> None:
        super().end()
        for path in map(self.file, ("stdout", "stderr")):
            os.truncate(path, min(os.path.getsize(path), MOST_OUTPUT))


L = TypeVar("L", bound=Launch)


def together(launches: list[L]) -> Generator[L, None, None]:
    """Start all, and yield each as it ends. Closing the generator ends the rest."""
    running: list[L] = []
    pause = _SHORTEST_PAUSE
    try:
        for launch in launches:
            launch.start()
            running.append(launch)
        while running:
            if (cancelled := _cancelled.get()) and cancelled.is_set():
                raise KeyboardInterrupt
            over = [launch for launch in running if launch.is_over()]
            for launch in over:
                running.remove(launch)
                launch.end()
            pipes = [launch.pipe for launch in running if launch.pipe]
            if over:
                yield from over
            elif select.select(pipes, [], [], pause)[0]:
                pause = _SHORTEST_PAUSE
            else:
                pause = min(pause * 1.2, _LONGEST_PAUSE)
    finally:
        for launch in running:
            launch.end()


def run(*launches: Launch) -> None:
    """Run these at once, until all have ended."""
    list(together(list(launches)))
