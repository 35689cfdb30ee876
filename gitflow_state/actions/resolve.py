"""`resolve`: chooses between two clones' versions of one record."""

from gitflow_state.actions.context import Context
from gitflow_state.audit.auditor import Auditor
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.model.divergence import Divergence
from gitflow_state.rules import divergence
from gitflow_state.sharing import trust
from gitflow_state.state import fields, layout, local
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json, listed


def _find(ctx: Context, snapshot: Snapshot, text: str | None) -> Divergence:
    """Find the Divergence that `text` names, by its own id or by that of its record."""
    state = snapshot.state
    found = state.linked("unresolved")
    if text is not None:
        name = state.resolve(text)
        found = [name] if name in found else state.linked("diverged", name)[:1]
    elif own := state.branch_entry(ctx.repo.branch):
        found = state.linked("diverged", own["id"])[:1] or found
    if len(found) > 1:
        raise BadInput(
            "ambiguous_id", f"this could mean {listed(found, 3)}", hint="name one with --id"
        )
    if not found:
        if text:
            message = f"{text} has no second version"
        else:
            message = "no record has two versions"
        raise Refusal("nothing_to_resolve", message, hint="run `git workflow next`")
    return ctx.expect(snapshot.get(Divergence, found[0]))


def _is_ours_aside(ctx: Context, record: Divergence) -> bool:
    """Is this clone's version the one set aside? Otherwise `ours` is the one in force."""
    return record.set_aside_in == local.clone_id(ctx.repo)


def compare(ctx: Context, record_id: str | None = None) -> Json:
    """Show where the two versions differ."""
    snapshot = Snapshot(ctx.state())
    record = _find(ctx, snapshot, record_id)
    ours: object = snapshot.state.record(record.record_id)
    theirs: object = fields.complete_record(record.set_aside)
    in_force = "ours"
    if _is_ours_aside(ctx, record):
        ours, theirs, in_force = theirs, ours, "theirs"
    differences = [
        {"field": field, "ours": one, "theirs": other}
        for field, one, other in divergence.differences(ours, theirs)
    ]
    return ctx.outcome(
        record.id,
        recordId=record.record_id,
        inForce=in_force,
        differences=differences,
        ours=ours,
        theirs=theirs,
    )


def resolve(ctx: Context, side: str, record_id: str | None = None) -> Json:
    """Put `ours` or `theirs` in force. A policy that was set aside is only proposed again."""
    with ctx.transaction("resolve") as tx:
        record = _find(ctx, tx, record_id)
        take_aside = (side == "ours") == _is_ours_aside(ctx, record)
        is_policy = record.record_id == layout.PROJECT_ID
        if (
            take_aside
            and not is_policy
            and (doubt := Auditor(tx).doubt(divergence.versions(record)[1]))
            and doubt.forged
        ):
            raise Refusal(
                "version_unsound",
                f"that version cannot be used: {doubt.why}",
                hint="take the other one",
            )
        divergence.resolve(record, take_aside, tx)
        trust.leave_to_its_home(ctx.repo, tx.record(record.record_id))
    return {**ctx.outcome(record.record_id), "resolved": record.id, "taken": side}
