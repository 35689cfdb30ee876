"""Limits what a worker can write, with a sandbox that a real write probe has tried."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo
from gitflow_state.hosts.host import Host
from gitflow_state.hosts.known import HOSTS, SETUPS
from gitflow_state.workspace import processes
from gitflow_state.workspace.processes import PipedLaunch

# A sandbox may hide the work tree, and then start its command in another folder.
_PROBE = (
    'for file; do ls "${file%/*}" >/dev/null || exit; (: >"$file") 2>/dev/null; done; echo probed'
)
_PROBE_SECONDS = 30
_HOOK_MANAGERS = (".husky", "lefthook.yml", "lefthook-local.yml", ".lefthook-local.yml")


@dataclass
class Sandbox:
    """`prefix` goes before the worker's command line.

    `leak` is a place that the probe managed to write.
    """

    name: str
    prefix: list[str]
    leak: str | None = None


def expanded(path: str) -> str:
    return os.path.expanduser(os.path.expandvars(path))


def _existing(*paths: str) -> list[str]:
    there = filter(os.path.exists, map(expanded, paths))
    return list(dict.fromkeys(map(os.path.realpath, there)))


def settings_in_work_tree(repo: Repo) -> list[str]:
    """List the places through which a command could have another one started later."""
    names = [*(place for setup in SETUPS.values() for place in setup.places), *_HOOK_MANAGERS]
    return [f"{os.path.realpath(repo.work_tree)}/{name}" for name in names]


def own_settings(host: Host) -> list[str]:
    """List the same in a host's own folder."""
    return [f"{expanded(folder)}/{name}" for folder in host.own_files for name in host.own_settings]


def must_be_its_own(runner: str) -> bool:
    """Does this runner read files only through a sandbox of its own?"""
    return runner in HOSTS and bool(HOSTS[runner].sandbox_entrance)


def _scratch_places(host: Host | None) -> list[str]:
    return _existing("/tmp", "/var/tmp", tempfile.gettempdir(), *(host.own_files if host else ()))


def _guarded_places(repo: Repo) -> list[str]:
    """List what stays read-only even where it lies in a folder that may be written."""
    return _existing(
        *(worktree.path for worktree in worktrees.present(repo)),
        repo.work_tree,
        f"{repo.work_tree}/.git",
        repo.common_dir,
        repo.hooks_dir,
        "~/.gitconfig",
        "~/.config/git",
    )


def _ours(repo: Repo, writable: list[str], guarded: list[str]) -> Iterator[Sandbox]:
    """Yield each sandbox in which only `writable` can be written, less what is `guarded`.

    Of two places of which one lies in the other, the inner one decides.
    """
    places = dict.fromkeys(writable, True) | dict.fromkeys(guarded, False)
    bubblewrap = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--cap-drop", "ALL"]
    profile = "(version 1) (allow default)"
    if os.path.realpath(repo.work_tree) in writable:
        profile += ' (deny file-write*) (allow file-write* (subpath "/dev"))'
    for path in sorted(places):
        bubblewrap += ["--bind" if places[path] else "--ro-bind", path, path]
        verb = "allow" if places[path] else "deny"
        profile += f" ({verb} file-write* (subpath {json.dumps(path, ensure_ascii=False)}))"
    yield Sandbox("bubblewrap", [*bubblewrap, "--chdir", repo.work_tree, "--"])
    yield Sandbox("sandbox-exec", ["sandbox-exec", "-p", profile])


def _probe(repo: Repo, entrance: list[str], places: list[str]) -> list[str] | None:
    """Try to create a file in each place, and list those where that succeeds.

    Return None if the probe does not run, or cannot read.
    """
    if not shutil.which(entrance[0]):
        return None
    name = f".workflow-probe-{os.urandom(6).hex()}"
    targets = [os.path.join(place, name) for place in dict.fromkeys(places)]
    printed = bytearray()
    command = [*entrance, "sh", "-c", _PROBE, "probe", *targets]
    processes.run(PipedLaunch(command, repo.work_tree, _PROBE_SECONDS, printed.extend))
    written = []
    for target in filter(os.path.exists, targets):
        os.unlink(target)
        written.append(os.path.dirname(target))
    if written or b"probed" in printed.splitlines():
        return written
    return None


def find(repo: Repo, runner: str) -> Sandbox | None:
    """Find the first sandbox for a reader in which the probe runs, and can read.

    It tries to create a file in the work tree and in `.git`.
    """
    host = HOSTS.get(runner)
    if host and host.sandbox_entrance:
        candidates = [(Sandbox(host.sandbox_title, []), list(host.sandbox_entrance))]
    else:
        ours = _ours(repo, _scratch_places(host), _guarded_places(repo))
        candidates = [(sandbox, sandbox.prefix) for sandbox in ours]
    for sandbox, entrance in candidates:
        written = _probe(repo, entrance, [repo.work_tree, repo.git_dir, repo.common_dir])
        if written:
            sandbox.leak = os.path.relpath(written[-1], repo.work_tree)
        if written is not None:
            return sandbox
    return None


def find_for_shell(repo: Repo, runner: str) -> Sandbox | None:
    """Find a sandbox in which a host may run any command: it can write the work tree, not Git's.

    A shell command needs none, and nor does a host that brings its own.
    """
    host = HOSTS.get(runner)
    if host is None or host.has_own_sandbox(repo.work_tree):
        return None
    top = os.path.realpath(repo.work_tree)
    guarded = [place for place in _guarded_places(repo) if place != top]
    guarded += _existing(*settings_in_work_tree(repo), *own_settings(host))
    places = [*_existing(repo.git_dir, repo.common_dir, repo.hooks_dir), top]
    for sandbox in _ours(repo, [*_scratch_places(host), top], guarded):
        if _probe(repo, sandbox.prefix, list(filter(os.path.isdir, places))) == [top]:
            return sandbox
    return None
