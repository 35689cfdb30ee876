"""Setting an agent host up, and taking that away again."""

from gitflow_state.actions import setup
from gitflow_state.actions.context import Context
from gitflow_state.agenda.reading import next_action
from gitflow_state.errors import BadInput
from gitflow_state.git.repo import Repo
from gitflow_state.hosts import gemini, installation, user_hooks
from gitflow_state.hosts.host import Setup
from gitflow_state.hosts.host_files import Files
from gitflow_state.hosts.installation import Receipt
from gitflow_state.hosts.known import HOSTS, SETUPS
from gitflow_state.state import layout, local
from gitflow_state.state.reader import is_initialized
from gitflow_state.store.lock import locked
from gitflow_state.values import Json, listed
from gitflow_state.workers.runners import REVIEWERS
from gitflow_state.workspace.excludes import exclude


def _host(name: str) -> Setup:
    if name not in SETUPS:
        raise BadInput(
            "unknown_host", f"there is no host '{name}'", hint=f"name one of {listed(SETUPS)}"
        )
    return SETUPS[name]


def check(ctx: Context, host: str, shared: bool = False) -> None:
    """Raise what `install` would, and change nothing."""
    installation.planned(ctx.repo, _host(host), shared)


def install(ctx: Context, host: str, shared: bool = False, user: bool = False) -> Json:
    """Write the host's skills and hooks.

    Unless `shared`, Git ignores them, and every worktree gets them. `user` also puts hooks for
    this clone into the user's own settings of Gemini CLI.
    """
    known = _host(host)
    if user and host != "gemini":
        raise BadInput("usage", "only gemini needs --user", hint="leave that option out")
    with locked(ctx.repo):
        user_settings = user_hooks.with_hooks(ctx.repo) if user else None
        receipt = installation.receipts(ctx.repo).get(host)
        shared = shared or bool(receipt and receipt.shared)
        files, notes = _install(ctx.repo, known, receipt, shared)
        if user:
            user_hooks.install(ctx.repo, user_settings)
            notes.append(f"Hooks in {gemini.user_settings()} serve chats in this clone's folders.")
    if shared and (written := [path for path in files.changed() if files.after[path] is not None]):
        places = " ".join(sorted({path.partition("/")[0] for path in written}))
        notes.append(
            f"To commit it for the team, stage the new files in {places} and run `git workflow"
            " allow`."
        )
    if is_initialized(ctx.repo):
        setup.equip(ctx)
    else:
        notes.append("The hooks do nothing until you run `git workflow init`.")
    notes += known.advice()
    return _outcome(ctx, host, "installed", files, notes, shared=shared)


def _install(
    repo: Repo, host: Setup, earlier: Receipt | None, shared: bool
) -> tuple[Files, list[str]]:
    files, notes = installation.planned(repo, host, shared)
    if shared and earlier and not earlier.shared:
        installation.remove_elsewhere(repo, host, earlier)
    unset = [
        f"workflow.runner.{worker}"
        for worker in REVIEWERS
        if host.name in HOSTS and not local.configured_runner(repo, worker)
    ]
    receipt = earlier or Receipt()
    receipt.shared = shared
    receipt.runners = sorted({*receipt.runners, *unset})
    installation.write(repo, host, receipt, files)
    for key in unset:
        repo.git("config", "--local", key, host.name)
    if unset:
        notes.insert(0, f"{host.title} is now the reviewers' runner.")
    if not shared:
        for path in installation.other_worktrees(repo):
            notes += installation.write_in(repo, host, receipt, path)
    return files, notes


def uninstall(ctx: Context, host: str, shared: bool = False) -> Json:
    """Remove what `install` added.

    Tracked files change only if this clone shared the set-up, or with `shared`.
    """
    repo, known = ctx.repo, _host(host)
    with locked(repo):
        receipt = installation.receipts(repo).get(host)
        files = installation.stripped(
            repo, known, receipt, shared or bool(receipt and receipt.shared)
        )
        if host == "gemini":
            user_hooks.uninstall(repo)
        installation.remove_elsewhere(repo, known, receipt)
        files.save()
        exclude(repo, host, [])
        if receipt:
            for key in receipt.runners:
                repo.run("config", "--local", "--fixed-value", "--unset-all", key, host)
        installation.keep_receipt(repo, known, None)
    notes = []
    if installation.is_shared(Files(repo), known):
        notes.append("The team's tracked set-up stays; --shared removes it.")
    return _outcome(ctx, host, "uninstalled", files, notes)


def uninstall_local(ctx: Context) -> None:
    """Remove each set-up that belongs to this clone alone."""
    for host, receipt in installation.receipts(ctx.repo).items():
        if not receipt.shared:
            uninstall(ctx, host)
        elif host == "gemini":
            user_hooks.uninstall(ctx.repo)


def _outcome(
    ctx: Context, host: str, status: str, files: Files, notes: list[str], **more: object
) -> Json:
    upcoming = next_action(ctx.state()) if is_initialized(ctx.repo) else None
    about = {
        "id": layout.PROJECT_ID,
        "revision": None,
        "status": status,
        "host": host,
        "files": files.changed(),
    }
    return {**about, **more, "setUp": notes, "next": upcoming}
