"""`review run`: launches the reviewer, or the panel, and records how independent it was."""

from contextlib import AbstractContextManager, closing, nullcontext

from gitflow_state.actions import review as review_actions
from gitflow_state.actions.context import Context
from gitflow_state.errors import Refusal
from gitflow_state.evidence.authorization import require_trusted
from gitflow_state.git.repo import Repo
from gitflow_state.model.contract import PERSONAS, Worker
from gitflow_state.model.task import Task
from gitflow_state.model.tokens import Tokens
from gitflow_state.rules import review_panel, reviews, stages
from gitflow_state.rules.runs import JobEnd
from gitflow_state.state import local, reports
from gitflow_state.values import Json
from gitflow_state.workers import envelopes, runners, spending
from gitflow_state.workers import review_subject as subjects
from gitflow_state.workers.crews import Crew
from gitflow_state.workers.review_subject import Target
from gitflow_state.workspace import checkout, progress


def run(
    ctx: Context,
    record_id: str | None = None,
    panel: bool = False,
    strict: bool = False,
    seconds: float | None = None,
    host: str | None = None,
) -> Json:
    """Launch the reviewer, or the four personas, on the open round.

    `host` overrides the configured runner. In a run it is always the panel, unless that is waived.
    """
    snapshot = ctx.snapshot()
    target = review_actions.find(ctx, snapshot, record_id)
    # a rehearsal, so that refusals come first
    review, this = subjects.open_round(ctx.repo, snapshot, target)
    worker = review.worker
    runner = host or _runner(ctx.repo, worker)
    if target.task:
        spending.require_budget(snapshot, target.task, worker)
        panel = panel or stages.needs_panel(target.task, snapshot)
    with _place(ctx, target.task) as there:
        if this.head and there.repo.head() == this.head:
            checkout.require_clean(there.repo, target.task.all_paths() if target.task else [])
        crew = Crew(there.repo, worker, runner, seconds)
        crew.require_countable(snapshot, target, strict=strict)
        with ctx.transaction("review open") as tx:
            target = review_actions.find(ctx, tx, target.id)
            subjects.open_round(ctx.repo, tx, target)
        reviewer = f"a panel of four ({crew.name})" if panel else crew.name
        personas: list[str | None] = list(PERSONAS) if panel else [None]
        about = envelopes.about_round(there.repo, target, is_panel=panel)
        about["directory"] = there.repo.work_tree
        canonical = snapshot.knowledge.canonical_files()
        prepared = [
            envelopes.build(worker, persona, target.task, canonical, **about)
            for persona in personas
        ]
        ends = _collect(ctx, crew, target, reviewer, prepared)
    contracts = {index: end.contract for index, end in ends.items() if end.contract}
    used = [end.used() for end in ends.values()]
    by_name = {persona or crew.name: contracts[index] for index, persona in enumerate(personas)}
    return review_actions.record(
        ctx, target, review_panel.opinion(by_name), reviewer, crew.independence, used
    )


def _runner(repo: Repo, worker: Worker) -> str:
    for name in (worker, "review-implement"):
        if runner := local.configured_runner(repo, name):
            return runner
    raise runners.missing(worker, "no runner is configured")


def _place(ctx: Context, task: Task | None) -> AbstractContextManager[Context]:
    """Return the worktree in which the reviewers run: that of the Task's branch, or this one."""
    if task is None:
        return nullcontext(ctx)
    assert task.branch
    require_trusted(ctx.repo, task.id, task.definition_hash())
    return ctx.on_branch(task.branch)


def _collect(
    ctx: Context, crew: Crew, target: Target, reviewer: str, prepared: list[Json]
) -> dict[int, JobEnd]:
    """Return how each reviewer ended. The first that gives no verdict ends the others."""
    ends = {}
    with progress.announce(f"review by {reviewer}"), closing(crew.run(prepared)) as ended:
        for report in ended:
            contract, cause = report.end.contract, report.end.cause
            ends[report.index] = report.end
            if contract and contract.status != "WAITING_USER":
                continue
            ended.close()
            if contract:
                cause = (
                    "it gives no verdict, and asks:"
                    f" {reports.withhold(ctx.repo, ' '.join(contract.questions))}"
                )
            who = prepared[report.index]["persona"] or "the reviewer"
            used = [end.used() for end in ends.values()]
            raise _unverified(ctx, target, reviewer, f"{who}: {cause}", report.log, used)
    return ends


def _unverified(
    ctx: Context, target: Target, reviewer: str, cause: str, log: str, used: list[Tokens | None]
) -> Refusal:
    """Record a failed attempt, and return its refusal."""
    assert target.review
    with ctx.transaction("review unverified") as tx:
        review = ctx.unchanged(tx, target.review)
        reviews.record_fault(review, reviewer, cause, tx)
        reviews.record_tokens(review, used, tx)
    hint = "run `git workflow review run` again, or have a person review it"
    if log:
        hint += f"; its output is in {log}"
    refusal = review_actions.unverified(reports.revealed(ctx.repo, cause, 2000), hint)
    refusal.extra |= ctx.outcome(target.id, review=target.review.id)
    return refusal
