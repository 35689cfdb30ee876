"""Starting, pausing and completing Steps."""

from __future__ import annotations

from contextlib import ExitStack
from itertools import islice
from typing import TYPE_CHECKING

from gitflow_state.actions.context import Context
from gitflow_state.errors import Conflict, Refusal, WorkflowError
from gitflow_state.evidence import policy_commands, strays, words
from gitflow_state.evidence.authorization import require_trusted, staleness
from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo
from gitflow_state.guard.local_base import require_landed
from gitflow_state.model.task import FINISHING, WORKING, Step, Task
from gitflow_state.rules import membership, ownership, results, tasks
from gitflow_state.rules import steps as step_rules
from gitflow_state.state import local
from gitflow_state.state.bases import base_name
from gitflow_state.state.reader import State
from gitflow_state.store.lock import claim
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json
from gitflow_state.wording.cautions import advice, shown, to_clear
from gitflow_state.workspace import branches, checkout, guests, leftovers, shelves
from gitflow_state.workspace.planning import follow_branch

if TYPE_CHECKING:
    from gitflow_state.state.record_types import TaskJson


def _startable(
    ctx: Context, tx: Transaction, task_id: str | None, step_ids: list[str]
) -> tuple[Task, list[Step]]:
    """Return the Task and the Steps to start, or refuse."""
    if task_id is None:
        task_id = _only_other_ready(tx.state)
    task = ctx.task(tx, task_id, *WORKING)
    if task.status in FINISHING and task.branch != ctx.repo.branch:
        # the winner of a race may be done with the Step already
        branches.require_not_elsewhere(ctx.repo, task)
    steps = step_rules.choose(task, step_ids, checkout.holder(ctx.repo), tx)
    if guests.is_lent(ctx.repo, task):
        steps = step_rules.all_remaining(task)
    else:
        require_trusted(ctx.repo, task.id, task.definition_hash())
    start = branches.starting_point(tx.state, task)
    if task.depends_on and not task.branch:
        require_landed(tx.state, task.depends_on, start)
    stale = staleness(
        tx.state, task, start, with_targets=any(map(step_rules.counts_targets, steps))
    )
    # a member may have landed since `next` answered
    if stale and membership.is_unattended(task, tx):
        follow_branch(tx, task)
        tasks.rebind_knowledge(task, tx)
        if task.authorization:
            return task, steps
    if stale:
        raise stale
    return task, steps


def _only_other_ready(state: State) -> str | None:
    """Name the one Task that can have this worktree while its own Task waits."""
    own = state.branch_entry(state.repo.branch)
    if own is None or own["status"] in WORKING:
        return None
    ready = [entry["id"] for entry in islice(state.lane("work"), 2) if entry["status"] in WORKING]
    return ready[0] if len(ready) == 1 else None


def start(
    ctx: Context,
    task_id: str | None = None,
    step_ids: list[str] | None = None,
    worktree: bool = False,
    *,
    unasked: bool = False,
    done_on: str | None = None,
) -> Json:
    """Start the next Step, or those named, and take the lease.

    From here on, commits within their paths pass. `done_on` is a branch on which a guest has done
    the work: all the remaining Steps then start, with its commits.
    """
    if local.is_guest(ctx.repo) and not local.clone_id(ctx.repo):
        from gitflow_state.actions import setup  # 10 ms

        setup.equip(ctx)
    if worktree:
        with ExitStack() as claims:
            return _start_aside(ctx, task_id, step_ids or [], claims)
    with ctx.transaction("step start") as tx:
        task, steps = _startable(ctx, tx, task_id, step_ids or [])
        is_resumed = task.is_started
        if task.original and not is_resumed:
            checkout.require_clean(ctx.repo, task.all_paths())
        checkout.require_guard(ctx.repo)
        local.name_clone(ctx.repo)
        if done_on:
            steps = step_rules.all_remaining(task)
            ctx.warnings += guests.take_work(tx.state, task, done_on)
        else:
            ctx.warnings += branches.take_here(tx.state, task)
        step_rules.start(task, steps, checkout.holder(ctx.repo), tx)
        if unasked:
            step_rules.note_resumed(task, ctx.repo.head())
        shelves.note_start(ctx.repo, task.id, task.all_paths())
        strays.note_start(tx.state, task.id)
        if is_resumed:
            ctx.warnings += shelves.bring_back(ctx.repo, task.id)
    more: Json = {"branch": task.branch, "worktree": ctx.repo.work_tree}
    if task.original and not is_resumed and not done_on:
        from gitflow_state.workspace import repeats  # 6 ms

        more["done"], faults = repeats.apply(ctx.state(), task)
        ctx.warnings += faults
    return ctx.outcome(task.id, **more, overlaps=_overlaps(ctx.state(), task))


def start_if_due(ctx: Context, task_id: str) -> Json:
    """Start a Task that was to start, or to go on, once it is authorized.

    The authorization stands even if it cannot start yet.
    """
    task = ctx.state().task(task_id)
    if not local.is_home(ctx.repo, task["home"]):
        return ctx.outcome(task_id)
    place = worktrees.checkouts(ctx.repo).get(task["branch"] or "") if task["resumes"] else None
    try:
        if task["status"] == "authorized" and place:
            with ctx.beside(place) as there:
                return start(there, task_id, unasked=True)
        if task["status"] == "authorized" and task["startWhenAuthorized"]:
            is_unasked = task["isSpike"] or task["reverts"] or task["backports"]
            return start(ctx, task_id, unasked=bool(is_unasked))
    except WorkflowError as error:
        ctx.warnings.append(f"the Step has not started: {error.message}; {error.hint}")
    return ctx.outcome(task_id)


def _start_aside(ctx: Context, task_id: str | None, step_ids: list[str], claims: ExitStack) -> Json:
    """Start in a new worktree.

    The branch is recorded first, so that no one else takes the Task during the set-up.
    """
    from gitflow_state.hosts import installation  # 3 ms, which other starts need not pay
    from gitflow_state.workspace import submodules

    with ctx.transaction("step start --worktree") as tx:
        if task_id is None:
            task_id = _first_without_branch(tx.state)
        task, _ = _startable(ctx, tx, task_id, step_ids)
        if not claims.enter_context(claim(ctx.repo, f"start-{task.id}")):
            raise Conflict(
                "lease_held",
                f"another agent is starting {task.id}",
                hint="run `git workflow next` again",
            )
        set_up = [tx.project.policy.setup, ctx.repo.config("workflow.worktreesetup")]
        if tx.project.policy.setup:
            policy_commands.require_seen(tx, task.id)
        path = branches.take_aside(tx.state, task)
        if task.is_started and path != ctx.repo.top:
            shelves.put_away_own(tx.state, task.id)
    with ctx.beside(path) as there:
        with leftovers.watching(there.repo):
            faults = installation.equip_worktree(ctx.repo, path)
            ctx.warnings += submodules.check_out(there.repo, ctx.repo)
            for command in filter(None, set_up):
                _run_set_up(there.repo, command, task)
        return {**start(there, task.id, step_ids), "setUp": faults}


def _first_without_branch(state: State) -> str | None:
    for entry in state.lane("work"):
        if entry["answer"]["action"] == "start_step" and not entry["branch"]:
            return entry["id"]
    return None


def _run_set_up(repo: Repo, command: str, task: Task) -> None:
    from gitflow_state.evidence import commands  # as `completion`

    prefix = commands.confinement(task) if task.is_started or task.adopted else ()
    if failure := commands.run_set_up(repo, command, prefix):
        raise Refusal(
            "worktree_setup_failed",
            f"the worktree's set-up {failure.message}",
            lines=failure.lines,
            hint=f"set {repo.top} up by hand, then run `git workflow step start` there",
        )


def _overlaps(state: State, task: Task) -> list[Json]:
    """List the other started Tasks whose paths may meet this one's."""
    ours, found = task.all_paths(), []
    for other in state.started_tasks():
        theirs = dict.fromkeys(pattern for step in other["steps"] for pattern in step["paths"])
        paths = [
            pattern
            for pattern in theirs
            if any(ownership.may_overlap(pattern, own) for own in ours)
        ]
        if paths and other["id"] != task.id:
            found.append({"id": other["id"], "title": other["title"], "paths": paths})
    return found


def pause(ctx: Context, task_id: str | None = None) -> Json:
    """Stop the running Step and give up the lease.

    Its edits stay here until other work needs the worktree.
    """
    with ctx.transaction("step pause") as tx:
        task = ctx.task(tx, task_id, "in_progress")
        step_rules.running_step(task)
        step_rules.require_holder(task, checkout.holder(ctx.repo))
        tasks.pause(task)
        shelves.note_pause(ctx.repo, task.id, task.all_paths())
    return ctx.outcome(task.id, done=["paused its Step; uncommitted edits stay with it"])


def take_over(ctx: Context, task_id: str | None = None) -> Json:
    """Move the lease to this worktree.

    Its old holder is refused from now on, and keeps its uncommitted files.
    """
    repo = ctx.repo
    with ctx.transaction("lease takeover") as tx:
        task = ctx.task(tx, task_id, "in_progress")
        if task.lease is None or task.branch is None:
            raise Refusal(
                "no_lease", f"no one holds {task.id}", hint=f"`git workflow next --id {task.id}`"
            )
        require_trusted(repo, task.id, task.definition_hash())
        checkout.require_guard(repo)
        if repo.branch != task.branch:
            ctx.warnings += branches.take_from_others(tx.state, task)
        local.name_clone(repo)
        step_rules.take_lease(task, checkout.holder(repo), tx)
    return ctx.outcome(task.id)


def complete(
    ctx: Context,
    task_id: str | None = None,
    step_id: str | None = None,
    seconds: float | None = None,
    summary: str | None = None,
) -> Json:
    """Judge the Task's commits, run the Step's checks, and record the evidence.

    The last Step runs every check of the Task and of the policy, and questions them. The acceptance
    gate shows `summary`. A spike ends with it, as its finding.
    """
    from gitflow_state.evidence import completion  # 10 ms, which a start need not pay

    summary = words.summary(summary)
    snapshot = ctx.snapshot()
    seen = ctx.task(snapshot, task_id, "in_progress")
    step = step_rules.running_step(seen, step_id)
    step_rules.require_holder(seen, checkout.holder(ctx.repo))
    if guests.is_lent(ctx.repo, seen):
        raise guests.left_to_its_owner(seen)
    require_trusted(ctx.repo, seen.id, seen.definition_hash())
    if seen.is_spike:
        return _conclude(ctx, seen, summary)
    try:
        found = completion.examine(snapshot, seen, step, seconds, ctx.warnings)
    except Refusal as refusal:
        if refusal.code == completion.OUTGROWN:
            with ctx.transaction("rule outgrown") as tx:
                task = ctx.unchanged(tx, seen)
                if summary:
                    results.summarize(task, summary, tx)
                tasks.outgrow(task, refusal.message, tx)
            refusal.extra = start_if_due(ctx, seen.id)  # another rule may cover it
        raise
    with ctx.transaction("step complete") as tx:
        task = ctx.unchanged(tx, seen)
        assert task.branch
        if found.evidence.commit != found.work.head or ctx.repo.tip(task.branch) != found.work.head:
            raise Refusal(
                "head_moved", "the branch moved while the checks ran", hint="run the command again"
            )
        if summary:
            results.summarize(task, summary, tx)
        shortfall = found.shortfall.message if found.shortfall else None
        step_rules.complete(
            task,
            step_rules.running_step(task, step.id),
            found.work,
            found.evidence,
            shortfall,
            found.lost_steps,
            found.cautions,
        )
    if found.shortfall:
        raise ctx.in_repair(task.id, found.shortfall)
    checks = [run.dump() for run in found.evidence.checks]
    return ctx.outcome(task.id, step=step.id, checks=checks, **about_cautions(task.whole()))


def _conclude(ctx: Context, seen: Task, finding: str | None) -> Json:
    """End a spike. Its commits stay on its branch, and its uncommitted edits go to the stash."""
    if finding is None:
        raise Refusal(
            "finding_missing",
            f"{seen.id} is a spike, which ends in a finding",
            hint="give it with --summary, or keep the code: `git workflow task new TITLE --adopt`",
        )
    pause(ctx, seen.id)
    with ctx.transaction("spike conclude") as tx:
        tasks.conclude(tx.get(Task, seen.id), finding, tx)
        shelves.put_away_own(tx.state, seen.id)
        ctx.warnings += shelves.give_up(ctx.repo, seen.id)
    done = checkout.return_to_base(ctx.repo, seen.branch, base_name(tx.state, seen.base_branch))
    done += leftovers.sweep(ctx.state())
    if seen.work and ctx.repo.tip(seen.branch or "") not in (None, seen.work.head):
        done.append(
            f"its commits stay on {seen.branch}; there, `task new TITLE --adopt` keeps them"
        )
    return ctx.outcome(seen.id, finding=finding, done=done, cautions=[])


def about_cautions(task: TaskJson) -> Json:
    """Tell the agent what a person will be told, while it can still remove the cause."""
    found = shown(task["cautions"])
    if not found or (task["work"] and task["work"]["isExactRevert"]):  # which is meant as it is
        return {"cautions": found}
    return {"cautions": found, "toClear": to_clear(found), "aboutCautions": advice(task)}
