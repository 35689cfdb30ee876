"""Records that accepted work has reached the base, however it got there."""

from gitflow_state.actions.context import Context
from gitflow_state.errors import Refusal
from gitflow_state.git import changes
from gitflow_state.git.changes import Commit
from gitflow_state.git.revisions import parse_range
from gitflow_state.model.exception import Exemption, edits_in
from gitflow_state.model.task import Task
from gitflow_state.rules import branching, exceptions, tasks
from gitflow_state.sharing import landings
from gitflow_state.state import local
from gitflow_state.state.bases import base_name, home_tip, local_tip
from gitflow_state.values import Json


def recognise(ctx: Context, task_id: str) -> bool:
    """Record an accepted Task as merged if the home base or the local base has it."""
    snapshot = ctx.snapshot()
    state, seen = snapshot.state, snapshot.get(Task, task_id)
    if seen.status != "accepted" or state.linked("diverged", task_id):
        return False
    home = home_tip(state, seen.base_branch)
    bases = [home]
    if home is None or snapshot.project.policy.landing == "local":
        bases.append(local_tip(state, seen.base_branch))
    for base in filter(None, dict.fromkeys(bases)):
        if landing := landings.find(state, seen, base, snapshot.now):
            with ctx.transaction("refresh") as tx:
                landings.record(tx, ctx.unchanged(tx, seen), landing)
            return True
    has_home_moved = seen.publication and seen.publication.home_seen != home
    if has_home_moved and local.is_home(ctx.repo, seen.home):
        with ctx.transaction("refresh") as tx:
            branching.note_home(ctx.unchanged(tx, seen), home)
    return False


def declare(ctx: Context, commits: str, task_id: str | None = None) -> Json:
    """Record that a commit, or a range, landed an accepted Task.

    If it is not the same change, a person decides.
    """
    snapshot, repo = ctx.snapshot(), ctx.repo
    state, seen = snapshot.state, ctx.task(snapshot, task_id, "accepted")
    (tip, *_), excluded = parse_range(repo, commits)
    if seen.landing and repo.is_ancestor(seen.landing.commit, tip):
        return ctx.outcome(seen.id, commit=seen.landing.commit)
    tasks.require_status(seen, "accepted")
    base = base_name(state, seen.base_branch)
    heads = (home_tip(state, base), local_tip(state, base))
    if not any(head and repo.is_ancestor(tip, head) for head in heads):
        raise Refusal(
            "not_on_base",
            f"{tip[:12]} is not on {base}",
            hint="run `git fetch`, and name a commit of it",
        )
    if landing := landings.find(state, seen, tip, snapshot.now):
        with ctx.transaction("task merge --landed") as tx:
            landings.record(tx, ctx.unchanged(tx, seen), landing)
        return ctx.outcome(seen.id, commit=landing.commit)
    assert seen.result
    before = excluded[0] if excluded else repo.objects.id(tip + "^")
    run = changes.commits(repo, [tip], [*excluded, before])[::-1]
    if not before or not run or repo.is_ancestor(tip, seen.result.base):
        raise Refusal(
            "not_a_landing",
            f"{commits} holds no commit that is newer than the Task",
            hint=f"see `git log {base}`",
        )
    return _ask_about_difference(
        ctx, seen, before, run, landings.difference(repo, seen.result, before, tip)
    )


def _ask_about_difference(
    ctx: Context, seen: Task, before: str, run: list[Commit], difference: list[str]
) -> Json:
    ids, edits = [commit.id for commit in run], edits_in(commit.changes for commit in run)
    with ctx.transaction("task merge --landed") as tx:
        ctx.unchanged(tx, seen)
        reason = f"{seen.id} landed with a difference"
        unanswered = tx.linked(Exemption, "asked", before)
        asked = exceptions.request(
            reason, before, ids, edits, unanswered, tx, lands=seen.id, difference=difference
        )
    return ctx.outcome(asked.id, task=seen.id)
