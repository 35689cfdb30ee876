"""`task publish`: hands an accepted Task to the forge."""

from gitflow_state.actions import landed, sync
from gitflow_state.actions.context import Context
from gitflow_state.actions.refresh import refresh_task
from gitflow_state.actions.remotes import Remote
from gitflow_state.errors import Refusal
from gitflow_state.guard.commits import home_tip
from gitflow_state.model.task import Publication, Task
from gitflow_state.rules import tasks
from gitflow_state.values import Json


def publish(ctx: Context, task_id: str | None = None, remote_name: str | None = None) -> Json:
    """Sync, and push the Task's branch. A Task that was merged here can be published too, if the base is protected."""
    repo = ctx.repo
    task = ctx.task(ctx.snapshot(), task_id, "accepted")
    _require_accepted(task)
    remote = Remote(repo, remote_name)
    report = sync.exchange(ctx, remote)  # first, because the remote may judge the branch by the state
    ctx.expected_revision = None
    if ctx.task(ctx.snapshot(), task.id).status != "merged":
        refresh_task(ctx, task.id)
    seen = ctx.task(ctx.snapshot(), task.id)
    _require_accepted(seen)
    assert seen.branch and seen.work
    state, home = ctx.state(), home_tip(ctx.state())
    about = {"branch": seen.branch, "base": state.settings["base"], "title": seen.title}
    if home and landed.find(state, seen, home, ""):
        raise Refusal("already_landed", f"the home base has {seen.id} already", hint="run `git workflow next`")
    said = _push(ctx, remote, seen)
    if seen.status == "accepted":
        with ctx.transaction("task publish") as tx:
            ctx.unchanged(tx, seen).publication = Publication(remote=remote.label, head=seen.work.head, home_seen=home)
        report["warnings"] += sync.exchange(ctx, remote)["warnings"]
    return ctx.outcome(seen.id, **report, **about, remoteSays=said)


def _require_accepted(task: Task) -> None:
    tasks.require_status(task, "accepted", "merged")
    if task.acceptance is None:
        raise Refusal(
            "not_accepted",
            f"{task.id} waits for the acceptance of {task.milestone_id}",
            hint=f"`git workflow next --id {task.milestone_id}` says what that needs",
        )


def _push(ctx: Context, remote: Remote, task: Task) -> list[str]:
    """Returns what the remote said, which on a forge is the address for a pull request.

    A rebased branch replaces only the head that was published before, never a commit that someone else pushed.
    """
    assert task.branch and task.work
    ref = f"refs/heads/{task.branch}"
    source = ref if ctx.repo.tip(task.branch) == task.work.head else task.work.head
    replaced = task.publication and remote.look(task.branch).get(ref) == task.publication.head
    lease = [f"--force-with-lease={ref}:{task.publication.head}"] if task.publication and replaced else []
    upstream = ["--set-upstream"] if remote.is_configured and source == ref else []
    result = ctx.repo.run("push", "--quiet", *lease, *upstream, "--", remote.name, f"{source}:{ref}")
    lines = [line.strip() for line in result.err.decode(errors="replace").splitlines() if line.strip()]
    if not result.ok:
        raise Refusal(
            "push_rejected",
            f"cannot push {task.branch} to {remote.label}",
            lines=lines,
            hint="if others pushed to it, run `git workflow task reopen` and pull; else fix what Git reports",
        )
    return [text for line in lines if line.startswith("remote:") and (text := line.removeprefix("remote:").strip())]
