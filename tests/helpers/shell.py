"""A person at an 80-column terminal,
typing whole shell commands and answering the questions that they ask.
"""

import os
import pty
import re
import select
import subprocess
import termios

from harness import Done

# What a spinner draws and then erases.
_TRANSIENT = re.compile(r"\x1b\[\?25l.*?\x1b\[\?25h(\r|\x1b\[\d*[AK])*", re.DOTALL)
QUESTION = "[y/N] "


def type_in(folder, command, replies=(), env=None):
    """What stays on the screen. A question beyond `replies` gets an empty line."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 80))
    env = {**os.environ, "GIT_PAGER": "cat", **(env or {})}
    process = subprocess.Popen(
        ["bash", "-c", command], cwd=folder, env=env, stdin=theirs, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    screen, pending = b"", list(replies)
    try:
        while select.select([ours], [], [], 120)[0] and (chunk := os.read(ours, 1 << 16)):
            screen += chunk
            if screen.endswith(QUESTION.encode()):
                os.write(ours, f"{pending.pop(0) if pending else ''}\n".encode())
    except OSError:  # Linux reports the closed terminal so
        pass
    os.close(ours)
    assert not pending, f"`{command}` asked fewer questions than expected:\n{screen.decode()}"
    return Done(process.wait(10), _TRANSIENT.sub("", screen.decode()).replace("\r\n", "\n"))
