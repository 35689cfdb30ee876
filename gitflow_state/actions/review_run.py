"""`review run`: the tool launches the reviewer, or the panel, and records how independent it was."""

from contextlib import ExitStack, closing

from gitflow_state.actions import review as actions
from gitflow_state.actions.context import Context
from gitflow_state.errors import Refusal
from gitflow_state.evidence import checks
from gitflow_state.formats.inputs import read_text
from gitflow_state.git.repo import Repo
from gitflow_state.model.contract import PERSONAS, Contract, Worker
from gitflow_state.model.review import Review
from gitflow_state.rules import review_panel
from gitflow_state.rules import reviews as rules
from gitflow_state.state import reports
from gitflow_state.values import Json
from gitflow_state.workers import crews, envelopes, runners, withholding
from gitflow_state.workers import review_subject as subjects
from gitflow_state.workers.contracts import unfounded
from gitflow_state.workspace import checkout


def about_round(repo: Repo, target: subjects.Target) -> Json:
    """What a reviewer's envelope says of the open round. `findings` are the earlier ones, with their decisions."""
    review = target.review
    assert review
    this = review.rounds[-1]
    if this.base and this.head:
        subject = envelopes.about_change(repo, this.base, this.head, target.task)
    else:
        text = read_text(str(subjects.plan_file(repo, review)))
        subject = {"base": None, "head": None, "diff": "", "evidence": [], "plan": text}
    return {
        **subject, "scope": review.scope, "round": this.number, "files": this.files, "changed": this.changed,
        "note": this.note, "findings": [finding.dump() for finding in review.findings],
    }  # fmt: skip


def run(
    ctx: Context, record_id: str | None = None, panel: bool = False, strict: bool = False,
    seconds: float | None = None, host: str | None = None,
) -> Json:  # fmt: skip
    """Launch the reviewer, or the four personas, on the open round. `host` overrides the configured runner."""
    snapshot = ctx.snapshot()
    target = subjects.find(ctx, snapshot, record_id)
    review, this = subjects.open_round(ctx.repo, snapshot, target)  # a rehearsal, so that refusals come first
    worker: Worker = "review-plan" if review.plan_file else "review-implement"
    runner = host or runners.configured(ctx.repo, worker) or runners.configured(ctx.repo, "review-implement")
    if runner is None:
        raise runners.missing(worker, "no runner is configured")
    with ExitStack() as stack:
        repo = ctx.repo
        if task := target.task:
            assert task.branch
            checks.require_trusted(repo, task.id, task.definition_hash())
            repo = stack.enter_context(checkout.on_branch(ctx, task.branch)).repo
        if this.head and repo.head() == this.head:
            checkout.require_clean(repo, task.all_paths() if task else [])
        crew = crews.Crew(repo, worker, runner, seconds, strict or snapshot.project.policy.review == "strict")
        if strict or rules.needs_independence(review, snapshot):
            crew.require_seen(snapshot.state, target.id)
        with ctx.transaction("review open") as tx:
            target = subjects.find(ctx, tx, target.id)
            review, this = subjects.open_round(ctx.repo, tx, target)
        about, personas = about_round(repo, target), [*PERSONAS] if panel else [None]
        canonical = snapshot.knowledge.canonical_files()
        letters = [envelopes.build(worker, persona, target.task, canonical, **about) for persona in personas]
        reviewer = f"a panel of four ({crew.name})" if panel else crew.name
        contracts: dict[str, Contract] = {}
        with checks.announce(f"review by {reviewer}"), closing(crew.run(letters)) as answers:
            for answer in answers:
                persona, contract, cause = personas[answer.index], answer.contract, answer.cause
                if contract and contract.status == "WAITING_USER":
                    cause = f"it gives no verdict, and asks: {reports.withhold(repo, ' '.join(contract.questions))}"
                elif contract and panel and this.base and this.head:
                    cause = unfounded(repo, contract, [this.head, this.base])
                if cause or contract is None:
                    answers.close()
                    raise _unverified(ctx, target, reviewer, f"{persona or 'the reviewer'}: {cause}", answer.log)
                contracts[persona or crew.name] = withholding.of_contract(repo, contract)
    ordered = {name: contracts[name] for name in PERSONAS} if panel else contracts
    return actions.record(ctx, target, review_panel.opinion(ordered), reviewer, crew.independence)


def _unverified(ctx: Context, target: subjects.Target, reviewer: str, cause: str, log: str) -> Refusal:
    assert target.review
    with ctx.transaction("review unverified") as tx:
        review: Review = ctx.unchanged(tx, target.review)
        rules.record_fault(review, reviewer, cause, tx)
    hint = "run `git workflow review run` again, or have a person review it" + f"; its output is in {log}" * bool(log)
    refusal = actions.unverified(reports.revealed(ctx.repo, cause, 2000), hint)
    refusal.extra |= ctx.outcome(target.id, review=review.id)
    return refusal
