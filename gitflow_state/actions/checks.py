"""Runs a Plan's commands at a clean HEAD, and turns the outcome into evidence."""

import contextlib
import hashlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable

from gitflow_state.actions import checkout
from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.git.process import detached_environment
from gitflow_state.git.repo import Repo
from gitflow_state.guard import local
from gitflow_state.model.base import now
from gitflow_state.model.task import CheckRun, Evidence

DEFAULT_SECONDS = 1800.0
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


def time_limit(repo: Repo, seconds: float | None) -> float:
    configured = repo.config("workflow.checktimeout")
    try:
        return seconds or float(configured or DEFAULT_SECONDS)
    except ValueError:
        raise BadInput(
            "invalid_config", f"workflow.checkTimeout is {configured}", hint="set it to a number of seconds"
        ) from None


def run_command(repo: Repo, command: str, seconds: float) -> tuple[CheckRun, Refusal | None]:
    """Run one command without a terminal or Git's hook variables. Its output goes to a local log only."""
    os.makedirs(logs := local.path(repo, "logs"), exist_ok=True)
    descriptor, log_path = tempfile.mkstemp(".log", time.strftime("%Y%m%d-%H%M%S-"), logs)
    began = time.monotonic()
    with open(descriptor, "rb+") as log, announce(command):
        process = subprocess.Popen(
            command, shell=True, cwd=repo.work_tree, env=detached_environment(), start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=log, stderr=log,
        )  # fmt: skip
        try:
            status, code = process.wait(seconds), "check_failed"
            what = f"failed with status {status}"
        except subprocess.TimeoutExpired:
            status, code, what = 124, "check_timeout", f"was stopped at its time limit of {seconds:g} s"
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        took = round((time.monotonic() - began) * 1000)
        log.seek(0)
        output_hash = hashlib.file_digest(log, "sha256").hexdigest()
        log.seek(max(0, log.tell() - _TAIL_BYTES))
        tail = log.read().decode(errors="replace").expandtabs().splitlines()[-_TAIL_LINES:]
    run = CheckRun(command=command, exit_status=status, duration_ms=took, output_hash=output_hash)
    longer = "; `git config workflow.checkTimeout SECONDS` allows longer" * (code == "check_timeout")
    hint = f"fix the cause, then run the command again; the whole output is in {log_path}{longer}"
    return run, Refusal(code, f"`{command}` {what}", lines=tail, hint=hint) if status else None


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
    for command in dict.fromkeys(commands):
        run, failure = run_command(repo, command, time_limit(repo, seconds))
        runs.append(run)
        if failure:
            break
    if runs and ((changed := checkout.note_byproducts(repo, paths)) or repo.head() != head) and not failure:
        raise Refusal(
            "tree_changed_by_check",
            "HEAD or tracked files changed while the checks ran, so they prove nothing about a commit",
            lines=changed[:20],
            hint="commit or restore the changes, then run the command again",
        )
    tree = repo.objects.tree_of(head)
    return Evidence(commit=head, tree=tree, checks=runs, actor=ctx.actor, recorded_at=now()), failure
