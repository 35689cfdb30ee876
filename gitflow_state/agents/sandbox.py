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
from gitflow_state.values import digest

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


def fingerprint(path: str) -> str:
    """Any write changes it, since no process can set a file's change time."""
    try:
        about = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return "absent"
    return f"{about.st_mode} {about.st_size} {about.st_ctime_ns}"


def seal(repo: Repo, *, tracked_only: bool = False) -> dict[str, str]:
    """HEAD, the index, and every file that differs from them; also untracked files, Git's config and its hooks."""
    index, head = repo.start("ls-files", "-z", "--stage", "-v"), repo.start("symbolic-ref", "-q", "HEAD")
    changed, untracked = worktrees.status(repo)
    found = {"HEAD": f"{head.finish().text} {repo.head()}", "the index": digest(index.succeed().text)}
    if not tracked_only:
        hooks = os.listdir(repo.hooks_dir) if os.path.isdir(repo.hooks_dir) else []
        own = [
            f"{repo.common_dir}/config",
            f"{repo.common_dir}/info/exclude",
            *(f"{repo.hooks_dir}/{n}" for n in hooks),
        ]
        changed += untracked + [os.path.relpath(path, repo.work_tree) for path in own]
    return found | {path: fingerprint(os.path.join(repo.work_tree, path)) for path in changed}


def broken(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return sorted(name for name in before.keys() | after.keys() if before.get(name) != after.get(name))
