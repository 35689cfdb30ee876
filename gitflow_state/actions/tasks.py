"""Creating, planning and stopping Tasks."""

from gitflow_state.actions.context import Context
from gitflow_state.errors import Refusal
from gitflow_state.guard.task_commits import own_commits
from gitflow_state.model.plan import Plan
from gitflow_state.model.task import FINISHING, WORKING, Task
from gitflow_state.rules import tasks as rules
from gitflow_state.state.bases import base_tip
from gitflow_state.store import local_questions
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json
from gitflow_state.workspace.planning import follow_branch, give_plan


def new(ctx: Context, plan: object, adopt: bool = False, start: bool = False) -> Json:
    """Create a Task from a Plan, given as the JSON value, and open its authorization gate."""
    parsed = Plan.parse(plan, "Plan")
    with ctx.transaction("task new") as tx:
        task = rules.draft(parsed.title, tx, startWhenAuthorized=start)
        if adopt:
            _adopt(tx, task)
        give_plan(tx, task, parsed)
    return ctx.outcome(task.id)


def new_draft(ctx: Context, title: str, start: bool = False) -> Json:
    """Create a Task that still needs a Plan."""
    with ctx.transaction("task new") as tx:
        task = rules.draft(title, tx, startWhenAuthorized=start)
    return ctx.outcome(task.id)


def _adopt(tx: Transaction, task: Task) -> None:
    from gitflow_state.evidence import measuring
    from gitflow_state.workspace import checkout

    repo, base = tx.repo, tx.project.policy.base
    checkout.require_at_rest(repo)
    head, start = repo.head(), base_tip(tx.state)
    fork = head and start and repo.merge_base(head, start)
    if repo.branch in (None, base) or not head or not fork:
        raise Refusal(
            "cannot_adopt",
            f"only a branch off {base} can be adopted",
            hint="put the commits on one: `git switch -c NAME`",
        )
    if owner := tx.state.branch_entry(repo.branch):
        raise Refusal("branch_taken", f"{owner['id']} owns {repo.branch}", hint="branch off it: `git switch -c NAME`")
    commits = own_commits(tx.state, task.id, head, [fork])
    for other in map(tx.state.record, tx.state.linked("started") if commits else []):
        if (tip := repo.tip(other["branch"])) and repo.is_ancestor(commits[-1].id, tip):
            raise Refusal(
                "cannot_adopt",
                f"{commits[-1].id[:12]} is unfinished work of {other['id']}",
                hint="complete that Task's Step first, or rebase this branch off it",
            )
    task.branch, task.bases = repo.branch, [fork]
    task.work = measuring.nothing_yet(tx.state, measuring.fork_point(tx.state, commits, head, fork))
    task.adopted = [f"{commit.id[:12]} {commit.subject}" for commit in reversed(commits)]


def plan(ctx: Context, plan: object, task_id: str | None = None) -> Json:
    """Give a draft its Plan, or amend one. The gate shows the difference."""
    parsed = Plan.parse(plan, "Plan")
    with ctx.transaction("task plan") as tx:
        task = ctx.task(tx, task_id, "draft")
        if task.knowledge_map_hash is None:  # what a draft came with stays, unless its first Plan says otherwise
            kept = {
                "depends_on": task.depends_on, "priority": task.priority,
                "acceptance": task.acceptance_criteria, "objective": task.plan_objective,
            }  # fmt: skip
            parsed = parsed.model_copy(update={k: v for k, v in kept.items() if k not in parsed.model_fields_set})
        give_plan(tx, task, parsed)
    return ctx.outcome(task.id)


def rebind_knowledge(ctx: Context, task_id: str | None = None) -> Json:
    with ctx.transaction("task knowledge-rebind") as tx:
        task = ctx.task(tx, task_id, *WORKING)
        follow_branch(tx, task)
        rules.rebind_knowledge(task, tx)
    return ctx.outcome(task.id)


def block(ctx: Context, reason: str, task_id: str | None = None) -> Json:
    with ctx.transaction("task block") as tx:
        task, tx.reason = ctx.task(tx, task_id), reason
        rules.block(task, reason, tx)
    return ctx.outcome(task.id)


def unblock(ctx: Context, answer: str | None = None, task_id: str | None = None) -> Json:
    """`answer` reaches whoever works on the Task next."""
    with ctx.transaction("task unblock") as tx:
        task, tx.reason = ctx.task(tx, task_id, "blocked"), answer
        rules.unblock(task, answer, tx)
    return ctx.outcome(task.id)


def cancel(ctx: Context, reason: str, task_id: str | None = None) -> Json:
    """Close the Task. Its branch and commits stay in Git, covered by nothing."""
    with ctx.transaction("task cancel") as tx:
        task = ctx.task(tx, task_id)
        rules.require_open(task)
        if rules.needs_person_to_cancel(task, tx):
            why = "Cancel this Task? Its work was accepted, and will then be covered by nothing"
            lines = [f"Title: {task.title}", f"Branch: {task.branch}", f"Reason: {reason}"]
            raise local_questions.ask(tx.state, task.id, "task_cancellation", why, lines, reason=reason)
        close(ctx, tx, task, reason)
    return ctx.outcome(task.id)


def close(ctx: Context, tx: Transaction, task: Task, reason: str) -> None:
    tx.reason = reason
    rules.cancel(task, reason, tx)
    if task.is_started:
        from gitflow_state.workspace import shelves

        shelves.put_away_own(tx.state, task.id)
        ctx.warnings += shelves.give_up(ctx.repo, task.id)


def reopen(ctx: Context, reason: str, task_id: str | None = None) -> Json:
    """Open a repair Step on finished work that has not been merged."""
    with ctx.transaction("task reopen") as tx:
        task, tx.reason = ctx.task(tx, task_id, *FINISHING), reason
        rules.reopen(task, reason, tx)
    return ctx.outcome(task.id)
