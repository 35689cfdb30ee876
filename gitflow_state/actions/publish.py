"""`task publish`: hands a finished Task to the forge."""

import os

from gitflow_state.actions import sync
from gitflow_state.actions.context import Context
from gitflow_state.actions.news import pull_requests
from gitflow_state.actions.refresh import refresh_task
from gitflow_state.errors import Broken, Refusal
from gitflow_state.git.repo import Repo
from gitflow_state.model.project import Policy
from gitflow_state.model.task import FINISHING, Task
from gitflow_state.rules import branching, tasks
from gitflow_state.sharing import landings
from gitflow_state.sharing.forges import known
from gitflow_state.sharing.remotes import Remote
from gitflow_state.state.bases import base_name, home_tip
from gitflow_state.values import Json
from gitflow_state.views.markdown import task_markdown
from gitflow_state.workspace import branches


def publish(ctx: Context, task_id: str | None = None, remote_name: str | None = None) -> Json:
    """Sync, push the Task's branch, and open or update its pull request.

    A Task that was merged here can be published too, if the base is protected.
    """
    repo = ctx.repo
    task = ctx.task(ctx.snapshot(), task_id, *FINISHING)
    _require_ready(task, ctx.snapshot().project.policy)
    remote = Remote(repo, remote_name)
    # first, because the remote may judge the branch by the state
    report = sync.exchange(ctx, remote)
    ctx.expected_revision, synced = None, ctx.state().commit
    if ctx.task(ctx.snapshot(), task.id).status != "merged":
        refresh_task(ctx, task.id)
    if _make_way(ctx, remote, ctx.task(ctx.snapshot(), task.id)):
        refresh_task(ctx, task.id)
    if ctx.state().commit != synced:  # the check that the push sets off must find what was mended
        sync.exchange(ctx, remote)
    seen = ctx.task(ctx.snapshot(), task.id)
    _require_ready(seen, ctx.snapshot().project.policy)
    assert seen.branch and seen.work
    state = ctx.state()
    base = base_name(state, seen.base_branch)
    home = home_tip(state, base)
    request: Json = {"title": seen.title, "body": task_markdown(seen.dump())}
    about = {"branch": seen.branch, "base": base, "title": seen.title, "pullRequest": request}
    if home and seen.status in ("accepted", "merged") and landings.find(state, seen, home, ""):
        if task.status != "merged":  # it has only now come to light
            return ctx.outcome(seen.id, **report, **about, remoteSays=[], alreadyLanded=True)
        raise Refusal(
            "already_landed", f"the home base has {seen.id} already", hint="run `git workflow next`"
        )
    said = _push(ctx, remote, seen)
    request |= _open_pull_request(ctx, remote, seen, report["warnings"])
    if seen.status != "merged":
        with ctx.transaction("task publish") as tx:
            head, number = seen.work.head, request.get("number")
            branching.publish(ctx.unchanged(tx, seen), remote.label, head, home, number)
        report["warnings"] += sync.exchange(ctx, remote)["warnings"]
    report["waits"] = []
    return ctx.outcome(seen.id, **report, **about, remoteSays=said)


def _open_pull_request(ctx: Context, remote: Remote, task: Task, warnings: list[str]) -> Json:
    """Return its number and address. Where it cannot be opened, a person can still do that."""
    forge = known.find(ctx.repo, remote.name)
    if forge is None:
        return {}
    try:
        pull, is_new = pull_requests.open_or_update(forge, ctx.state(), task)
    except Broken as error:
        if error.code != "forge_missing" and ctx.state().settings["acceptance"] == "forge":
            error.message = f"{task.branch} is pushed, but {error.message}"
            raise
        warnings.append(f"{error.message}; {error.hint}")
        return {}
    return {"number": pull.number, "address": pull.address, "isNew": is_new}


def _require_ready(task: Task, policy: Policy) -> None:
    """Before its acceptance, a Task is published only where a teammate may have to decide on it."""
    if (policy.acceptance == "forge" or policy.approvers) and task.status not in (
        "accepted",
        "merged",
    ):
        tasks.require_status(task, *FINISHING)
        return
    tasks.require_status(task, "accepted", "merged")
    if task.acceptance is None:
        raise Refusal(
            "not_accepted",
            f"{task.id} is part of {task.milestone_id}, and no person has accepted it yet",
            hint="`git workflow next` says what that needs",
        )


def _make_way(ctx: Context, remote: Remote, seen: Task) -> bool:
    """Before a first publication, deal with a branch of that name on the remote.

    True if it must be taken in.

    If it holds none of this Task's commits it is someone else's, and the Task's branch takes
    another name.
    """
    repo = ctx.repo
    if seen.status == "merged" or seen.publication or not remote.is_configured:
        return False
    assert seen.branch and seen.work
    found = remote.look(seen.branch)
    theirs = found.get(f"refs/heads/{seen.branch}")
    if theirs is None:
        return False
    remote.fetch(found)
    if repo.is_ancestor(theirs, seen.work.head) or _was_ours(repo, seen.branch, theirs):
        return False
    shared = [commit for commit in seen.work.commits if repo.is_ancestor(commit, theirs)]
    with ctx.transaction("task publish") as tx:
        task = ctx.unchanged(tx, seen)
        if shared:
            branching.publish(task, remote.label, shared[-1], None)
        else:
            name = branches.free_name(tx.state, task)
            repo.git("branch", "--move", seen.branch, name)
            branching.rename(task, name)
            ctx.warnings.append(
                f"{remote.label} has other work on {seen.branch}, so this is now {task.branch}"
            )
    return bool(shared)


def _was_ours(repo: Repo, branch: str, commit: str) -> bool:
    """Has the branch been at this commit here, as when it was pushed by hand and then rebased?"""
    return (
        commit in repo.run("rev-list", "--walk-reflogs", f"refs/heads/{branch}", "--").text.split()
    )


def _push(ctx: Context, remote: Remote, task: Task) -> list[str]:
    """Push the branch.

    Return what the remote said, which on a forge is the address for a pull request.
    """
    assert task.branch and task.work
    repo, ref = ctx.repo, f"refs/heads/{task.branch}"
    source = ref if repo.tip(task.branch) == task.work.head else task.work.head
    options = ["--quiet"]
    if (theirs := remote.look(task.branch).get(ref)) and _may_replace(repo, task, theirs):
        options.append(f"--force-with-lease={ref}:{theirs}")
    if remote.is_configured and source == ref:
        options.append("--set-upstream")
    if repo.hooks_muted and os.path.isdir(f"{repo.common_dir}/lfs/objects"):  # no hook will do it
        repo.git("lfs", "push", remote.name, task.work.head)
    result = repo.run("push", *options, "--", remote.name, f"{source}:{ref}")
    lines = [
        line.strip() for line in result.err.decode(errors="replace").splitlines() if line.strip()
    ]
    if not result.ok:
        raise Refusal(
            "push_rejected",
            f"cannot push {task.branch} to {remote.label}",
            lines=lines,
            hint=(
                "if others have just pushed to it, run the command again; else fix what Git reports"
            ),
        )
    said = (line.removeprefix("remote:").strip() for line in lines if line.startswith("remote:"))
    return [text for text in said if text]


def _may_replace(repo: Repo, task: Task, theirs: str) -> bool:
    """May a rebased branch replace this head?

    Only one that it has had, never what someone else pushed.
    """
    assert task.branch
    if task.publication and theirs in (task.publication.head, task.publication.taken):
        return True
    return _was_ours(repo, task.branch, theirs)
