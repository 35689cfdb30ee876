"""Runs a Plan's commands at a clean HEAD, and turns the outcome into evidence."""

import hashlib
import tempfile
import time
from contextlib import closing
from typing import IO

from gitflow_state.errors import Refusal
from gitflow_state.git.repo import Repo
from gitflow_state.model.base import now
from gitflow_state.model.task import CheckRun, Evidence
from gitflow_state.rules.world import World
from gitflow_state.state import local
from gitflow_state.values import listed
from gitflow_state.workspace import byproducts, checkout, logs, processes, progress
from gitflow_state.workspace.processes import PipedLaunch

CHANGED_THE_TREE = "tree_changed_by_check"  # a failure whose lines are the changed files
_KEPT_BYTES = 1 << 20
_TAIL_BYTES, _TAIL_LINES = 4000, 25
_TIMED_OUT = 124  # as timeout(1) exits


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


def run_command(
    repo: Repo, command: str, seconds: float | None = None
) -> tuple[CheckRun, Refusal | None]:
    """Run one command within its time limit. Its output goes to a local log only."""
    limit = processes.time_limit(repo, "workflow.checkTimeout", seconds)
    descriptor, log_path = tempfile.mkstemp(
        ".log", time.strftime("%Y%m%d-%H%M%S-"), logs.folder(repo)
    )
    with open(descriptor, "wb") as log, progress.announce(command), closing(_Output(log)) as output:
        launch = PipedLaunch(["sh", "-c", command], repo.work_tree, limit, output.take)
        processes.run(launch)
    status = _TIMED_OUT if launch.stopped else launch.status
    took = round(launch.took * 1000)
    run = CheckRun(
        command=command, exit_status=status, duration_ms=took, output_hash=output.digest.hexdigest()
    )
    if status == 0:
        return run, None
    tail = (
        output.end[-_TAIL_BYTES:].decode(errors="replace").expandtabs().splitlines()[-_TAIL_LINES:]
    )
    hint = f"fix the cause, then run the command again; the output is in {log_path}"
    if not launch.stopped:
        return run, Refusal(
            "check_failed", f"`{command}` failed with status {status}", lines=tail, hint=hint
        )
    hint += "; `git config workflow.checkTimeout SECONDS` allows longer"
    message = f"`{command}` was stopped at its time limit of {limit:g} s"
    return run, Refusal("check_timeout", message, lines=tail, hint=hint)


def gather(
    repo: Repo, world: World, commands: list[str], paths: list[str], seconds: float | None = None
) -> tuple[Evidence, Refusal | None]:
    """Run `commands` in order, up to the first that fails, which is returned with the evidence.

    The work tree must be clean, also of untracked files within `paths`.
    """
    checkout.require_clean(repo, paths)
    if commands:
        checkout.require_nothing_hidden(repo, paths)
    head, began = repo.head(), time.time()
    assert head
    runs, failure = [], None
    for command in dict.fromkeys(commands):
        run, failure = run_command(repo, command, seconds)
        runs.append(run)
        if failure:
            break
    if runs:
        changed = byproducts.note(repo, paths, began)
        if not failure and (changed or repo.head() != head):
            failure = _changed_the_tree(changed)
    tree = repo.objects.tree_of(head)
    evidence = Evidence(
        commit=head, tree=tree, checks=runs, actor=world.actor, via=world.via, recorded_at=now()
    )
    return evidence, failure


def _changed_the_tree(changed: list[str]) -> Refusal:
    return Refusal(
        CHANGED_THE_TREE,
        f"{listed(changed) or 'HEAD'} changed while the checks ran, so they prove nothing about a"
        " commit",
        lines=changed,
        hint=(
            "commit that, after `git workflow task plan --path PATH` if it lies outside the Step; "
            "a file that every run changes must be untracked and ignored"
        ),
    )
