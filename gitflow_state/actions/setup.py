"""`init` and `uninstall`."""

import os

from gitflow_state.actions import policy
from gitflow_state.actions.context import Context
from gitflow_state.agenda.reading import next_action
from gitflow_state.errors import BadInput, Broken
from gitflow_state.evidence import proposal, riders
from gitflow_state.formats.approvers import read_approvers
from gitflow_state.git.repo import Repo
from gitflow_state.guard import wiring
from gitflow_state.model.knowledge import KnowledgeMap
from gitflow_state.model.project import Policy, Project, StandingRule
from gitflow_state.rules.policy import require_usable
from gitflow_state.state import everyday, layout, local
from gitflow_state.state.bases import home_ref
from gitflow_state.state.reader import is_initialized
from gitflow_state.store import notes
from gitflow_state.store.lock import locked
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json
from gitflow_state.workspace import documents, hooks

OLDEST_GIT = (2, 39)


def require_recent_git(repo: Repo) -> None:
    version = repo.git("version").split()[2]
    if tuple(int(part) for part in version.split(".")[:2]) < OLDEST_GIT:
        raise Broken("git_too_old", f"this is Git {version}", hint="install Git 2.39 or newer")


def usual_base(repo: Repo) -> str:
    for remote in ("upstream", "origin"):
        if default := repo.run("symbolic-ref", "-q", f"refs/remotes/{remote}/HEAD").text:
            return default.removeprefix(f"refs/remotes/{remote}/")
    for name in ("main", "master"):
        if repo.tip(name):
            return name
    if repo.branch:
        return repo.branch
    raise BadInput(
        "detached_head",
        "HEAD is detached, so the base branch is unknown",
        hint="pass --base BRANCH",
    )


def init(
    ctx: Context,
    approval: str | None = None,
    approvers: str | None = None,
    base: str | None = None,
    landing: str | None = None,
    checks: list[str] | None = None,
    light: bool = False,
) -> Json:
    """Create the state and install the hooks.

    Without `checks`, the first run proposes those that it finds. `light` adds the standing rule
    `everyday`. On a later run, a different option opens a policy gate.
    """
    repo = ctx.repo
    require_recent_git(repo)
    signers = read_approvers(approvers) if approvers else None
    given = {"approval": approval, "approvers": signers, "landing": landing, "base": base}
    wanted: Json = {key: value for key, value in given.items() if value}
    if checks is not None:
        wanted["checks"] = [check for check in checks if check.strip()]
    if light:
        wanted["standing"] = [_everyday_rule().dump()]
    created = not is_initialized(repo) and _create(ctx, wanted)
    if not created and (wanted or ctx.state().knowledge_map()["status"] == "rejected"):
        with ctx.transaction("init") as tx:
            if light:
                wanted |= policy.with_rule(tx, _everyday_rule())
            if wanted:
                policy.propose(tx, wanted)
            if tx.knowledge.status == "rejected":
                documents.propose_scan(tx, repo.head())
    equip(ctx)
    if signers:
        local.pin(repo, signers)
    state = ctx.state()
    asked = layout.PROJECT_ID if state.entry(layout.PROJECT_ID) else layout.MAP_ID
    answer = ctx.outcome(asked, created=created)
    if answer["next"]["action"] == "idle":
        answer["next"] = next_action(state)
    return {
        **answer,
        "projectId": state.settings["projectId"],
        "setUp": wiring.remedy(repo, wiring.unwired(repo)),
    }


def _everyday_rule() -> StandingRule:
    return StandingRule(
        name=everyday.NAME,
        paths=["**"],
        excepted=everyday.SENSITIVE,
        max_lines=everyday.MOST_LINES,
        accept="person",
    )


def _create(ctx: Context, wanted: Json) -> bool:
    repo = ctx.repo
    base = wanted.get("base") or usual_base(repo)
    first = Policy.parse({"checks": proposal.checks(repo), **wanted, "base": base}, "policy")
    require_usable(first)
    policy.require_branch(repo, first.base)
    with locked(repo):
        if is_initialized(repo):
            return False
        tx = Transaction(repo, None, ctx.actor, "init")
        tx.via = ctx.via
        project_id = os.urandom(12).hex()
        baseline = _baseline(repo, first.base)
        tx.add(
            Project(
                project_id=project_id,
                policy=first,
                baseline=baseline,
                open_work=_open_work(repo, baseline),
                hook_directories=_hook_directories(repo),
            )
        )
        tx.add(KnowledgeMap(project_id=project_id))
        documents.propose_scan(tx, repo.head())
        riders.add_to_gates(tx, tx.commit())
    return True


def _baseline(repo: Repo, base: str) -> list[str]:
    """The base and the home base."""
    home = home_ref(repo, base)
    return sorted({tip for tip in (repo.tip(base), home and repo.objects.id(home)) if tip})


def _open_work(repo: Repo, baseline: list[str]) -> list[str]:
    """HEAD and each branch and tag, unless the baseline contains it."""
    apart = [f"--no-merged={tip}" for tip in baseline]
    names = repo.git(
        "for-each-ref", "--format=%(objectname)", *apart, "refs/heads", "refs/remotes", "refs/tags"
    ).split()
    if (head := repo.head()) and not any(repo.is_ancestor(head, tip) for tip in baseline):
        names.append(head)
    return sorted({commit for name in names if (commit := repo.objects.id(name + "^{commit}"))})


def _hook_directories(repo: Repo) -> list[str]:
    """List where in the work tree a hook manager keeps its files, or would if it came later."""
    found = {".husky"}
    directory = os.path.relpath(
        os.path.dirname(wiring.caller_path(repo, "pre-commit")), repo.directory
    )
    if repo.top and wiring.is_managed(repo) and directory.partition("/")[0] not in ("..", ".git"):
        found.add(directory)
    return sorted(found)


def equip(ctx: Context) -> None:
    """Give this clone all that it needs beside the state: a name, the hooks, and notes in `git
    log`.
    """
    repo = ctx.repo
    with locked(repo):
        before = hooks.set_aside(repo)
        hooks.install(repo)
        ctx.warnings += [
            "another tool has overwritten a hook, so your earlier one no longer runs. It is now"
            f" {file}"
            for file in sorted(hooks.set_aside(repo) - before)
        ]
        notes.show_in_log(repo)
        local.name_clone(repo)  # last, since `sync` takes a named clone to be equipped


def show_notes(ctx: Context) -> None:
    """Make `git log` show the notes, in a clone that gets no hooks."""
    with locked(ctx.repo):
        notes.show_in_log(ctx.repo)


def uninstall(ctx: Context) -> Json:
    """Restore the hooks and the configuration. The state and the notes stay."""
    with locked(ctx.repo):
        hooks.remove(ctx.repo)
        ctx.repo.run(
            "config",
            "--local",
            "--fixed-value",
            "--unset-all",
            "notes.displayRef",
            layout.NOTES_REF,
        )
    kept = [ref for ref in (layout.STATE_REF, layout.NOTES_REF) if ctx.repo.objects.id(ref)]
    left = {"kept": kept, "setAside": sorted(hooks.set_aside(ctx.repo))}
    return {
        "id": layout.PROJECT_ID,
        "revision": None,
        "status": "uninstalled",
        **left,
        "next": None,
    }
