"""Keeps a reader from writing, with a sandbox that a real write probe has tried."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo
from gitflow_state.hosts.host import Host
from gitflow_state.hosts.known import HOSTS
from gitflow_state.workspace import processes
from gitflow_state.workspace.processes import PipedLaunch

# A sandbox may hide the work tree, and then start its command in another folder.
_PROBE = (
    'for file; do ls "${file%/*}" >/dev/null || exit; (: >"$file") 2>/dev/null; done; echo probed'
)
_PROBE_SECONDS = 30


@dataclass
class Sandbox:
    """`prefix` goes before the reader's command line.

    `leak` is a place that the probe managed to write.
    """

    name: str
    prefix: list[str]
    leak: str | None = None


def _existing(*paths: str) -> list[str]:
    expanded = (os.path.expanduser(os.path.expandvars(path)) for path in paths)
    return list(dict.fromkeys(os.path.realpath(path) for path in expanded if os.path.exists(path)))


def must_be_its_own(runner: str) -> bool:
    """Does this runner read files only through a sandbox of its own?"""
    return runner in HOSTS and bool(HOSTS[runner].sandbox_entrance)


def _candidates(repo: Repo, host: Host | None) -> Iterator[tuple[Sandbox, list[str]]]:
    """Yield each sandbox that may work here, and the command line that puts the probe into it."""
    if host and host.sandbox_entrance:
        yield Sandbox(host.sandbox_title, []), list(host.sandbox_entrance)
        return
    writable = _existing(
        "/tmp", "/var/tmp", tempfile.gettempdir(), *(host.own_files if host else ())
    )
    guarded = _existing(
        *worktrees.checkouts(repo).values(),
        repo.work_tree,
        repo.common_dir,
        repo.hooks_dir,
        "~/.gitconfig",
    )
    bubblewrap = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--cap-drop", "ALL"]
    for path in writable:
        bubblewrap += ["--bind", path, path]
    for path in guarded:
        bubblewrap += ["--ro-bind", path, path]
    bubblewrap += ["--chdir", repo.work_tree, "--"]
    yield Sandbox("bubblewrap", bubblewrap), bubblewrap
    places = " ".join(f"(subpath {json.dumps(path, ensure_ascii=False)})" for path in guarded)
    seatbelt = ["sandbox-exec", "-p", f"(version 1) (allow default) (deny file-write* {places})"]
    yield Sandbox("sandbox-exec", seatbelt), seatbelt


def find(repo: Repo, runner: str) -> Sandbox | None:
    """Find the first sandbox in which the probe runs, and can read.

    It tries to create a file in the work tree and in `.git`.
    """
    name = f".workflow-probe-{os.urandom(6).hex()}"
    targets = [
        os.path.join(place, name)
        for place in dict.fromkeys((repo.work_tree, repo.git_dir, repo.common_dir))
    ]
    for sandbox, entrance in _candidates(repo, HOSTS.get(runner)):
        if not shutil.which(entrance[0]):
            continue
        printed = bytearray()
        probe = [*entrance, "sh", "-c", _PROBE, "probe", *targets]
        processes.run(PipedLaunch(probe, repo.work_tree, _PROBE_SECONDS, printed.extend))
        for target in filter(os.path.exists, targets):
            os.unlink(target)
            sandbox.leak = os.path.relpath(os.path.dirname(target), repo.work_tree)
        if sandbox.leak or b"probed" in printed.splitlines():
            return sandbox
    return None
