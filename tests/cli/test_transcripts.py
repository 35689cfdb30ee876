"""Whole sessions, word for word.

In a transcript `$ ` starts a command, and the lines below it are its output and, in brackets, an
exit status other than 0. `$CODE` is the last code that was shown. After a change of wording, run
these tests with UPDATE_TRANSCRIPTS=1 and read the diff.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

TRANSCRIPTS = sorted(Path(__file__).with_name("transcripts").glob("*.txt"))
CODE = r"\b(MAP|RUN|ACC|EXC|POL|MSR|MSA)-[0-9A-Z]{8}\b"
VARYING = {
    CODE: r"\1-CODE",
    r"\b(TASK|REV|MS|EXC)-[0-9A-Z]{26}\b": r"\1-ID",
    r"--id [0-9A-Z]{8}\b": "--id ID",
    r"\btask/[\w-]+": "task/BRANCH",
    r"/logs/\S+": "/logs/NAME",
    r"\b\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?Z?)?": "DATE",
    r"\b[0-9a-f]{7,64}\b": "HASH",
    r"\b\d+(\.\d+)? m?s\b": "TIME",
    r"(?m) +$": "",
}


def replay(commands, folder):
    code, shown = "", ""
    for command in commands:
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=folder,
            env={**os.environ, "CODE": code, "COLUMNS": "100"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        output = done.stdout.replace(str(folder), "FOLDER")
        for found in re.finditer(CODE, output):
            code = found[0]
        for pattern, name in VARYING.items():
            output = re.sub(pattern, name, output)
        shown += f"$ {command}\n{output}"
        if done.returncode:
            shown += f"[{done.returncode}]\n"
    return shown


@pytest.mark.parametrize("file", TRANSCRIPTS, ids=lambda file: file.stem)
def test_a_session_reads_as_its_transcript(project, file):
    expected = file.read_text()
    shown = replay(re.findall(r"(?m)^\$ (.*)$", expected), project.path)
    if "UPDATE_TRANSCRIPTS" in os.environ:
        file.write_text(shown)
    assert shown == expected
