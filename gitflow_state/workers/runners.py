"""A runner starts a worker: it is the name of an agent host, or a shell command."""

import shutil

from gitflow_state.errors import Broken
from gitflow_state.hosts.known import HOSTS
from gitflow_state.values import Json

REVIEWERS = ("review-spec", "review-plan", "review-implement")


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


def command_line(runner: str, envelope: Json, scratch: str, *, read_only: bool) -> list[str]:
    if host := HOSTS.get(runner):
        return host.command_line(envelope, scratch, read_only=read_only)
    return ["sh", "-c", runner]


def answer(runner: str, printed: bytes, scratch: str) -> bytes:
    """Return the worker's own last words. A `ValueError` says why there are none."""
    if host := HOSTS.get(runner):
        return host.answer(printed, scratch)
    return printed
