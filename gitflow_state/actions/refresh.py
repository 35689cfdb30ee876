"""The mechanical transitions that the facts call for."""

from gitflow_state.actions import landed, steps
from gitflow_state.actions.context import Context
from gitflow_state.agenda.reading import broken_assumption, next_action
from gitflow_state.errors import Refusal
from gitflow_state.evidence import measuring
from gitflow_state.evidence.authorization import require_trusted
from gitflow_state.git import merges
from gitflow_state.model.task import Task
from gitflow_state.rules import branching, results, tasks
from gitflow_state.state.bases import base_tip
from gitflow_state.state.layout import MAP_ID
from gitflow_state.state.reader import State
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json, listed
from gitflow_state.workspace import branches, checkout, documents, leftovers, planning

_MOST_MENDS = 6  # a branch that someone keeps moving must not hold the command for ever


def refresh(ctx: Context, record_id: str | None = None) -> Json:
    """Bring a Task in line with Git.

    Without one, do so for every started Task, and reconcile the Map.
    """
    snapshot = ctx.snapshot()
    state = snapshot.state
    if record_id or state.branch_entry(ctx.repo.branch):
        task = ctx.task(snapshot, record_id)
        mended = refresh_task(ctx, task.id)
        return ctx.outcome(task.id, done=mended + leftovers.sweep(ctx.state()))
    ids = state.linked("started")
    upcoming = next_action(state)
    if upcoming["action"] == "refresh" and upcoming["id"]:
        ids = list(dict.fromkeys([upcoming["id"], *ids]))
    done = {task_id: lines for task_id in ids if (lines := refresh_task(ctx, task_id))}
    with ctx.transaction("refresh") as tx:
        documents.follow(tx, base_tip(tx.state))
    first = [*done, *ids, MAP_ID][0]
    mended = [line for lines in done.values() for line in lines]
    return ctx.outcome(first, done=mended + leftovers.sweep(ctx.state()))


def refresh_task(ctx: Context, task_id: str) -> list[str]:
    """Mend each broken assumption of the Task's agenda entry in turn. Return what was done."""
    if landed.recognise(ctx, task_id):
        return ["recognised its landing"]
    done: list[str] = []
    while len(done) < _MOST_MENDS:
        snapshot = ctx.snapshot()
        fact = _fact_to_mend(snapshot.state, task_id)
        if fact is None:
            break
        checkout.require_at_rest(ctx.repo)
        seen = snapshot.get(Task, task_id)
        has_branch = seen.branch and ctx.repo.tip(seen.branch)
        if fact == "tip" and has_branch:
            done.append(follow_head(ctx, snapshot, seen))
        elif fact == "pushed" and has_branch:
            done.append(_take_pushed(ctx, seen))
        else:
            with ctx.transaction("refresh") as tx:
                if _fact_to_mend(tx.state, task_id) == fact:  # another agent may have been quicker
                    done.append(_mend(tx, tx.get(Task, task_id), fact))
            if fact == "knowledge":
                steps.start_if_due(ctx, task_id)
    return done


def _fact_to_mend(state: State, task_id: str) -> str | None:
    """Name the fact for which `next` says `refresh`.

    A moved home base is for `landed.recognise`.
    """
    entry = state.entry(task_id)
    broken = broken_assumption(state, entry, named=True) if entry else None
    if broken is None:
        return None
    fact, answer = broken
    if answer["action"] == "refresh" and fact["fact"] != "home":
        return fact["fact"]
    return None


def _mend(tx: Transaction, task: Task, fact: str) -> str:
    if task.branch and not tx.repo.tip(task.branch):
        branches.recover(tx.state, task)
        return f"found its work on {task.branch}"
    if fact != "knowledge":
        tasks.pause(task)
        return "paused its Step"
    tasks.interrupt(task)
    planning.follow_branch(tx, task)
    tasks.rebind_knowledge(task, tx)
    return "rebound its knowledge"


def follow_head(ctx: Context, snapshot: Snapshot, seen: Task) -> str:
    """Follow a finished Task's branch that has moved.

    The same change reruns its checks; any other needs a repair.
    """
    from gitflow_state.evidence import checks, recheck  # 8 ms, which a plain merge need not pay

    assert seen.branch
    tip = branches.starting_point(snapshot.state, seen)
    found = measuring.same_change(snapshot.state, seen, tip)
    if found is None:
        with ctx.transaction("refresh") as tx:
            results.reopen_changed(ctx.unchanged(tx, seen), tip, tx)
        return "opened a repair Step, because its content changed"
    measured, bases = found
    require_trusted(ctx.repo, seen.id, seen.definition_hash())
    with ctx.on_branch(seen.branch) as there:
        evidence, cautions, failure = recheck.run(
            there.repo, snapshot, seen, measured, ctx.warnings
        )
    with ctx.transaction("refresh") as tx:
        task = ctx.unchanged(tx, seen)
        if evidence.commit != tip:
            raise Refusal(
                "head_moved", "the branch moved while the checks ran", hint="run the command again"
            )
        branching.add_bases(task, *bases)
        if failure is None:
            results.carry(task, measured.work, evidence, cautions, tx)
        elif failure.code == checks.CHANGED_THE_TREE:
            why = f"On the new base, {failure.message}. Commit what they wrote"
            planning.open_repair_over(tx, task, why, failure.lines)
        else:
            tasks.open_repair(task, f"On the new base, {failure.message}")
    if failure:
        raise ctx.in_repair(task.id, failure)
    return "reran its checks on the new base"


def merge_in(ctx: Context, seen: Task, name: str, commit: str, *, is_base: bool) -> None:
    """Merge others' commits into a finished Task's branch. A conflict opens a repair Step.

    The merge is made without a work tree, so neither a conflict nor an interruption leaves one
    half-way.
    """
    assert seen.branch and seen.work
    tree, conflicts = merges.merge_trees(ctx.repo, seen.work.head, commit)
    if conflicts is None:
        with ctx.on_branch(seen.branch) as there:
            checkout.require_clean(there.repo, seen.all_paths())
            message = f"Merge {name} into {seen.branch}\n"
            merged = merges.commit(there.repo, tree, [seen.work.head, commit], message)
            checkout.fast_forward(there.repo, merged)
        return
    what = f"conflicts with {name} in {listed(conflicts)}"
    with ctx.transaction("task merge" if is_base else "refresh") as tx:
        task = ctx.unchanged(tx, seen)
        if is_base:
            branching.add_bases(task, commit)
        how = f"Run `git merge {commit[:12]}` unless that is under way, and resolve the conflicts"
        planning.open_repair_over(tx, task, f"The branch {what}. {how}", conflicts)
        branching.await_merge(task, commit)
    raise ctx.in_repair(task.id, Refusal("merge_conflict", f"{task.branch} {what}", hint=""))


def _take_pushed(ctx: Context, seen: Task) -> str:
    """Take in what others have pushed to a published branch.

    It is then judged like any commit of the Task.
    """
    assert seen.branch and seen.work and seen.publication
    name = f"{seen.publication.remote}/{seen.branch}"
    theirs = ctx.repo.objects.id(f"refs/remotes/{name}")
    assert theirs
    if ctx.repo.is_ancestor(seen.work.head, theirs):
        with ctx.on_branch(seen.branch) as there:
            checkout.fast_forward(there.repo, theirs)
    elif ctx.repo.tip(seen.branch) == seen.work.head and measuring.same_change(
        ctx.state(), seen, theirs
    ):
        with ctx.on_branch(seen.branch) as there:  # the forge has rebased it
            checkout.require_clean(there.repo, seen.all_paths())
            there.repo.git(
                "switch",
                "--quiet",
                "--no-overwrite-ignore",
                "--no-track",
                "-C",
                seen.branch,
                theirs,
            )
    else:
        merge_in(ctx, seen, name, theirs, is_base=False)
    with ctx.transaction("refresh") as tx:
        branching.note_taken(ctx.unchanged(tx, seen), theirs)
    return f"took in what was pushed to {name}"
