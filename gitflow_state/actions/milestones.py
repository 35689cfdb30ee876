"""Creating, amending, validating and closing Milestones."""

from gitflow_state.actions.context import Context
from gitflow_state.errors import Refusal
from gitflow_state.evidence.authorization import require_trusted
from gitflow_state.git.repo import Repo
from gitflow_state.guard.local_base import require_landed
from gitflow_state.model.milestone import Disposition, Milestone
from gitflow_state.model.task import Task
from gitflow_state.rules import milestones as milestone_rules
from gitflow_state.state import local
from gitflow_state.state.bases import base_tip
from gitflow_state.state.gate_kinds import tidy_code
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json
from gitflow_state.workspace import checkout


def _named(ctx: Context, snapshot: Snapshot, text: str | None, *statuses: str) -> Milestone:
    return ctx.expect(snapshot.get(Milestone, ctx.choose(snapshot.state, text, "MS-", *statuses)))


def _task(snapshot: Snapshot, text: str) -> Task:
    return snapshot.get(Task, snapshot.state.resolve(text, "TASK-"))


def new(
    ctx: Context,
    title: str,
    task_ids: list[str],
    checks: list[str] | None = None,
    unattended: bool = False,
    outcome: str | None = None,
) -> Json:
    fields = {"title": title, "checks": checks or [], "unattended": unattended, "outcome": outcome}
    with ctx.transaction("milestone new") as tx:
        milestone = milestone_rules.create(fields, [_task(tx, name) for name in task_ids], tx)
        local.note_written(ctx.repo, milestone.plan_hash())
    return ctx.outcome(milestone.id)


def amend(
    ctx: Context,
    reason: str,
    members: list[tuple[str, Disposition]],
    milestone_id: str | None = None,
    **fields: object,
) -> Json:
    """Give each of `members` its disposition.

    `fields` may be `title`, `outcome`, `checks` and `unattended`.
    """
    with ctx.transaction("milestone amend") as tx:
        milestone, tx.reason = _named(ctx, tx, milestone_id), reason
        changes = [(_task(tx, name), disposition) for name, disposition in members]
        before = milestone.plan_hash()
        milestone_rules.amend(
            milestone, changes, {k: v for k, v in fields.items() if v is not None}, reason, tx
        )
        if local.has_written(ctx.repo, before):
            local.note_written(ctx.repo, milestone.plan_hash())
    return ctx.outcome(milestone.id)


def validate(ctx: Context, milestone_id: str | None = None, seconds: float | None = None) -> Json:
    """Run the Milestone's checks at the clean base HEAD, in the worktree that holds the base."""
    from gitflow_state.evidence import checks  # 6 ms, which the other commands need not pay

    snapshot = ctx.snapshot()
    seen = _named(ctx, snapshot, milestone_id, "active", "awaiting_final_acceptance")
    milestone_rules.require_complete(seen, snapshot)
    require_trusted(ctx.repo, seen.id, seen.plan_hash())
    paths = list(
        dict.fromkeys(
            path for task in milestone_rules.members(seen, snapshot) for path in task.all_paths()
        )
    )
    head = base_tip(snapshot.state)
    if head:
        require_landed(snapshot.state, seen.required, head)
    with ctx.on_branch(snapshot.project.policy.base) as there:
        _bring_base_to(there.repo, head, paths)
        with checks.bench(there.repo, snapshot, seen, paths, ctx.warnings, seconds) as bench:
            evidence, failure = bench.gather(seen.checks, {})
    with ctx.transaction("milestone validate") as tx:
        milestone_rules.validate(
            ctx.unchanged(tx, seen), evidence, failure.message if failure else None, tx
        )
    if failure:
        failure.hint = "fix it in a new Task, then validate again"
        failure.extra = ctx.outcome(seen.id)
        raise failure
    return ctx.outcome(seen.id, checks=[run.dump() for run in evidence.checks])


def _bring_base_to(repo: Repo, head: str | None, paths: list[str]) -> None:
    """Move the checked-out base forward to `head`. Under `landing: forge` the home base leads."""
    if head and repo.head() != head and repo.is_ancestor("HEAD", head):
        checkout.require_clean(repo, paths)
        checkout.fast_forward(repo, head)
    if repo.head() != head:
        raise Refusal(
            "base_diverged",
            f"{repo.branch} has commits that its remote lacks",
            hint="push them, or move them away",
        )


def already_accepted(ctx: Context, code: str, milestone_id: str | None = None) -> Json | None:
    """The outcome, if this code has accepted the Milestone.

    None if it is the code of its open acceptance gate.
    """

    snapshot = ctx.snapshot()
    milestone = snapshot.get(
        Milestone, ctx.choose(snapshot.state, milestone_id, "MS-", "awaiting_final_acceptance")
    )
    if milestone.acceptance and milestone.acceptance.code() == tidy_code(code):
        return ctx.outcome(milestone.id)
    milestone_rules.require_open(ctx.expect(milestone))
    question = milestone.question()
    if (
        question is None
        or question.kind != "milestone_final_acceptance"
        or question.code() != tidy_code(code)
    ):
        raise Refusal(
            "invalid_code",
            f"{code} is not the acceptance code of {milestone.id} as it stands",
            hint=f"`git workflow next --id {milestone.id}` shows the current gate",
        )
    return None


def cancel(ctx: Context, reason: str, milestone_id: str | None = None) -> Json:
    with ctx.transaction("milestone cancel") as tx:
        milestone, tx.reason = _named(ctx, tx, milestone_id), reason
        milestone_rules.cancel(milestone, reason, tx)
    return ctx.outcome(milestone.id)
