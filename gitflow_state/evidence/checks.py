"""Runs a Plan's commands at a clean HEAD, and turns the outcome into evidence."""

import contextlib
import hashlib
import os
import select
import subprocess
import tempfile
import time
from collections.abc import Callable
from typing import IO

from gitflow_state.actions.context import Context
from gitflow_state.errors import Refusal
from gitflow_state.git.repo import Repo
from gitflow_state.model.base import now
from gitflow_state.model.task import CheckRun, Evidence
from gitflow_state.state import local
from gitflow_state.values import listed
from gitflow_state.workspace import byproducts, checkout, logs, processes

CHANGED_THE_TREE = "tree_changed_by_check"  # a failure whose lines are the changed files
_KEPT_BYTES = 1 << 20
_TAIL_BYTES, _TAIL_LINES = 4000, 25

# An interface may set this to show which command is running.
announce: Callable[[str], contextlib.AbstractContextManager[object]] = contextlib.nullcontext


def require_trusted(repo: Repo, record_id: str, definition_hash: str) -> None:
    if not local.is_trusted(repo, definition_hash):
        raise Refusal(
            "not_authorized_here",
            f"{record_id} was authorized in another clone, so this one will not run its commands",
            hint=f"`git workflow next --id {record_id}` shows the gate for this clone",
        )


class _Output:
    """A command's output: the hash of it all, and a log with its start and its end."""

    def __init__(self, log: IO[bytes]) -> None:
        self.digest, self.end, self._log, self._size = hashlib.sha256(), b"", log, 0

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


def _follow(process: "subprocess.Popen[bytes]", output: _Output, deadline: float) -> bool:
    """Take its output until it exits, which a process that it left behind must not delay. False at the deadline."""
    assert process.stdout
    pipe = process.stdout.fileno()
    while (left := deadline - time.monotonic()) > 0:
        has_exited = process.poll() is not None
        if select.select([pipe], [], [], 0 if has_exited else min(left, 0.05))[0]:
            chunk = os.read(pipe, _KEPT_BYTES)
            output.take(chunk)
            if not chunk:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(left)
        if has_exited:
            return True
    return False


def run_command(repo: Repo, command: str, seconds: float | None = None) -> tuple[CheckRun, Refusal | None]:
    """Run one command within its time limit. Its output goes to a local log only."""
    limit = processes.time_limit(repo, "workflow.checkTimeout", seconds)
    descriptor, log_path = tempfile.mkstemp(".log", time.strftime("%Y%m%d-%H%M%S-"), logs.folder(repo))
    began = time.monotonic()
    with open(descriptor, "wb") as log, announce(command), contextlib.closing(_Output(log)) as output:
        line = ["sh", "-c", command]
        with processes.start(line, repo.work_tree, os.devnull, subprocess.PIPE, subprocess.STDOUT) as process:
            try:
                in_time = _follow(process, output, began + limit)
            finally:
                processes.end(process)
    status = process.returncode if in_time else 124
    took = round((time.monotonic() - began) * 1000)
    run = CheckRun(command=command, exit_status=status, duration_ms=took, output_hash=output.digest.hexdigest())
    if status == 0:
        return run, None
    tail = output.end[-_TAIL_BYTES:].decode(errors="replace").expandtabs().splitlines()[-_TAIL_LINES:]
    hint = f"fix the cause, then run the command again; the output is in {log_path}"
    if in_time:
        return run, Refusal("check_failed", f"`{command}` failed with status {status}", lines=tail, hint=hint)
    hint += "; `git config workflow.checkTimeout SECONDS` allows longer"
    message = f"`{command}` was stopped at its time limit of {limit:g} s"
    return run, Refusal("check_timeout", message, lines=tail, hint=hint)


def gather(
    ctx: Context, commands: list[str], paths: list[str], seconds: float | None = None
) -> tuple[Evidence, Refusal | None]:
    """Run `commands` in order, up to the first that fails, which is returned with the evidence.

    The work tree must be clean, also of untracked files within `paths`.
    """
    repo, runs, failure = ctx.repo, [], None
    checkout.require_clean(repo, paths)
    if commands:
        checkout.require_nothing_hidden(repo, paths)
    head = repo.head()
    assert head
    began = time.time()
    for command in dict.fromkeys(commands):
        run, failure = run_command(repo, command, seconds)
        runs.append(run)
        if failure:
            break
    if runs and ((changed := byproducts.note(repo, paths, began)) or repo.head() != head) and not failure:
        failure = Refusal(
            CHANGED_THE_TREE,
            f"{listed(changed) or 'HEAD'} changed while the checks ran, so they prove nothing about a commit",
            lines=changed,
            hint="commit that, after `git workflow task plan --path PATH` if it lies outside the Step; "
            "a file that every run changes must be untracked and ignored",
        )
    tree = repo.objects.tree_of(head)
    return Evidence(commit=head, tree=tree, checks=runs, actor=ctx.actor, via=ctx.via, recorded_at=now()), failure
