"""The mechanical transitions that the facts call for."""

from gitflow_state.actions import catching_up, landed
from gitflow_state.actions.context import Context
from gitflow_state.actions.steps import now_in_repair
from gitflow_state.agenda.reading import broken_assumption, next_action
from gitflow_state.errors import Refusal
from gitflow_state.evidence import checks, measuring
from gitflow_state.model.task import Task
from gitflow_state.rules import results, tasks
from gitflow_state.state.bases import base_tip
from gitflow_state.state.layout import MAP_ID
from gitflow_state.state.reader import State
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json
from gitflow_state.workspace import branches, checkout, documents
from gitflow_state.workspace.planning import follow_branch, open_repair_over

_MOST_MENDS = 6  # a branch that someone keeps moving must not hold the command for ever


def refresh(ctx: Context, record_id: str | None = None) -> Json:
    """Bring a Task in line with Git. Without one, do so for every started Task, and reconcile the Map."""
    snapshot = ctx.snapshot()
    state = snapshot.state
    if record_id or state.branch_entry(ctx.repo.branch):
        task = ctx.task(snapshot, record_id)
        return ctx.outcome(task.id, done=refresh_task(ctx, task.id))
    upcoming = next_action(state)
    ids = dict.fromkeys([*([upcoming["id"]] if upcoming["action"] == "refresh" else []), *state.linked("started")])
    done = {task_id: steps for task_id in ids if (steps := refresh_task(ctx, task_id))}
    with ctx.transaction("refresh") as tx:
        documents.follow(tx, base_tip(tx.state))
    return ctx.outcome(next(iter(done or ids), MAP_ID), done=[line for steps in done.values() for line in steps])


def refresh_task(ctx: Context, task_id: str) -> list[str]:
    """Mend each broken assumption of the Task's agenda entry in turn. Returns what was done."""
    if landed.recognise(ctx, task_id):
        return ["recognised its landing"]
    done: list[str] = []
    while len(done) < _MOST_MENDS and (fact := _fact_to_mend((snapshot := ctx.snapshot()).state, task_id)):
        checkout.require_at_rest(ctx.repo)
        seen = snapshot.get(Task, task_id)
        if fact == "tip" and seen.branch and ctx.repo.tip(seen.branch):
            done.append(follow_head(ctx, snapshot.state, seen))
            continue
        if fact == "pushed" and seen.branch and ctx.repo.tip(seen.branch):
            done.append(catching_up.take_pushed(ctx, seen))
            continue
        with ctx.transaction("refresh") as tx:
            if _fact_to_mend(tx.state, task_id) == fact:  # another agent may have been quicker
                done.append(_mend(ctx, tx, tx.get(Task, task_id), fact))
    return done


def _fact_to_mend(state: State, task_id: str) -> str | None:
    entry = state.entry(task_id)
    broken = broken_assumption(state, entry, named=True) if entry else None
    return broken[0] if broken and broken[1]["action"] == "refresh" and broken[0] != "home" else None


def _mend(ctx: Context, tx: Transaction, task: Task, fact: str) -> str:
    if task.branch and not ctx.repo.tip(task.branch):
        branches.recover(ctx, tx.state, task)
        return f"found its work on {task.branch}"
    tasks.pause(task)
    if fact != "knowledge":
        return "paused its Step"
    follow_branch(tx, task)
    tasks.rebind_knowledge(task, tx)
    return "rebound its knowledge"


def follow_head(ctx: Context, state: State, seen: Task) -> str:
    """A finished Task's branch has moved. The same change reruns its checks; any other opens a repair Step."""
    assert seen.branch
    tip = branches.starting_point(state, seen)
    found = measuring.same_change(state, seen, tip)
    if found is None:
        with ctx.transaction("refresh") as tx:
            task = ctx.unchanged(tx, seen)
            if task.acceptance:
                since = f"git diff {task.acceptance.binds['head'][:12]} {tip[:12]}"
                tasks.note(task, "reopening", f"the branch changed after it was accepted ({since})", tx, "the tool")
            tasks.open_repair(task, "The branch's content changed after the evidence was recorded")
        return "opened a repair Step, because its content changed"
    checks.require_trusted(ctx.repo, seen.id, seen.definition_hash())
    with checkout.on_branch(ctx, seen.branch) as there:
        evidence, failure = checks.gather(there, seen.all_checks(), seen.all_paths())
    with ctx.transaction("refresh") as tx:
        task = ctx.unchanged(tx, seen)
        if evidence.commit != tip:
            raise Refusal("head_moved", "the branch moved while the checks ran", hint="run the command again")
        task.bases = found[1]
        if failure and failure.code == checks.CHANGED_THE_TREE:
            open_repair_over(tx, task, f"On the new base, {failure.message}. Commit what they wrote", failure.lines)
        elif failure:
            tasks.open_repair(task, f"On the new base, {failure.message}")
        else:
            results.carry(task, found[0].work, evidence, tx)
    if failure:
        raise now_in_repair(ctx, task.id, failure)
    return "reran its checks on the new base"
