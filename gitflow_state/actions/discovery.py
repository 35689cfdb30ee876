"""Recording a Discovery, and turning it into work."""

from gitflow_state.actions.context import Context
from gitflow_state.model.milestone import Discovery, Findings
from gitflow_state.rules import discovery as discovery_rules
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json


def _named(ctx: Context, tx: Transaction, text: str | None) -> Discovery:
    return ctx.expect(tx.get(Discovery, ctx.choose(tx.state, text, "DISC-")))


def new(ctx: Context, findings: object) -> Json:
    parsed = Findings.parse(findings, "Discovery")
    with ctx.transaction("discovery new") as tx:
        record = discovery_rules.create(parsed, tx)
    return ctx.outcome(record.id)


def update(ctx: Context, changes: object, discovery_id: str | None = None) -> Json:
    with ctx.transaction("discovery update") as tx:
        discovery_rules.update(record := _named(ctx, tx, discovery_id), changes)
    return ctx.outcome(record.id)


def cancel(ctx: Context, discovery_id: str | None = None) -> Json:
    with ctx.transaction("discovery cancel") as tx:
        discovery_rules.cancel(record := _named(ctx, tx, discovery_id))
    return ctx.outcome(record.id)


def materialize(
    ctx: Context,
    discovery_id: str | None = None,
    into: str | None = None,
    titles: list[str] | None = None,
    **fields: object,
) -> Json:
    """Answers for what it made.

    `fields` may be its `title`, and a Milestone's `checks` and `unattended`.
    """
    with ctx.transaction("discovery materialize") as tx:
        record = _named(ctx, tx, discovery_id)
        made = discovery_rules.materialize(
            record, into, titles or [], {k: v for k, v in fields.items() if v}, tx
        )
    return ctx.outcome(made.id, discovery=record.id, tasks=getattr(made, "required", [made.id]))
