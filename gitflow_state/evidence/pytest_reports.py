"""Gets a JUnit report from each pytest that a check starts, with no set-up.

They all write to one name, so that name is a named pipe: a file would keep only the last report.
"""

import os
import re
import shlex
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitflow_state.evidence.junit import MOST_BYTES

# pytest fills in this variable, which is set only within a test. So a pytest that a test starts
# reports to another name.
_PIPE = "pytest/${PYTEST_CURRENT_TEST}"
_LAST_WORDS = 5  # seconds to wait for a process that outlives the check with the pipe open


@contextmanager
def collected(folder: str, *, goes_on: bool) -> Iterator[dict[str, str]]:
    """Yield the variables for a check. Afterwards the reports lie in `folder`.

    With `goes_on`, a test file that pytest cannot load does not keep it from running the others.
    """
    pipe = Path(folder, _PIPE)
    pipe.parent.mkdir()
    os.mkfifo(pipe)
    received = bytearray()
    reader = threading.Thread(target=_drain, args=(pipe, received), daemon=True)
    reader.start()
    options = [f"--junitxml={pipe}"]
    if goes_on:
        options.append("--continue-on-collection-errors")
    with open(pipe, "wb"):  # so that the reader does not stop after the first report
        yield {"PYTEST_ADDOPTS": shlex.join(options)}
    reader.join(_LAST_WORDS)
    for number, report in enumerate(re.split(rb"(?=<\?xml )", bytes(received))):
        if report:
            Path(folder, f"pytest-{number:06}.xml").write_bytes(report)


def _drain(pipe: Path, received: bytearray) -> None:
    with open(pipe, "rb") as stream:
        while chunk := stream.read(1 << 16):
            if len(received) <= MOST_BYTES:
                received += chunk
