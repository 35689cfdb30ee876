"""Starting, pausing and completing Steps."""

from contextlib import ExitStack

from gitflow_state.actions.context import Context
from gitflow_state.agenda import facts
from gitflow_state.errors import Conflict, Refusal
from gitflow_state.evidence import checks, measuring
from gitflow_state.git import changes, worktrees
from gitflow_state.git.patterns import any_match, literal_prefix
from gitflow_state.guard.local_base import require_landed
from gitflow_state.model.task import FINISHING, WORKING, Step, Task
from gitflow_state.rules import binding, membership, tasks
from gitflow_state.rules import steps as rules
from gitflow_state.state import local
from gitflow_state.state.reader import State
from gitflow_state.store.lock import claim
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json, listed
from gitflow_state.workspace import branches, checkout, shelves
from gitflow_state.workspace.planning import follow_branch


def staleness(state: State, task: Task, commit: str, *, with_targets: bool) -> Refusal | None:
    if stale := facts.stale(state, commit, binding.relied_on(task, with_targets=with_targets), task.canonical_files):
        return Refusal(
            "knowledge_stale",
            f"the Task's Knowledge Map is stale: {listed(stale)} changed after the Plan was authorized",
            hint=f"run `git workflow refresh --id {task.id}` to rebind it, then have the Plan authorized again",
        )
    return None


def _startable(ctx: Context, tx: Transaction, task_id: str | None, step_ids: list[str]) -> tuple[Task, list[Step]]:
    own = tx.state.branch_entry(ctx.repo.branch)
    if task_id is None and own and own["status"] not in WORKING:  # it waits, so another Task may have the worktree
        ready = [e["id"] for _, e in zip(range(2), tx.state.lane("work"), strict=False) if e["status"] in WORKING]
        task_id = ready[0] if len(ready) == 1 else None
    task = ctx.task(tx, task_id, *WORKING)
    if task.status in FINISHING and task.branch != ctx.repo.branch:
        branches.require_not_elsewhere(ctx.repo, task)  # the winner of a race may be done with the Step already
    steps = rules.choose(task, step_ids, checkout.holder(ctx.repo), tx)
    checks.require_trusted(ctx.repo, task.id, task.definition_hash())
    start = branches.starting_point(tx.state, task)
    if task.depends_on and not task.branch:
        require_landed(tx.state, task.depends_on, start)
    refusal = staleness(tx.state, task, start, with_targets=any(map(rules.counts_targets, steps)))
    if refusal and membership.is_unattended(task, tx):  # a member may have landed since `next` answered
        follow_branch(tx, task)
        tasks.rebind_knowledge(task, tx)
        refusal = None if task.authorization else refusal
    if refusal:
        raise refusal
    return task, steps


def start(ctx: Context, task_id: str | None = None, step_ids: list[str] | None = None, worktree: bool = False) -> Json:
    """Start the next Step, or those named, and take the lease. From here on, commits within their paths pass."""
    if worktree:
        with ExitStack() as claims:
            return _start_aside(ctx, task_id, step_ids or [], claims)
    with ctx.transaction("step start") as tx:
        task, steps = _startable(ctx, tx, task_id, step_ids or [])
        is_resumed = task.is_started
        checkout.require_guard(ctx.repo)
        local.name_clone(ctx.repo)
        branches.take_here(ctx, tx.state, task)
        rules.start(task, steps, checkout.holder(ctx.repo), tx)
        shelves.note_start(ctx.repo, task.id, task.all_paths())
        if is_resumed:
            ctx.warnings += shelves.bring_back(ctx.repo, task.id)
    overlaps = _overlaps(ctx.state(), task)
    return ctx.outcome(task.id, branch=task.branch, worktree=ctx.repo.work_tree, overlaps=overlaps)


def _start_aside(ctx: Context, task_id: str | None, step_ids: list[str], claims: ExitStack) -> Json:
    """The branch is recorded first, so that no one else takes the Task while the set-up runs without the lock."""
    with ctx.transaction("step start --worktree") as tx:
        if task_id is None:
            ready = (
                e["id"] for e in tx.state.lane("work") if e["answer"]["action"] == "start_step" and not e["branch"]
            )
            task_id = next(ready, None)
        task, _ = _startable(ctx, tx, task_id, step_ids)
        if not claims.enter_context(claim(ctx.repo, f"start-{task.id}")):
            raise Conflict("lease_held", f"another agent is starting {task.id}", hint="run `git workflow next` again")
        path = branches.take_aside(ctx, tx.state, task)
        if task.is_started and path != ctx.repo.top:
            shelves.put_away_own(tx.state, task.id)
    from gitflow_state.actions import hosts  # only here, so that other Steps do not pay for it

    set_up = hosts.equip_worktree(ctx, path)
    with ctx.beside(path) as there:
        if command := ctx.repo.config("workflow.worktreesetup"):
            _, failure = checks.run_command(there.repo, command)
            if failure:
                failure.code, failure.message = "worktree_setup_failed", f"the worktree's set-up {failure.message}"
                failure.hint = f"set {path} up by hand, then run `git workflow step start` there"
                raise failure
        return {**start(there, task.id, step_ids), "setUp": set_up}


def _overlaps(state: State, task: Task) -> list[Json]:
    """The other started Tasks whose paths may meet this one's."""
    mine = [literal_prefix(pattern) for pattern in task.all_paths()]
    found = []
    for other in (state.record(name) for name in state.linked("started") if name != task.id):
        theirs = {pattern: literal_prefix(pattern) for step in other["steps"] for pattern in step["paths"]}
        if paths := [p for p, lead in theirs.items() if any(lead.startswith(m) or m.startswith(lead) for m in mine)]:
            found.append({"id": other["id"], "title": other["title"], "paths": paths})
    return found


def pause(ctx: Context, task_id: str | None = None) -> Json:
    """Stop the running Step and give up the lease. Its edits stay here until other work needs the worktree."""
    with ctx.transaction("step pause") as tx:
        task = ctx.task(tx, task_id, "in_progress")
        rules.running(task)
        rules.require_holder(task, checkout.holder(ctx.repo))
        tasks.pause(task)
        shelves.note_pause(ctx.repo, task.id, task.all_paths())
    return ctx.outcome(task.id)


def take_over(ctx: Context, task_id: str | None = None) -> Json:
    """Move the lease to this worktree. Its old holder is refused from now on, and keeps its uncommitted files."""
    repo = ctx.repo
    with ctx.transaction("lease takeover") as tx:
        task = ctx.task(tx, task_id, "in_progress")
        if task.lease is None or task.branch is None:
            raise Refusal("no_lease", f"no one holds {task.id}", hint=f"`git workflow next --id {task.id}`")
        checks.require_trusted(repo, task.id, task.definition_hash())
        checkout.require_guard(repo)
        if repo.branch != task.branch:
            checkout.require_no_step_here(ctx)
            checkout.require_clean(repo, [])
            if path := worktrees.checkouts(repo).get(task.branch):
                with ctx.beside(path) as old:
                    old.repo.git("switch", "--quiet", "--detach")
            if not repo.tip(task.branch):
                branches.recover(ctx, tx.state, task)
            checkout.switch(ctx, task.branch)
        local.name_clone(repo)
        rules.take_lease(task, checkout.holder(repo), tx)
    return ctx.outcome(task.id)


def complete(
    ctx: Context, task_id: str | None = None, step_id: str | None = None, seconds: float | None = None
) -> Json:
    """Judge the Task's commits, run the Step's checks, and record the evidence. The last Step also runs `verify`."""
    repo, snapshot = ctx.repo, ctx.snapshot()
    state, seen = snapshot.state, ctx.task(snapshot, task_id, "in_progress")
    step = rules.running(seen, step_id)
    rules.require_holder(seen, checkout.holder(repo))
    checks.require_trusted(repo, seen.id, seen.definition_hash())
    assert seen.branch and seen.work
    checkout.require_at_rest(repo)
    if repo.branch != seen.branch or not (head := repo.head()):
        raise Refusal("wrong_branch", f"the Step runs on {seen.branch}", hint=f"run `git switch {seen.branch}` first")
    checkout.require_clean(repo, seen.all_paths())
    measured = measuring.measure(state, seen, head, seen.bases)
    if refusal := measuring.scope_refusal(state, seen, measured.commits) or staleness(
        state, seen, head, with_targets=False
    ):
        raise refusal
    if not step.repair:
        _require_change(state, step, measured)
    if (conflicts := measuring.open_conflicts(repo, step, head)) is not None:
        raise Refusal(
            "conflict_unresolved",
            f"the branch still conflicts with the base in {listed(conflicts)}",
            hint=f"run `git merge {str(step.merges)[:12]}`, resolve the conflicts and commit",
        )
    is_last = seen.unfinished_steps == [step]
    unchanged = _unchanged_targets(seen, measured) if is_last else None
    if unchanged and all(any_match(seen.paths_of(step), path) for path in unchanged.lines):
        raise unchanged
    commands = step.checks + (_closing_checks(state, seen, head) if is_last else [])
    evidence, failure = checks.gather(ctx, commands, seen.all_paths(), seconds)
    if failure and (failure.code == checks.CHANGED_THE_TREE or evidence.checks[-1].command in step.checks):
        raise failure
    lost = measuring.lost_steps(seen, measured.commits)
    if lost and is_last and not step.repair:
        failure = Refusal("work_lost", f"the branch no longer has the work of Step {listed(lost)}", hint="")
    failure = failure or unchanged
    claimed = {commit for other in seen.steps if other.evidence for commit in other.evidence.commits}
    evidence.commits = [
        c.id for c in reversed(measured.commits) if c.id not in claimed and _is_for(seen.paths_of(step), c)
    ]
    with ctx.transaction("step complete") as tx:
        task = ctx.unchanged(tx, seen)
        if evidence.commit != head or repo.tip(seen.branch) != head:
            raise Refusal("head_moved", "the branch moved while the checks ran", hint="run the command again")
        task.lost_steps = lost
        rules.complete(
            task, rules.running(task, step.id), measured.work, evidence, failure.message if failure else None
        )
    if failure:
        raise now_in_repair(ctx, task.id, failure)
    return ctx.outcome(task.id, step=step.id, checks=[run.dump() for run in evidence.checks])


def _closing_checks(state: State, task: Task, head: str) -> list[str]:
    """`verify`, and the checks of each Step whose evidence is for a commit that the branch no longer has."""
    rewritten = [s for s in task.steps if s.evidence and not state.repo.is_ancestor(s.evidence.commit, head)]
    return [check for step in rewritten for check in step.checks] + task.verify


def now_in_repair(ctx: Context, task_id: str, failure: Refusal) -> Refusal:
    failure.hint = f"a repair Step is open for this: run `git workflow next --id {task_id}`"
    failure.extra = ctx.outcome(task_id)
    return failure


def _is_for(paths: list[str], commit: changes.Commit) -> bool:
    """An unclaimed commit may also be an earlier Step's, rewritten, or a parallel Step's."""
    return not commit.changes or any(any_match(paths, path) for path in commit.changes)


def _require_change(state: State, step: Step, measured: measuring.Measured) -> None:
    assert step.since
    since = step.since if state.repo.objects.id(step.since) else measured.work.base
    ours = {path for commit in measured.commits for path in commit.changes}
    if not any(
        path in ours and any_match(step.paths, path) for path in changes.between(state.repo, since, measured.work.head)
    ):
        raise Refusal(
            "no_change",
            f"Step {step.id} has changed nothing within {listed(step.paths)}",
            hint="commit its work first; if none is needed, drop the Step with `git workflow task plan`",
        )


def _unchanged_targets(task: Task, measured: measuring.Measured) -> Refusal | None:
    wanted = task.knowledge_targets if task.targets_must_change else []
    missing = [target for target in wanted if not any(any_match([target], path) for path in measured.changes)]
    if not missing:
        return None
    return Refusal(
        "knowledge_target_unchanged",
        f"the Plan's knowledgeTargets must change before review: {listed(missing)}",
        lines=missing,
        hint="update and commit them, or amend the Plan with `git workflow task plan`",
    )
