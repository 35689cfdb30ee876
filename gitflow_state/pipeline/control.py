"""One controller a run.

Its lock dies with its process, and a holder that was replaced is refused when it wakes.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gitflow_state.errors import Conflict
from gitflow_state.git.repo import Repo
from gitflow_state.state import local
from gitflow_state.store.lock import locked

_WAIT_SECONDS = 0.05


@dataclass
class Control:
    """The lock's file holds `BRIEF EPOCH`: whether its holder will soon let go, and the last lease
    that it knows.
    """

    path: str
    descriptor: int
    is_brief: bool

    def know_lease(self, epoch: int) -> None:
        os.pwrite(self.descriptor, b"%d %-12d" % (self.is_brief, epoch), 0)

    def require(self) -> None:
        if not os.path.exists(self.path) or not os.path.samestat(
            os.stat(self.path), os.fstat(self.descriptor)
        ):
            raise Conflict(
                "controller_replaced",
                "another controller has taken this run over, so nothing more was recorded",
                hint="leave it to that one; `git workflow next` says where it stands",
            )


def _try(path: str, epoch: int, is_brief: bool, takeover: bool) -> Control | None:
    """Take the lock, or refuse. Return None if its holder is about to let go."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        will_let_go, known = map(int, local.read(path).split())
        # `lease takeover` has passed the holder by
        if takeover or (epoch > known and not will_let_go):
            os.unlink(path)
            return _try(path, epoch, is_brief, False)
        if will_let_go:
            return None
        raise Conflict(
            "controller_running",
            "another controller is driving this run",
            hint=(
                "let it finish; if it hangs, end it, or resume with `git workflow run ..."
                " --takeover`"
            ),
        ) from None
    control = Control(path, descriptor, is_brief)
    control.know_lease(epoch)
    return control


@contextmanager
def held(
    repo: Repo, run_id: str, epoch: int, *, is_brief: bool, takeover: bool = False
) -> Iterator[Control]:
    """Hold a run's controller lock.

    `is_brief` marks a holder that launches no worker, for which others wait.
    """
    path = local.path(repo, "runs", run_id, "controller")
    while True:
        with locked(repo):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if control := _try(path, epoch, is_brief, takeover):
                break
        time.sleep(_WAIT_SECONDS)
    try:
        yield control
    finally:
        os.close(control.descriptor)
