"""Merges another clone's state into this one, record by record. `sync` and `state import` both come here."""

from gitflow_state.actions.context import Context
from gitflow_state.errors import Conflict
from gitflow_state.model.base import Record
from gitflow_state.model.divergence import Divergence
from gitflow_state.model.knowledge import KnowledgeMap
from gitflow_state.model.task import CLOSED
from gitflow_state.rules import divergence, succession
from gitflow_state.sharing import exception_files, incoming, shared_notes
from gitflow_state.sharing.incoming import Incoming
from gitflow_state.sharing.joining import back_up, carry_drafts, require_nothing_to_lose, require_person
from gitflow_state.sharing.trust import leave_to_its_home, trust_signed
from gitflow_state.state import doubts, layout, local
from gitflow_state.state.reader import State
from gitflow_state.store.lock import locked
from gitflow_state.store.merge import Merge
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json


def adopt(ctx: Context, commit: str, notes: str | None, event: str, join: bool = False) -> Json:
    """Take the state `commit`, and those of its `notes` that the records bear out."""
    repo = ctx.repo
    with locked(repo):
        ours = ctx.state() if repo.objects.id(layout.STATE_REF) else None
        shared = repo.run("merge-base", "--all", ours.commit, commit).text.split() if ours else []
        report: Json = {"received": 0, "warnings": []}
        if commit not in shared:
            with incoming.as_input():
                theirs = State(repo, commit)
            bases = [State(repo, name) for name in shared]
            found = incoming.examine(theirs, bases, thorough=bool(bases))
            report |= _take(ctx, ours, found, event, join)
        local.mark_shared(repo)
        if notes:
            report["warnings"] += shared_notes.merge(ctx, notes)
    return report


def _take(ctx: Context, ours: State | None, found: Incoming, event: str, join: bool) -> Json:
    repo, report = ctx.repo, {"received": len(found.records)}
    unrelated = Snapshot(ours) if ours and not found.bases else None
    if unrelated and not join:
        require_nothing_to_lose(unrelated, found)
    elif unrelated:
        require_person(unrelated, found)
    tx = Merge(repo, None if unrelated else ours, found.theirs.state, ctx.actor, event)
    tx.kept_blobs = found.blobs
    more: Json = {}
    with incoming.as_input():
        for record in sorted(found.records, key=lambda record: record.id != layout.PROJECT_ID):
            _merge_record(tx, found, record)
        if unrelated:
            more = {"drafts": carry_drafts(tx, unrelated), "backup": back_up(repo, unrelated.state)}
        tx.commit()
    if unrelated:
        shared_notes.drop_foreign(ctx)
    now = Snapshot(ctx.state())
    for record in found.records:
        doubt = found.doubts.get(record.id)
        doubts.record(repo, record.dump(), doubt.about(record.id) if doubt else None)
        if record.status == "approved" and record.id.startswith("EXC-") and record.home == local.clone_id(repo):
            exception_files.hold(now.state, record.whole())
        elif isinstance(record, Divergence) and record.status == "resolved":
            leave_to_its_home(repo, now.record(record.record_id))
    trust_signed(now, (record.id for record in found.records if record.status not in CLOSED))
    warnings = [doubt.about(name) for name, doubt in found.doubts.items()]
    return {**report, **more, "warnings": warnings}


def _chosen_twice(tx: Merge, found: Incoming, record_id: str) -> list[Record]:
    """A version that both clones have put in force is common to them, although no state that they share has it."""
    chosen = []
    for name in found.theirs.state.linked("kept", record_id):
        theirs = found.theirs.get(Divergence, name)
        ours = tx.state.record(name) if tx.state.has(name) else None
        if ours and ours["taken"] == theirs.taken == "setAside" and theirs in found.records:
            chosen.append(divergence.versions(theirs)[1])
    return chosen


def _merge_record(tx: Merge, found: Incoming, theirs: Record) -> None:
    bases = [base for snapshot in found.bases if (base := incoming.stored(snapshot, theirs.id))]
    ours = incoming.stored(tx, theirs.id) if found.bases else None
    if ours is None or ours in bases:
        if ours is None or theirs.revision >= ours.revision:
            tx.take(theirs.model_copy(deep=True))
        return
    if ours == theirs or theirs in bases:
        return
    base = next(iter(_chosen_twice(tx, found, theirs.id)[-1:] + bases), None)
    if isinstance(base, KnowledgeMap) and isinstance(ours, KnowledgeMap) and isinstance(theirs, KnowledgeMap):
        kept: Record | None = succession.combine_maps(base, ours, theirs, tx)
    else:
        kept = succession.obvious(base, ours, theirs)
    kept = (kept or _diverge(tx, found, ours, theirs)).model_copy(deep=True)
    if succession.substance(kept) == succession.substance(theirs) and theirs.revision > ours.revision:
        kept = theirs.model_copy(deep=True)
    elif succession.substance(ours) != succession.substance(theirs) or theirs.revision != ours.revision:
        kept.revision, kept.updated_at = max(ours.revision, theirs.revision) + 1, tx.now
    tx.take(kept)


def _diverge(tx: Merge, found: Incoming, ours: Record, theirs: Record) -> Record:
    """The version that others have already seen stays in force, unless that would undo what cannot be undone."""
    if found.may_displace(ours, theirs):
        divergence.keep_both(theirs, ours, local.clone_id(tx.repo) or None, tx)
        return theirs
    if found.may_displace(theirs, ours):
        divergence.keep_both(ours, theirs, None, tx)
        return ours
    raise Conflict(
        "state_irreconcilable",
        f"{ours.id} was changed here and elsewhere in ways that cannot be undone, so nothing was taken",
        hint="agree with your team which state is right; to take theirs, clone again and run `git workflow sync`",
    )
