"""A runner starts a worker: it is the name of an agent host, or a shell command."""

from __future__ import annotations

import json
import re
import shutil
from typing import TYPE_CHECKING

from gitflow_state.errors import Broken
from gitflow_state.git.repo import Repo
from gitflow_state.hosts.known import HOSTS
from gitflow_state.values import Json
from gitflow_state.workspace import checkout

if TYPE_CHECKING:
    from gitflow_state.hosts.host import Access

REVIEWERS = ("review-spec", "review-plan", "review-implement")
_ACCOUNT = re.compile(
    r"(?i)(?<![\w:,.])(?:401|429)\b|unauthori[sz]ed|authenticat|auth method|api[ _]key"
    r"|not logged in|/login\b|login expired|(?:log|sign) in again|(?:oauth|access|refresh) token"
    r"|quota|(?:rate|usage|spend).limit|hit your .*limit|credit balance"
)


def missing(worker: str, cause: str) -> Broken:
    others = ", ".join(name for name in HOSTS if name != "codex")
    return Broken(
        "runner_missing",
        f"{worker} cannot be launched: {cause}",
        hint=(
            f"install it, or choose one: `git config workflow.runner.{worker} codex` (or {others},"
            " or a shell command); workflow.runner.default serves every worker"
        ),
    )


def require_installed(runner: str, worker: str) -> None:
    if runner in HOSTS and not shutil.which(runner):
        raise missing(worker, f"{runner} is not on PATH")


def label(runner: str) -> str:
    """Name a runner for the record.

    A command may hold secrets and local paths, so it is never stored.
    """
    if runner in HOSTS:
        return runner
    return "a runner command"


def command_line(
    runner: str, envelope: Json, scratch: str, work_tree: str, access: Access
) -> list[str]:
    if host := HOSTS.get(runner):
        return host.command_line(envelope, scratch, work_tree, access)
    return ["sh", "-c", runner]


def options(repo: Repo, runner: str, worker: str) -> list[str]:
    """List what this clone adds to a host's command. Without a model, its own setting holds."""
    host = HOSTS.get(runner)
    if host is None:
        return []
    found = list(host.worktree_options) if checkout.is_own(repo, repo.worktree_name) else []
    model = repo.config(f"workflow.model.{worker}") or repo.config("workflow.model.default")
    return [*found, f"--model={model}"] if model else found


def input_text(runner: str, envelope: Json) -> str:
    if host := HOSTS.get(runner):
        return host.input_text(envelope)
    return json.dumps(envelope)


def complaint(runner: str, printed: bytes, errors: bytes) -> str:
    """Return what a host says of its failure. A command's output is nothing that we can read."""
    host = HOSTS.get(runner)
    return host.complaint(printed, errors) if host else ""


def is_about_the_account(said: str) -> bool:
    """Is this a fault of login or quota, which no further attempt would mend?"""
    return bool(_ACCOUNT.search(said))


def answer(runner: str, printed: bytes, scratch: str) -> bytes:
    """Return the worker's own last words. A `ValueError` says why there are none."""
    if host := HOSTS.get(runner):
        return host.answer(printed, scratch)
    return printed


def tokens(runner: str, printed: bytes, scratch: str) -> Json | None:
    """Return the tokens that a host reports for one worker, as `Host.tokens` says.

    Call it while `scratch` still exists. A shell command reports none.
    """
    host = HOSTS.get(runner)
    return host.tokens(printed, scratch) if host else None
