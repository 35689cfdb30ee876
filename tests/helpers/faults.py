"""Stops the real tool at each of its writes, from outside the product's code.

Python's audit events show the tool's own writes and each Git that it starts. Inside Git, strace
does the same.
"""

import errno
import os
import re
import shlex
import shutil
import signal
import sys
import time
from collections import Counter
from dataclasses import dataclass

from harness import Done, _become_the_tool

_FILE_EVENTS = ("os.rename", "os.remove", "os.symlink", "os.mkdir", "os.rmdir", "subprocess.Popen")
_STORE = (
    "update-ref",
    "unpack-objects",
    "index-pack",
    "commit-tree",
    "mktree",
    "config",
    "branch",
    "fetch",
    "push",
)
WORK_TREE = ("switch", "merge", "worktree")
_SYSCALLS = "write,fsync,?rename,?renameat,?renameat2,?link,?linkat,?unlink,?unlinkat"


@dataclass(frozen=True)
class Point:
    """The moment before the tool's write number `index`;
    or, inside that Git, its `nth` use of `syscall`.
    """

    index: int
    what: str
    syscall: str = ""
    nth: int = 0


def _writing(event, args, root):
    """A name for the event if it writes to the repository, or starts a Git that does."""
    if event == "os.posix_spawn":
        words = [word for word in args[1][3:] if not word.startswith("-") and "=" not in word]
        reads = {"--list", "list", "--get", "--get-all", "--type=bool"} & {*args[1]}
        return words[0] if words and words[0] in _STORE + WORK_TREE and not reads else None
    if event in _FILE_EVENTS or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
        inside = event == "subprocess.Popen" or any(str(arg).startswith(root) for arg in args[:2])
        return event if inside and not (event == "os.mkdir" and os.path.isdir(args[0])) else None
    return None


class Saboteur:
    """Runs one command again and again, each time from the same files under `root`."""

    def __init__(self, root, checkout, args, folder):
        self.root, self.checkout, self.args, self.folder = root, checkout, args, folder
        folder.mkdir()
        shutil.copytree(root, folder / "pristine", symlinks=True)

    def rewind(self):
        shutil.rmtree(self.root)
        shutil.copytree(self.folder / "pristine", self.root, symlinks=True)
        self.checkout.try_git("update-index", "-q", "--refresh")

    def _trace_next_git(self, options, then=""):
        shim = self.folder / "git"
        shim.write_text(
            f"#!/bin/sh\nstrace -e trace={shlex.quote(_SYSCALLS)} {options} {shutil.which('git')}"
            f' "$@"\n{then}'
        )
        shim.chmod(0o755)
        os.environ["PATH"] = f"{self.folder}:{os.environ['PATH']}"

    def _run(self, at_write):
        """Returns once the tool and every process that it left behind have ended."""
        ended, alive = os.pipe()
        with open(os.devnull) as nothing, open(self.folder / "output", "w+") as output:
            if (pid := os.fork()) == 0:
                os.setsid()
                os.set_inheritable(alive, True)
                path, seen = os.environ["PATH"], []

                def watch(event, args):
                    if event == "os.posix_spawn":
                        os.environ["PATH"] = path
                    if what := _writing(event, args, str(self.root)):
                        seen.append(what)
                        at_write(len(seen), what)

                sys.addaudithook(watch)
                _become_the_tool(
                    self.checkout.path,
                    [*self.args, "--json"],
                    [nothing.fileno(), *[output.fileno()] * 2],
                    {},
                )
            os.close(alive)
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            os.read(ended, 1)
            os.close(ended)
            output.seek(0)
            done = Done(status, output.read())
        assert "Traceback" not in done.out, done.out
        return done

    def survey(self):
        """Run the command undisturbed. Returns how it ended, and every point at which it wrote."""
        traces = self.folder / "traces"
        traces.mkdir()

        def note(index, what):
            (trace := traces / f"{index} {what}").touch()
            if what in _STORE + WORK_TREE and shutil.which("strace"):
                self._trace_next_git(f"-o {shlex.quote(str(trace))}")

        done, points = self._run(note), []
        for trace in traces.iterdir():
            index, what = trace.name.split()
            points.append(Point(int(index), what))
            calls = Counter()
            for name, target, rest in re.findall(r"(?m)^(\w+)\(([^,)]*)(.*)", trace.read_text()):
                calls[name] += 1
                # printing is no write to the disk
                if target not in ("1", "2") and "ENOENT" not in rest:
                    points.append(Point(int(index), what, name, calls[name]))
        return done, sorted(points, key=lambda point: (point.index, point.syscall, point.nth))

    def kill(self, point):
        """SIGKILL the tool's process group, and at a point inside Git, that Git too."""

        def strike(index, _):
            if index == point.index and point.syscall:
                then = f"s=$?; [ $s != 137 ] || kill -KILL -{os.getpid()}; exit $s"
                self._trace_next_git(
                    f"-o /dev/null -e inject={point.syscall}:signal=KILL:when={point.nth}", then
                )
            elif index == point.index:
                os.killpg(0, signal.SIGKILL)

        return self._run(strike)

    def fill_disk(self, point):
        """From this point on, the tool's own writes fail; or this one call of Git's does."""

        def strike(index, what):
            if index == point.index and point.syscall:
                self._trace_next_git(
                    f"-o /dev/null -e inject={point.syscall}:error=ENOSPC:when={point.nth}"
                )
            elif index >= point.index and not point.syscall:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        return self._run(strike)

    def let_a_minute_pass(self):
        """The tool watches a fresh lock file for some seconds before it calls it stale."""
        for lock in (*self.root.rglob("*.lock"), *self.root.rglob("locked")):
            os.utime(lock, (time.time() - 60,) * 2)
