"""Creating, planning and stopping Tasks."""

from gitflow_state.actions.context import Context
from gitflow_state.errors import Refusal
from gitflow_state.evidence import words
from gitflow_state.formats.inputs import Written
from gitflow_state.git import changes
from gitflow_state.model.plan import Plan
from gitflow_state.model.task import FINISHING, WORKING, Task
from gitflow_state.rules import results
from gitflow_state.rules import tasks as task_rules
from gitflow_state.state import reports
from gitflow_state.store import local_questions
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json
from gitflow_state.workspace import authorship, written_plans
from gitflow_state.workspace.planning import (
    base_for,
    follow_branch,
    give_plan,
    give_plan_over,
    offer_plan,
)


def new(
    ctx: Context,
    plan: object,
    adopt: bool = False,
    start: bool = False,
    spike: bool = False,
    base: str | None = None,
) -> Json:
    """Create a Task from a Plan, given as the JSON value. It lands on `base`, or the policy's.

    Its authorization gate opens, unless a standing rule covers it.
    """
    written = _as_written(plan)
    parsed, lacking = written_plans.parsed(written)
    with ctx.transaction("task new") as tx:
        task = _draft(tx, parsed.title, base, startWhenAuthorized=start, isSpike=spike)
        if adopt:
            _adopt_branch(tx, task)
        written_plans.keep_text(tx, task, written)
        if not written_plans.hold_if_incomplete(tx, task, written, parsed, lacking):
            give_plan(tx, task, parsed)
    return _going_on(ctx, task)


def _as_written(plan: object) -> Written:
    return plan if isinstance(plan, Written) else Written(plan)


def _draft(tx: Transaction, title: str, base: str | None, **fields: object) -> Task:
    return task_rules.draft(title, tx, baseBranch=base_for(tx, base), **fields)


def adopt(
    ctx: Context,
    title: str,
    checks: list[str] | None = None,
    start: bool = False,
    base: str | None = None,
) -> Json:
    """Create a Task from the current branch. It may change the files that its commits have."""
    with ctx.transaction("task new") as tx:
        task = _draft(tx, title, base, startWhenAuthorized=start)
        if not (files := _adopt_branch(tx, task)):
            hint = "commit the work first, or say what the Task may change with --path GLOB"
            raise Refusal("cannot_adopt", "this branch has no change of its own", hint=hint)
        give_plan_over(tx, task, files, {"checks": checks or []})
        authorship.note(tx, task)
    return _going_on(ctx, task)


def _adopt_branch(tx: Transaction, task: Task) -> list[str]:
    """Give a Task the current branch, and end a spike that has it. Return its changed paths."""
    from gitflow_state.evidence.adoption import adopt_branch  # 4 ms

    owner = tx.state.branch_entry(tx.repo.branch)
    spike = tx.get(Task, owner["id"]) if owner else None
    if spike is None or not spike.is_spike:
        return adopt_branch(tx.state, task, None)
    task_rules.conclude(spike, f"Its code was adopted as {task.id}", tx)
    return adopt_branch(tx.state, task, spike.id)


def _going_on(ctx: Context, task: Task) -> Json:
    """Answer for a Task that a standing rule may have authorized just now."""
    if not task.rule:
        return ctx.outcome(task.id)
    from gitflow_state.actions import steps  # 4 ms

    return steps.start_if_due(ctx, task.id)


def new_draft(ctx: Context, title: str, start: bool = False, base: str | None = None) -> Json:
    """Create a Task that still needs a Plan."""
    with ctx.transaction("task new") as tx:
        task = _draft(tx, title, base, startWhenAuthorized=start)
    return ctx.outcome(task.id)


def plan(ctx: Context, plan: object, task_id: str | None = None, reason: str | None = None) -> Json:
    """Give a draft its Plan, or amend one. The gate shows `reason` and the difference.

    In a run, a Plan goes to the panel before its first authorization.
    """
    written = _as_written(plan)
    parsed, lacking = written_plans.parsed(written)
    reason = reason and words.one_line(reason, "the reason", words.LONGEST_SUMMARY)
    with ctx.transaction("task plan") as tx:
        task = ctx.task(tx, task_id, "draft")
        if task.knowledge_map_hash is None:
            parsed = _with_what_it_came_with(parsed, task)
        earlier = task.plan()
        if task.status == "draft":
            written_plans.keep_text(tx, task, written)
        is_held = written_plans.hold_if_incomplete(tx, task, written, parsed, lacking)
        if not is_held and task.run_id and not task.authorizations:
            offer_plan(tx, task, parsed)
        elif not is_held:
            give_plan(tx, task, parsed, reason)
        # Workers read the text, so it does not change behind an authorization that stands.
        if not written.is_own and (task.status == "draft" or task.plan() != earlier):
            written_plans.keep_text(tx, task, written)
        tx.reason = reason
    return _going_on(ctx, task)


def _with_what_it_came_with(plan: Plan, draft: Task) -> Plan:
    """Keep what a draft came with, unless its first Plan says otherwise."""
    kept = {
        "depends_on": draft.depends_on,
        "priority": draft.priority,
        "acceptance": draft.acceptance_criteria,
        "objective": draft.plan_objective,
    }
    return plan.model_copy(
        update={name: value for name, value in kept.items() if name not in plan.model_fields_set}
    )


def rebind_knowledge(ctx: Context, task_id: str | None = None) -> Json:
    with ctx.transaction("task knowledge-rebind") as tx:
        task = ctx.task(tx, task_id, *WORKING)
        follow_branch(tx, task)
        task_rules.rebind_knowledge(task, tx)
    return _going_on(ctx, task)


def block(ctx: Context, reason: str, task_id: str | None = None) -> Json:
    with ctx.transaction("task block") as tx:
        task, tx.reason = ctx.task(tx, task_id), reason
        task_rules.block(task, reason, tx)
    return ctx.outcome(task.id)


def unblock(ctx: Context, answer: str | None = None, task_id: str | None = None) -> Json:
    """Lift a block. `answer` reaches whoever works on the Task next."""
    with ctx.transaction("task unblock") as tx:
        task, tx.reason = ctx.task(tx, task_id, "blocked"), answer
        if task_rules.needs_person_to_unblock(task, tx):
            lines = [f"Title: {task.title}", f"Blocked: {reports.revealed(ctx.repo, task.reason)}"]
            lines.append(f"Answer: {answer or 'none; it just goes on'}")
            why = "The pipeline has asked you. Is this your answer?"
            raise local_questions.ask(
                tx.state, task.id, "pipeline_answer", why, lines, reason=answer or ""
            )
        task_rules.unblock(task, answer, tx)
    return ctx.outcome(task.id)


def cancel(ctx: Context, reason: str, task_id: str | None = None) -> Json:
    """Close the Task. Its branch and commits stay in Git, covered by nothing."""
    with ctx.transaction("task cancel") as tx:
        task = ctx.task(tx, task_id)
        task_rules.require_open(task)
        if task_rules.needs_person_to_cancel(task, tx):
            why = "Cancel this Task? Its work was accepted, and will then be covered by nothing"
            lines = [f"Title: {task.title}", f"Branch: {task.branch}", f"Reason: {reason}"]
            raise local_questions.ask(
                tx.state, task.id, "task_cancellation", why, lines, reason=reason
            )
        close(ctx, tx, task, reason)
    return ctx.outcome(task.id)


def close(ctx: Context, tx: Transaction, task: Task, reason: str) -> None:
    """Cancel a Task within a transaction, and hand its uncommitted edits to the user's stash."""
    tx.reason = reason
    task_rules.cancel(task, reason, tx)
    if task.is_started:
        from gitflow_state.workspace import shelves  # 2 ms

        shelves.put_away_own(tx.state, task.id)
        ctx.warnings += shelves.give_up(ctx.repo, task.id)
        if ctx.repo.branch == task.branch and ctx.repo.top and changes.unmerged(ctx.repo):
            ctx.warnings.append("its conflicts are still here; `git reset --merge` drops them")


def reopen(ctx: Context, reason: str, task_id: str | None = None) -> Json:
    """Open a repair Step on finished work that has not been merged."""
    with ctx.transaction("task reopen") as tx:
        task, tx.reason = ctx.task(tx, task_id, *FINISHING), reason
        task_rules.reopen(task, reason, tx)
    return ctx.outcome(task.id)


def explain(ctx: Context, kind: str, reason: str, task_id: str | None = None) -> Json:
    """Put one line beside a caution. Gates and notes show it as the agent's claim."""
    claim = words.one_line(reason, "the reason", words.LONGEST_CLAIM)
    with ctx.transaction("task explain") as tx:
        task = ctx.task(tx, task_id, *FINISHING)
        results.explain(task, kind, claim, tx)
    return ctx.outcome(task.id)
