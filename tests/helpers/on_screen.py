"""Runs a program that needs a terminal, until FILE is written: `on_screen.py FILE COMMAND...`."""

import os
import pty
import select
import signal
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    awaited = Path(sys.argv[1])
    pid, terminal = pty.fork()
    if pid == 0:
        os.execvpe(sys.argv[2], sys.argv[2:], {**os.environ, "TERM": "xterm"})
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline and not (awaited.exists() and awaited.stat().st_size):
        if select.select([terminal], [], [], 0.2)[0]:
            os.read(terminal, 1 << 16)
    os.killpg(pid, signal.SIGKILL)
