"""Lands an accepted Task on the local base."""

from gitflow_state.actions import landed, refresh
from gitflow_state.actions.context import Context
from gitflow_state.audit import signing
from gitflow_state.errors import Conflict, Refusal
from gitflow_state.git import changes, worktrees
from gitflow_state.guard.coverage import UNATTENDED, Coverage
from gitflow_state.guard.local_base import lacking, require_landed
from gitflow_state.guard.task_commits import own_commits
from gitflow_state.model.task import Landing, Task
from gitflow_state.rules import branching, tasks
from gitflow_state.sharing import landings
from gitflow_state.state.bases import base_name, base_tip, baseline, home_tip, is_base, local_tip
from gitflow_state.state.reader import State
from gitflow_state.store.lock import claim
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json
from gitflow_state.workspace import branches, checkout, landing_commits, leftovers

_MOST_ROUNDS = 20  # other Tasks may land while this one's checks run


def merge(ctx: Context, task_id: str | None = None) -> Json:
    """Merge a moved base in, rerun the checks, and land.

    Running it again finishes an interrupted one.
    """
    task = ctx.task(ctx.snapshot(), task_id, "accepted")
    if task.status == "merged":
        _require_still_there(ctx.state(), task)
    with claim(ctx.repo, f"merge-{task.id}", wait=True):  # `next` offers it in two worktrees
        return _merge(ctx, task)


def _require_still_there(state: State, task: Task) -> None:
    """Refuse to call a Task merged whose work neither the base nor the home base has."""
    base, home = base_tip(state, task.base_branch), home_tip(state, task.base_branch)
    if base and (home is None or lacking(state, [task.id], home)):
        require_landed(state, [task.id], base)


def _merge(ctx: Context, task: Task) -> Json:
    for _ in range(_MOST_ROUNDS):
        if landed.recognise(ctx, task.id):
            continue
        snapshot = ctx.snapshot()
        task = snapshot.get(Task, task.id)
        if task.status == "merged":
            base = base_name(snapshot.state, task.base_branch)
            done = checkout.return_to_base(ctx.repo, task.branch, base)
            done += leftovers.sweep(snapshot.state)
            return ctx.outcome(task.id, commit=task.landing and task.landing.commit, done=done)
        tasks.require_status(task, "accepted")
        if snapshot.project.policy.landing == "forge" and task.acceptance:
            raise Refusal(
                "lands_on_forge",
                "the policy is `landing: forge`, and the home base does not have this Task yet",
                hint=(
                    "run `git workflow task publish`; after the pull request is merged, `git"
                    " workflow sync`"
                ),
            )
        _advance(ctx, snapshot, task)
    raise Conflict(
        "base_moving", "the base kept moving while the checks ran", hint="run the command again"
    )


def _advance(ctx: Context, snapshot: Snapshot, seen: Task) -> None:
    """Do the next thing towards landing: follow the branch, merge the base in, or land."""
    assert seen.branch and seen.work
    repo, state = ctx.repo, snapshot.state
    tip = branches.starting_point(state, seen)
    name = base_name(state, seen.base_branch)
    _require_may_land(snapshot, seen, name)
    base = local_tip(state, name) or base_tip(state, name)
    if base is None:
        raise Refusal(
            "base_missing",
            "the base branch is gone",
            hint="restore it, or `git workflow policy set base`",
        )
    if tip != seen.work.head:
        refresh.follow_head(ctx, snapshot, seen)
        if ctx.state().record(seen.id)["status"] != "accepted":
            changed = Refusal(
                "content_changed", f"{seen.branch} no longer holds what was accepted", hint=""
            )
            raise ctx.in_repair(seen.id, changed)
    elif not repo.is_ancestor(base, tip):
        refresh.merge_in(ctx, seen, name, base, is_base=True)
    else:
        _require_accepted(ctx, state, seen, base, tip)
        if repo.branch == seen.branch and repo.top:
            checkout.require_clean(repo, [])
        with ctx.transaction("task merge") as tx:
            task = ctx.unchanged(tx, seen)
            if repo.tip(name) in (base, None):
                _land(ctx, tx, task, base, tip)


def _require_may_land(snapshot: Snapshot, task: Task, base: str) -> None:
    if not is_base(snapshot.state, base):
        hint = f"add it again with `git workflow policy set bases`, or cancel {task.id}"
        raise Refusal("not_a_base", f"{base} is no longer one of the policy's bases", hint=hint)
    if task.acceptance and signing.may_expire(snapshot.project.policy.approvers):
        from gitflow_state.audit.auditor import Auditor  # 5 ms

        if name := Auditor(snapshot).expired_signer(task, None):
            hint = (
                "have it accepted again: `git workflow task reopen --reason TEXT`, then `advance`"
            )
            raise Refusal(
                "key_expired", f"the key of {name} has expired since it signed", hint=hint
            )


def _require_accepted(ctx: Context, state: State, task: Task, base: str, tip: str) -> None:
    """Refuse a branch that would bring in more, as a stacked Task would bring those beneath it."""
    name = base_name(state, task.base_branch)
    commits = changes.commits(
        state.repo, [tip], [base, home_tip(state, name), *baseline(state, tip)]
    )
    if faults := Coverage(state, commits, branch=task.branch, onto=name).below(UNATTENDED):
        assert task.work
        refusal = Refusal(
            "unaccepted_commit",
            f"{task.branch} also holds commits that no one has accepted",
            lines=faults[:20],
            hint=(
                "merge their Task first, rebase this branch off them, or use `git workflow allow"
                " --commit RANGE`"
            ),
        )
        own = own_commits(state, task.id, tip, task.bases, name)
        if all(commit.id in task.work.commits for commit in own):
            raise refusal
        # the Task beneath has let go of them, so they are this one's now
        with ctx.transaction("task merge") as tx:
            tasks.open_repair(ctx.unchanged(tx, task), refusal.message)
        raise ctx.in_repair(task.id, refusal)


def _land(ctx: Context, tx: Transaction, task: Task, base: str, tip: str) -> None:
    """Move the base, and then the state.

    An interruption leaves a landing that the next run recognises.
    """
    repo, name = ctx.repo, base_name(tx.state, task.base_branch)
    checkout.require_not_rebasing(repo, name)
    commit = landing_commits.build(tx.state, task, base, tip, ctx.warnings)
    if path := worktrees.checkouts(repo).get(name):
        with ctx.beside(path) as there:
            checkout.fast_forward(there.repo, commit)
    elif checkout.is_reserved(repo, name):
        raise Refusal(
            "base_out_of_sight",
            f"{name} is checked out in {worktrees.absent_holders(repo, name)[0].path}, which is not"
            " there",
            hint=(
                "bring it back, or run `git worktree repair` where it is now; if it is gone, `git"
                " worktree prune`"
            ),
        )
    else:
        old = base if repo.tip(name) else ""
        repo.git("update-ref", "-m", f"task merge {task.id}", f"refs/heads/{name}", commit, old)
    branching.add_bases(task, base)
    landing = Landing(commit=commit, how="merge", at=tx.now)
    if tx.project.policy.merge != "merge" and not repo.is_ancestor(tip, commit):
        landing.how = "replay"
    landings.record(tx, task, landing)
