"""Runs one command of a Plan or the policy, and says how it ended."""

import hashlib
import shutil
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass, field
from typing import IO

from gitflow_state.errors import Refusal
from gitflow_state.evidence import environment, junit, pytest_reports
from gitflow_state.evidence.junit import Endings
from gitflow_state.git.process import detached_environment
from gitflow_state.git.repo import Repo
from gitflow_state.hosts import presence
from gitflow_state.model.base import Record
from gitflow_state.model.evidence import CheckRun
from gitflow_state.model.task import Task
from gitflow_state.values import counted, listed
from gitflow_state.workspace import logs, processes, progress
from gitflow_state.workspace.processes import PipedLaunch

_KEPT_BYTES = 1 << 20
_TAIL_BYTES, _TAIL_LINES = 4000, 25
_TIMED_OUT = 124  # as timeout(1) exits
NOT_STARTED = (126, 127)  # as bash exits if it cannot run or find a program
_CLOCK_TICK, _START_UP = 0.01, 0.1  # by which a file's time may lag, and a run's start


@dataclass
class Outcome:
    """How a command ended. `endings` has its tests, if it reported them.

    `began` is when it started, and `strays` are the files of no commit that it could read.
    """

    run: CheckRun
    endings: Endings | None = None
    failure: Refusal | None = None
    began: float = 0
    strays: list[str] = field(default_factory=list)

    def was_running_at(self, moment: float) -> bool:
        return -_CLOCK_TICK <= moment - self.began <= self.run.duration_ms / 1000 + _START_UP

    @property
    def has_names(self) -> bool:
        """Did it report its tests, or should it have?"""
        return self.endings is not None or self.run.report_fault == "missing"

    @property
    def timed_out(self) -> bool:
        return self.failure is not None and self.failure.code == "check_timeout"


class _Output:
    """A command's output: the hash of it all, and a log with its start and its end."""

    def __init__(self, log: IO[bytes]) -> None:
        self.digest = hashlib.sha256()
        self.end = b""
        self._log = log
        self._size = 0

    def take(self, chunk: bytes) -> None:
        self.digest.update(chunk)
        self._log.write(chunk[: max(0, _KEPT_BYTES - self._size)])
        self._log.flush()
        self._size += len(chunk)
        self.end = self.end[-_KEPT_BYTES // 4 :] + chunk

    def close(self) -> None:
        unwritten = self._size - _KEPT_BYTES
        if unwritten > len(self.end):
            self._log.write(f"\n[{unwritten - len(self.end):,} bytes are left out]\n".encode())
        if unwritten > 0:
            self._log.write(self.end[-unwritten:])

    def tail(self) -> list[str]:
        text = self.end[-_TAIL_BYTES:].decode(errors="replace")
        return text.expandtabs().splitlines()[-_TAIL_LINES:]


@dataclass
class _Ended:
    run: CheckRun
    output: _Output
    log: str
    limit_passed: float | None  # the time limit, if that ended it


def time_limit(repo: Repo, seconds: float | None) -> float:
    return processes.time_limit(repo, "workflow.checkTimeout", seconds)


def confinement(record: Record) -> tuple[str, ...]:
    """Return what goes before a command that runs a record's code.

    Under a standing rule no one has been asked, so the agent's code stays in its host's sandbox.
    """
    if not isinstance(record, Task) or not record.rule:
        return ()
    prefix = presence.way_into_sandbox()
    if prefix and not shutil.which(prefix[0]):
        raise Refusal(
            "sandbox_unavailable",
            f"under a standing rule, checks need the sandbox of {prefix[0]}, which is not on PATH",
            hint="put it there, or have the user run `git workflow advance` at a terminal",
        )
    return prefix


def run_set_up(repo: Repo, command: str, prefix: tuple[str, ...]) -> Refusal | None:
    """Prepare a worktree, with the caller's variables as they are."""
    limit = time_limit(repo, None)
    return _failure(_run(repo, command, command, detached_environment(), limit, prefix), None)


def run_check(
    repo: Repo, command: str, limit: float, prefix: tuple[str, ...], trial: str | None = None
) -> Outcome:
    """Run a check. `trial` says what the work tree holds, if that is not the Task's commit."""
    label = f"{command} ({trial})" if trial else command
    endings = None
    with tempfile.TemporaryDirectory(prefix="git-workflow-") as reports:
        env = environment.for_checks(repo.work_tree)
        env[junit.VARIABLE] = f"{reports}/report.xml"
        with pytest_reports.collected(reports, goes_on=trial is not None) as variables:
            began = time.time()
            ended = _run(repo, command, label, env | variables, limit, prefix)
        try:
            if not ended.limit_passed:
                endings = junit.read(reports, command)
        except junit.UnusableReport as error:
            ended.run.report_fault = error.fault
    ended.run.tests = junit.tally(endings, ended.output.end)
    return Outcome(ended.run, endings, _failure(ended, endings), began)


def _run(
    repo: Repo, command: str, label: str, env: dict[str, str], limit: float, prefix: tuple[str, ...]
) -> _Ended:
    """Run a command in bash. Its output goes to a local log only."""
    descriptor, log_path = tempfile.mkstemp(
        ".log", time.strftime("%Y%m%d-%H%M%S-"), logs.folder(repo)
    )
    arguments = [*prefix, "bash", "--norc", "-o", "pipefail", "-c", command]
    with open(descriptor, "wb") as log, progress.announce(label), closing(_Output(log)) as output:
        launch = PipedLaunch(arguments, repo.work_tree, limit, output.take)
        launch.env = env
        processes.run(launch)
    run = CheckRun(
        command=command,
        exit_status=_TIMED_OUT if launch.stopped else launch.status,
        duration_ms=round(launch.took * 1000),
        output_hash=output.digest.hexdigest(),
    )
    return _Ended(run, output, log_path, limit if launch.stopped else None)


def _failure(ended: _Ended, endings: Endings | None) -> Refusal | None:
    run = ended.run
    if run.passed:
        return None
    code = "check_failed"
    hint = f"fix the cause, then run the command again; the output is in {ended.log}"
    if ended.limit_passed:
        code, what = "check_timeout", f"was stopped at its time limit of {ended.limit_passed:g} s"
        hint += "; `git config workflow.checkTimeout SECONDS` allows longer"
    elif run.exit_status:
        what = f"failed with status {run.exit_status}"
    else:
        failed = junit.that("failed", endings)
        what = f"exited with 0, but {counted(len(failed), 'test')} failed: {listed(failed, 3)}"
    return Refusal(code, f"`{run.command}` {what}", lines=ended.output.tail(), hint=hint)
