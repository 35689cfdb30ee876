"""Writes a host's set-up into worktrees, and takes it out again. Hold the lock to change one.

The clone keeps a receipt for each host, so that uninstalling gives back the same bytes.
"""

import json
from dataclasses import asdict, dataclass, field
from importlib.util import find_spec

from gitflow_state.errors import BadInput, WorkflowError
from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo
from gitflow_state.hosts.host import Setup
from gitflow_state.hosts.host_files import Files
from gitflow_state.hosts.known import SETUPS
from gitflow_state.hosts.settings import OwnFile, Part, meaning
from gitflow_state.state import local
from gitflow_state.store.lock import locked
from gitflow_state.workspace.excludes import exclude


@dataclass
class Receipt:
    shared: bool = False
    # the Git settings that were made to name the host
    runners: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)  # the files that Git was told to ignore
    # by worktree, then by path
    originals: dict[str, dict[str, str | None]] = field(default_factory=dict)


def receipts(repo: Repo) -> dict[str, Receipt]:
    try:
        stored = json.loads(local.read(local.path(repo, "agents.json")) or "{}")
    except ValueError:
        # without it, uninstalling still finds our parts; only the files' old layout is lost
        return {}
    return {name: Receipt(**receipt) for name, receipt in stored.items()}


def keep_receipt(repo: Repo, host: Setup, receipt: Receipt | None) -> None:
    kept = {**receipts(repo), host.name: receipt}
    stored = {name: asdict(one) for name, one in kept.items() if one}
    # settings can hold secrets
    local.write(local.path(repo, "agents.json"), json.dumps(stored).encode(), 0o600)


def planned(repo: Repo, host: Setup, shared: bool) -> tuple[Files, list[str]]:
    """Work out what installing changes in one worktree, and what the user should know of that."""
    files, notes = Files(repo), []
    if shared:  # it takes the place of this clone's own set-up
        team = {part.path for part in host.parts(shared=True)}
        for part in host.parts(shared=False):
            if part.path not in team:
                files.after[part.path] = part.remove(files.text(part.path))
    for part in host.parts(shared):
        if part.is_server and not find_spec("mcp"):
            notes.append(
                "The MCP server is optional: install gitflow-state[mcp] and run this again to"
                " add it."
            )
        elif not files.add(part, shared):
            notes.append(
                f"The MCP server was left out, because {part.path} is tracked; --shared adds it."
            )
    return files, notes


def write(repo: Repo, host: Setup, receipt: Receipt, files: Files) -> None:
    """Make planned changes. The receipt comes first, so that an interruption can be undone."""
    originals = receipt.originals.setdefault(files.name, {})
    for other in receipts(repo).values():  # it may have been the first to write a common file
        for path, original in other.originals.get(files.name, {}).items():
            if path in files.after:
                originals.setdefault(path, original)
    for path in files.changed():
        originals.setdefault(path, files.before[path])
    ours = [
        files.real(path)
        for path, text in files.after.items()
        if text is not None and not files.is_tracked(path)
    ]
    hidden = {*receipt.hidden, *(path for path in ours if not path.startswith("../"))}
    receipt.hidden = [] if receipt.shared else sorted(hidden)
    keep_receipt(repo, host, receipt)
    exclude(repo, host.name, receipt.hidden)
    if receipt.shared:
        _reveal(repo, ours)
    files.save()


def _reveal(repo: Repo, paths: list[str]) -> None:
    """Let Git see files for the team that another set-up of this clone has too, and hides."""
    for name, other in receipts(repo).items():
        if name in SETUPS and not set(paths).isdisjoint(other.hidden):
            other.hidden = [path for path in other.hidden if path not in paths]
            keep_receipt(repo, SETUPS[name], other)
            exclude(repo, name, other.hidden)


def other_worktrees(repo: Repo) -> list[str]:
    return [worktree.path for worktree in worktrees.present(repo) if worktree.path != repo.top]


def write_in(repo: Repo, host: Setup, receipt: Receipt, path: str) -> list[str]:
    """Give the worktree at `path` an untracked set-up.

    A fault in its files is returned, and stops nothing.
    """
    try:
        with Repo(path) as there:
            files, _ = planned(there, host, shared=False)
            write(repo, host, receipt, files)
    except WorkflowError as error:
        return [f"{host.title} is not set up in {path}: {error.message}"]
    return []


def equip_worktree(repo: Repo, path: str) -> list[str]:
    """Give a worktree all this clone's untracked set-ups, and return what went wrong.

    This takes the lock.
    """
    faults = []
    with locked(repo):
        for name, receipt in receipts(repo).items():
            if name in SETUPS and not receipt.shared:
                faults += write_in(repo, SETUPS[name], receipt, path)
    return faults


def stripped(repo: Repo, host: Setup, receipt: Receipt | None, shared: bool) -> Files:
    """Work out what uninstalling changes in one worktree.

    Tracked files change only with `shared`. What another set-up needs too stays.
    """
    files = Files(repo)
    originals = receipt.originals.get(files.name, {}) if receipt else {}
    parts = host.parts(shared=False)
    if shared:
        parts += host.parts(shared=True)
    needed = _parts_of_others(repo, files, host)
    for part in parts:
        is_tracked = files.is_tracked(part.path)
        if part in needed or (is_tracked and not shared):
            continue
        text = files.text(part.path)
        if is_tracked or not (receipt and _was_there(part, originals.get(part.path, text))):
            files.after[part.path] = part.remove(text)
    for path in files.changed():
        original = originals.get(path)
        if original is not None and meaning(path, original) == meaning(path, files.after[path]):
            files.after[path] = original
    return files


def _parts_of_others(repo: Repo, files: Files, host: Setup) -> list[Part]:
    """List the parts of the other set-ups that this clone or the team has."""
    installed = receipts(repo)
    return [
        part
        for other in SETUPS.values()
        if other is not host and (other.name in installed or is_shared(files, other))
        for part in other.parts(shared=True)
    ]


def _was_there(part: Part, original: str | None) -> bool:
    """Had the user written this entry before? That of a server bears no mark of ours."""
    return part.is_server and part.remove(original) != original


def remove_elsewhere(repo: Repo, host: Setup, receipt: Receipt | None) -> None:
    """Take the untracked set-up out of the other worktrees: out of all of them, or of none."""
    changes = []
    for path in other_worktrees(repo):
        with Repo(path) as there:
            try:
                changes.append(stripped(there, host, receipt, shared=False))
            except BadInput as error:
                error.message = f"in {path}, {error.message}"
                raise
    for files in changes:
        files.save()


def is_shared(files: Files, host: Setup) -> bool:
    """Does the repository track this set-up? Its first `OwnFile` tells, which no other has."""
    part = next(part for part in host.parts(shared=True) if isinstance(part, OwnFile))
    if not files.is_tracked(part.path):
        return False
    text = files.text(part.path)
    return part.remove(text) != text


def outdated(files: Files, host: Setup, receipt: Receipt | None) -> tuple[list[str], bool]:
    """List what differs from the set-up that this version writes, and whether that is shared."""
    shared = bool(receipt and receipt.shared)
    try:
        shared = shared or is_shared(files, host)
        if not shared and not receipt:
            return [], False
        texts = [(part, files.text(part.path)) for part in host.parts(shared) if not part.is_server]
        return [part.path for part, text in texts if part.add(text) != text], shared
    except BadInput as error:
        if not shared and not receipt:
            return [], False
        return [error.message], shared
