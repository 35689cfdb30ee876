"""Scripted workers: real processes that get real envelopes, and say what the test tells them to."""

import json
import subprocess
import sys
import textwrap
import time

import pytest

_PROGRAM = """
import json, os, sys, time
e = json.load(sys.stdin)
worker, persona, step, LOG = e["worker"], e["persona"], e["step"], {log!r}
with open(LOG, "a") as log:
    log.write(json.dumps(e) + "\\n")
n = sum((c["worker"], c["persona"]) == (worker, persona) for c in map(json.loads, open(LOG)))
def write(path, text):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    open(path, "w").write(text)
def finding(severity="major", summary="Off by one", evidence="src/app.py: line 3"):
    return dict(severity=severity, summary=summary, evidence=evidence)
c = dict(status="PASS", report="Report of " + worker, score=9)
{body}
print(json.dumps(c))
"""

needs_bubblewrap = pytest.mark.skipif(
    subprocess.run("bwrap --ro-bind / / true", shell=True, capture_output=True).returncode != 0,
    reason="bubblewrap does not work here",
)


class Script:
    """`body` is Python that may change the contract `c`.

    It sees `e`, `worker`, `persona`, `step` and the count `n`.
    """

    def __init__(self, project, body="", workers=("default",)):
        self.file = project.path.with_name("worker.py")
        self.log = project.path.with_name("calls.jsonl")
        self.file.write_text(_PROGRAM.format(log=str(self.log), body=textwrap.dedent(body)))
        self.log.touch()
        self.command = [sys.executable, "-IS", str(self.file)]
        for worker in workers:
            project.git("config", f"workflow.runner.{worker}", " ".join(self.command))

    def calls(self, worker=None):
        return [
            e
            for e in map(json.loads, self.log.read_text().splitlines())
            if worker in (None, e["worker"])
        ]


def with_program(project, name, script, monkeypatch):
    """Put a shell script first on PATH."""
    folder = project.path.with_name("bin")
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=":")


def without_sandbox(project, monkeypatch):
    """As on a machine whose kernel refuses namespaces."""
    for name in ("bwrap", "sandbox-exec"):
        with_program(project, name, "exit 1", monkeypatch)


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def is_gone(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()
    return state[:1] in ("", "Z")


WORKERS = """
if worker == "create-spec":
    c["spec"] = dict(goal="Cap requests", acceptance=["The limit holds"])
if worker == "create-plan":
    c["plan"] = dict(title="Rate limiting", objective="Cap requests", risks=["Clocks drift"],
        acceptance=["The limit holds"],
        steps=[dict(title="Limiter", paths=["src/**"], checks=["test -d src"])])
if worker == "implement-plan":
    write(step["paths"][0].replace("**", "limit.py"), f"{step['id']} {e['attempt']}\\n")
"""


def team(project, body="", workers=("default",)):
    """All eight workers, which pass unless `body` says otherwise."""
    return Script(project, WORKERS + textwrap.dedent(body), workers)
