"""Keeps a reader from writing: a sandbox that a real write probe has tried, and a seal that shows any change."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

from gitflow_state.git import worktrees
from gitflow_state.git.process import detached_environment
from gitflow_state.git.repo import Repo

_PROBE = 'for file; do (: >"$file") 2>/dev/null; done; echo probed'
_PROBE_SECONDS = 30
_OWN_FILES = {"codex": ("~/.codex", "$CODEX_HOME"), "claude": ("~/.claude", "~/.claude.json", "$CLAUDE_CONFIG_DIR"),
              "gemini": ("~/.gemini",)}  # fmt: skip


@dataclass
class Sandbox:
    """`prefix` goes before the reader's command line. `leak` is a place that the probe managed to write."""

    name: str
    prefix: list[str]
    leak: str | None = None


def _existing(*paths: str) -> list[str]:
    expanded = (os.path.expanduser(os.path.expandvars(path)) for path in paths)
    return list(dict.fromkeys(os.path.realpath(path) for path in expanded if os.path.exists(path)))


def _candidates(repo: Repo, runner: str) -> Iterator[tuple[Sandbox, list[str]]]:
    """Each sandbox that may work here, and the command line that puts the probe into it."""
    writable = _existing("/tmp", "/var/tmp", tempfile.gettempdir(), *_OWN_FILES.get(runner, ()))
    guarded = _existing(
        *worktrees.checkouts(repo).values(), repo.work_tree, repo.common_dir, repo.hooks_dir, "~/.gitconfig"
    )
    bubblewrap = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--cap-drop", "ALL"]
    for option, paths in (("--bind", writable), ("--ro-bind", guarded)):
        bubblewrap += [word for path in paths for word in (option, path, path)]
    bubblewrap += ["--chdir", repo.work_tree, "--"]
    yield Sandbox("bubblewrap", bubblewrap), bubblewrap
    if runner == "codex":  # it applies this one itself, and macOS does not nest sandboxes
        yield Sandbox("Codex's read-only sandbox", []), ["codex", "sandbox", "--permission-profile", ":read-only", "--"]
    places = " ".join(f"(subpath {json.dumps(path, ensure_ascii=False)})" for path in guarded)
    seatbelt = ["sandbox-exec", "-p", f"(version 1) (allow default) (deny file-write* {places})"]
    yield Sandbox("sandbox-exec", seatbelt), seatbelt


def find(repo: Repo, runner: str) -> Sandbox | None:
    """The first sandbox in which the probe runs. The probe tries to create a file in the work tree and in `.git`."""
    name = f".workflow-probe-{os.urandom(6).hex()}"
    targets = [os.path.join(place, name) for place in dict.fromkeys((repo.work_tree, repo.git_dir, repo.common_dir))]
    for sandbox, entrance in _candidates(repo, runner):
        if not shutil.which(entrance[0]):
            continue
        try:
            said = subprocess.run(
                [*entrance, "sh", "-c", _PROBE, "probe", *targets], cwd=repo.work_tree, env=detached_environment(),
                stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_SECONDS, check=False,
            ).stdout  # fmt: skip
        except subprocess.TimeoutExpired:
            said = b""
        for target in filter(os.path.exists, targets):
            os.unlink(target)
            sandbox.leak = os.path.relpath(os.path.dirname(target), repo.work_tree)
        if sandbox.leak or b"probed" in said:
            return sandbox
    return None
