"""Setting an agent host up, and taking that away again.

The clone keeps a receipt for each host: whether the set-up is shared, the runners that it set, and what each file
held before, so that uninstalling gives back the same bytes.
"""

import json
from collections.abc import Iterator
from importlib.util import find_spec

from gitflow_state.actions import setup
from gitflow_state.actions.context import Context
from gitflow_state.agenda.reading import next_action
from gitflow_state.errors import BadInput, WorkflowError
from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo
from gitflow_state.hosts import catalog
from gitflow_state.hosts.host_files import Files
from gitflow_state.hosts.settings import Part, meaning
from gitflow_state.state import layout, local
from gitflow_state.store.lock import locked
from gitflow_state.values import Json, listed
from gitflow_state.workspace.excludes import exclude

_REVIEWERS = ("review-spec", "review-plan", "review-implement")
_TRUST = {
    "claude": "",
    "codex": " Trust the project there, then its hooks with /hooks: until then Codex skips them.",
    "gemini": " Trust the folder there: until then Gemini CLI skips its hooks.",
}


def _receipts(repo: Repo) -> dict[str, Json]:
    try:
        return dict(json.loads(local.read(local.path(repo, "agents.json")) or "{}"))
    except ValueError:  # without it, uninstalling still finds our parts; only the files' old layout is lost
        return {}


def _keep(repo: Repo, receipts: dict[str, Json]) -> None:
    local.write(local.path(repo, "agents.json"), json.dumps(receipts).encode(), 0o600)  # settings can hold secrets


def _parts(host: str, shared: bool) -> list[Part]:
    if host not in catalog.HOSTS:
        raise BadInput("unknown_host", f"there is no host '{host}'", hint=f"name one of {listed(catalog.HOSTS)}")
    return catalog.parts(host, shared)


def _planned(repo: Repo, host: str, shared: bool) -> tuple[Files, list[str]]:
    """The changes that installing makes in one worktree, and what the user should know of them."""
    files, notes = Files(repo), []
    if shared:  # it takes the place of this clone's own set-up
        team = {part.path for part in _parts(host, True)}
        for part in _parts(host, False):
            if part.path not in team:
                files.after[part.path] = part.remove(files.text(part.path))
    for part in _parts(host, shared):
        if part.is_server and not find_spec("mcp"):
            notes.append("The MCP server is optional: install gitflow-state[mcp] and run this again to add it.")
        elif not files.add(part, shared):
            notes.append(f"The MCP server was left out, because {part.path} is tracked; --shared adds it.")
    return files, notes


def _write(repo: Repo, receipts: dict[str, Json], host: str, files: Files) -> None:
    receipt = receipts[host]
    originals = receipt["originals"].setdefault(files.name, {})
    for path in files.changed():
        originals.setdefault(path, files.before[path])
    ours = [files.real(path) for path, text in files.after.items() if text is not None and not files.is_tracked(path)]
    hidden = {*receipt["hidden"], *(path for path in ours if not path.startswith("../"))}
    receipt["hidden"] = [] if receipt["shared"] else sorted(hidden)
    _keep(repo, receipts)
    exclude(repo, host, receipt["hidden"])
    files.save()


def _other_worktrees(repo: Repo) -> list[str]:
    return [worktree.path for worktree in worktrees.present(repo) if worktree.path != repo.top]


def _reach(repo: Repo, receipts: dict[str, Json], host: str, path: str) -> list[str]:
    """A fault in another worktree's files is worth a word, and stops nothing."""
    try:
        with Repo(path) as there:
            _write(repo, receipts, host, _planned(there, host, False)[0])
    except WorkflowError as error:
        return [f"{catalog.HOSTS[host]} is not set up in {path}: {error.message}"]
    return []


def check(ctx: Context, host: str, shared: bool = False) -> None:
    """Raise what `install` would, and change nothing."""
    _planned(ctx.repo, host, shared)


def install(ctx: Context, host: str, shared: bool = False) -> Json:
    """Write the host's skills and hooks. Unless `shared`, Git ignores them, and every worktree gets them."""
    repo = ctx.repo
    with locked(repo):
        receipts = _receipts(repo)
        receipt = receipts.get(host, {"shared": False, "runners": [], "hidden": [], "originals": {}})
        files, notes = _planned(repo, host, shared := shared or receipt["shared"])
        if shared and host in receipts and not receipt["shared"]:
            _remove_elsewhere(repo, host, receipt)
        receipts[host] = {**receipt, "shared": shared}
        unset = [] if repo.config("workflow.runner.default") else [f"workflow.runner.{name}" for name in _REVIEWERS]
        unset = [key for key in unset if not repo.config(key)]
        receipts[host]["runners"] = sorted({*receipt["runners"], *unset})
        _write(repo, receipts, host, files)
        for key in unset:
            repo.git("config", "--local", key, host)
        for path in () if shared else _other_worktrees(repo):
            notes += _reach(repo, receipts, host, path)
    name = catalog.HOSTS[host]
    if unset:
        notes.insert(0, f"{name} is now the reviewers' runner.")
    if shared and (new := [path for path in files.changed() if files.after[path] is not None]):
        places = " ".join(sorted({path.partition("/")[0] for path in new}))
        notes.append(f"To commit it for the team, stage the new files in {places} and run `git workflow allow`.")
    if setup.is_initialized(repo):
        setup.equip(ctx)
    else:
        notes.append("The hooks do nothing until you run `git workflow init`.")
    notes.append(f"Open a new chat, so that {name} loads the skill and the hooks.{_TRUST[host]}")
    return _answer(ctx, host, "installed", files, notes, shared=shared)


def _answer(ctx: Context, host: str, status: str, files: Files, notes: list[str], **more: object) -> Json:
    upcoming = next_action(ctx.state()) if setup.is_initialized(ctx.repo) else None
    answer = {"id": layout.PROJECT_ID, "revision": None, "status": status, "host": host, "files": files.changed()}
    return {**answer, **more, "setUp": notes, "next": upcoming}


def equip_worktree(ctx: Context, path: str) -> list[str]:
    """Give a new worktree this clone's untracked set-ups. Returns what went wrong. Do not hold the lock."""
    with locked(ctx.repo):
        receipts = _receipts(ctx.repo)
        hosts = [host for host, receipt in receipts.items() if not receipt["shared"]]
        return [note for host in hosts for note in _reach(ctx.repo, receipts, host, path)]


def _stripped(repo: Repo, host: str, receipt: Json, shared: bool) -> Files:
    files = Files(repo)
    originals = receipt.get("originals", {}).get(files.name, {})
    for part in (*_parts(host, False), *(_parts(host, True) if shared else ())):
        tracked = files.is_tracked(part.path)
        if tracked and not shared:
            continue
        # A server's entry bears no mark, and the user may have written the same one before.
        before = originals.get(part.path, text := files.text(part.path))
        if tracked or not (receipt and part.is_server and part.remove(before) != before):
            files.after[part.path] = part.remove(text)
    for path in files.changed():
        if originals.get(path) is not None and meaning(path, originals[path]) == meaning(path, files.after[path]):
            files.after[path] = originals[path]
    return files


def _remove_elsewhere(repo: Repo, host: str, receipt: Json) -> None:
    planned = []
    for path in _other_worktrees(repo):
        with Repo(path) as there:
            try:
                planned.append(_stripped(there, host, receipt, False))
            except BadInput as error:
                error.message = f"in {path}, {error.message}"
                raise
    for files in planned:
        files.save()


def uninstall(ctx: Context, host: str, shared: bool = False) -> Json:
    """Remove what `install` added. Tracked files change only if this clone shared the set-up, or with `shared`."""
    repo = ctx.repo
    with locked(repo):
        receipts = _receipts(repo)
        receipt = receipts.pop(host, {})
        files = _stripped(repo, host, receipt, shared or receipt.get("shared", False))
        _remove_elsewhere(repo, host, receipt)
        files.save()
        exclude(repo, host, [])
        for key in receipt.get("runners", []):
            repo.run("config", "--local", "--fixed-value", "--unset-all", key, host)
        _keep(repo, receipts)
    left = _is_shared(Files(repo), host)
    notes = ["The team's tracked set-up stays; --shared removes it."] if left else []
    return _answer(ctx, host, "uninstalled", files, notes)


def uninstall_local(ctx: Context) -> None:
    """Remove each set-up that belongs to this clone alone."""
    for host, receipt in _receipts(ctx.repo).items():
        if not receipt["shared"]:
            uninstall(ctx, host)


def _is_shared(files: Files, host: str) -> bool:
    skill = next(part for part in _parts(host, True) if part.path.endswith("/git-workflow/SKILL.md"))
    return files.is_tracked(skill.path) and skill.remove(text := files.text(skill.path)) != text


def faults(repo: Repo) -> Iterator[Json]:
    """For `doctor`: each set-up in this worktree that is not what this version writes."""
    if repo.top is None:
        return
    receipts, files = _receipts(repo), Files(repo)
    for host, name in catalog.HOSTS.items():
        shared = receipts.get(host, {}).get("shared", False)
        try:
            shared = shared or _is_shared(files, host)
            parts = [part for part in _parts(host, shared) if not part.is_server and (shared or host in receipts)]
            lines = [part.path for part in parts if part.add(text := files.text(part.path)) != text]
        except BadInput as error:
            lines = [error.message] if shared or host in receipts else []
        if lines:
            hint = f"run `git workflow agent install {host}{' --shared' * shared}`, then open a new chat"
            message = f"the skill or the hooks for {name} are outdated or missing"
            yield {"code": "agent_outdated", "message": message, "hint": hint, "lines": lines}


def repair(ctx: Context) -> None:
    """Write this clone's untracked set-ups again. Shared files are the team's to change."""
    if ctx.repo.top:
        equip_worktree(ctx, ctx.repo.top)
