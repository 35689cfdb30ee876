"""Recognises that accepted work has reached the base, however it got there."""

from gitflow_state.actions import exceptions
from gitflow_state.actions.context import Context
from gitflow_state.errors import Refusal
from gitflow_state.git import changes
from gitflow_state.git.revisions import parse_range
from gitflow_state.model.exception import Edit
from gitflow_state.model.task import Task
from gitflow_state.rules import tasks
from gitflow_state.sharing.landings import difference, find, record
from gitflow_state.state import local
from gitflow_state.state.bases import home_tip
from gitflow_state.values import Json


def recognise(ctx: Context, task_id: str) -> bool:
    """Record an accepted Task as merged if the home base or the local base has it."""
    snapshot = ctx.snapshot()
    state, seen = snapshot.state, snapshot.get(Task, task_id)
    if seen.status != "accepted" or state.linked("diverged", task_id):
        return False
    home, policy = home_tip(state), snapshot.project.policy
    bases = dict.fromkeys([home, ctx.repo.tip(policy.base) if policy.landing == "local" or not home else None])
    landing = next(filter(None, (find(state, seen, base, snapshot.now) for base in bases if base)), None)
    is_watching = seen.publication and local.is_trusted(ctx.repo, seen.definition_hash())
    if landing or (is_watching and seen.publication and seen.publication.home_seen != home):
        with ctx.transaction("refresh") as tx:
            task = ctx.unchanged(tx, seen)
            if landing:
                record(tx, task, landing)
            elif task.publication:
                task.publication.home_seen = home
    return landing is not None


def declare(ctx: Context, commits: str, task_id: str | None = None) -> Json:
    """Record that a commit, or a range, landed an accepted Task. If it is not the same change, a person decides."""
    snapshot, repo = ctx.snapshot(), ctx.repo
    state, seen = snapshot.state, ctx.task(snapshot, task_id, "accepted")
    (tip, *_), excluded = parse_range(repo, commits)
    if seen.landing and repo.is_ancestor(seen.landing.commit, tip):
        return ctx.outcome(seen.id, commit=seen.landing.commit)
    tasks.require_status(seen, "accepted")
    base = state.settings["base"]
    if not any(head and repo.is_ancestor(tip, head) for head in (home_tip(state), repo.tip(base))):
        raise Refusal("not_on_base", f"{tip[:12]} is not on {base}", hint="run `git fetch`, and name a commit of it")
    if landing := find(state, seen, tip, snapshot.now):
        with ctx.transaction("task merge --landed") as tx:
            record(tx, ctx.unchanged(tx, seen), landing)
        return ctx.outcome(seen.id, commit=landing.commit)
    assert seen.result
    before = excluded[0] if excluded else repo.objects.id(tip + "^")
    run = changes.commits(repo, [tip], [*excluded, before])[::-1]
    if not before or not run or repo.is_ancestor(tip, seen.result.base):
        raise Refusal(
            "not_a_landing", f"{commits} holds no commit that is newer than the Task", hint=f"see `git log {base}`"
        )
    edits = [Edit(path=path, old=old, new=new) for one in run for path, (old, new) in one.changes.items()]
    difference = difference(repo, seen.result, before, tip)
    with ctx.transaction("task merge --landed") as tx:
        reason = f"{ctx.unchanged(tx, seen).id} landed with a difference"
        gate = exceptions.ask(tx, reason, before, [one.id for one in run], edits, lands=seen.id, difference=difference)
    return ctx.outcome(gate.id, task=seen.id)
