"""The one lock that writers wait for, and the compare-and-swap that they make under it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from gitflow_state.errors import Broken, Conflict
from gitflow_state.git.repo import Repo
from gitflow_state.guard import local
from gitflow_state.store.objects import DURABLE


@contextmanager
def locked(repo: Repo) -> Iterator[None]:
    """The system releases it when its process dies. Never hold it while a check or an agent runs."""
    try:
        os.makedirs(local.path(repo), exist_ok=True)
        descriptor = os.open(local.path(repo, "lock"), os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        raise Broken(
            "git_dir_read_only",
            f"cannot write to {repo.common_dir}: {error.strerror}",
            hint="run the command where the Git directory is writable, such as outside the agent's sandbox",
        ) from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def swap(repo: Repo, ref: str, new: str, old: str | None, why: str) -> None:
    """Move `ref` from `old`, or fail. The reflog keeps each value."""
    arguments = ("-c", "core.filesRefLockTimeout=2000", "update-ref", "--create-reflog", "-m", why, ref, new, old or "")
    result = repo.run(*DURABLE, *arguments)
    if result.ok:
        return
    if repo.objects.id(ref) != old:
        raise Conflict("state_moved", f"something else moved {ref}; nothing was written", hint="run the command again")
    raise Broken("ref_locked", f"cannot update {ref}: {result.complaint}", hint="run `git workflow doctor --repair`")
