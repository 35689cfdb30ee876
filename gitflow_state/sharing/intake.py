"""Merges another clone's state into this one, record by record.

`sync` and `state import` both come here.
"""

from gitflow_state.errors import Conflict
from gitflow_state.git.repo import Repo
from gitflow_state.model.base import Record
from gitflow_state.model.divergence import Divergence
from gitflow_state.model.exception import Exemption
from gitflow_state.model.knowledge import KnowledgeMap
from gitflow_state.model.task import CLOSED, Task
from gitflow_state.rules import divergence, gates, succession
from gitflow_state.sharing import exception_files, incoming, joining, shared_notes, trust
from gitflow_state.sharing.incoming import Incoming
from gitflow_state.sharing.redaction import agreement, scrubbing
from gitflow_state.sharing.redaction.agreement import Repeated
from gitflow_state.state import doubts, layout, local, redacted
from gitflow_state.state.reader import State
from gitflow_state.store.lock import locked
from gitflow_state.store.merge import Merge
from gitflow_state.store.reading import current_state
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json
from gitflow_state.workspace import guests


def take_state(
    repo: Repo, actor: str, commit: str, notes: str | None, event: str, join: bool = False
) -> Json:
    """Take the state `commit`, and those of its `notes` that the records bear out.

    Return what was done.
    """
    report: Json = {"received": 0, "warnings": []}
    with locked(repo):
        ours = current_state(repo) if repo.objects.id(layout.STATE_REF) else None
        with incoming.as_input():
            theirs = State(repo, commit)
        sides = _in_one_history(ours, theirs) if ours else []
        if sides:
            ours, theirs = (side.state for side in sides)
        shared = []
        if ours and not (sides and join):
            shared = repo.run("merge-base", "--all", ours.commit, theirs.commit).text.split()
        if theirs.commit not in shared:
            bases = [State(repo, name) for name in shared]
            genuine = [one for side in sides for one in side.signatures]
            found = incoming.examine(theirs, bases, thorough=bool(bases), genuine=genuine)
            if ours and not bases:
                report |= _replace(Snapshot(ours), found, actor, event, join)
            else:
                tx = _merged(Merge(repo, ours, theirs, actor, event), found)
                if sides:
                    agreement.ask_for_the_rest(tx, theirs, sides)
                tx.commit()
            _follow_in_this_clone(repo, found)
            report["received"] = len(found.records)
            report["warnings"] = [doubt.about(name) for name, doubt in found.doubts.items()]
        local.mark_shared(repo)
        state = current_state(repo)
        if sides or not redacted.is_scrubbed(state):
            scrubbing.scrub(repo, actor)
        root = scrubbing.notes_root(state)
        if notes and (root is None or repo.is_ancestor(root, notes)):  # older ones hold the text
            report["warnings"] += shared_notes.merge(repo, actor, notes)
    return report


def _in_one_history(ours: State, theirs: State) -> list[Repeated]:
    """Repeat on each side the redactions that only the other has. Nothing, if there are none."""
    with incoming.as_input():
        for_us, for_them = agreement.news_for(ours, theirs), agreement.news_for(theirs, ours)
        if (
            not for_us + for_them
            or Snapshot(theirs).project.project_id != ours.settings["projectId"]
        ):
            return []
        agreement.require_proof(ours, theirs, for_us)
        their_side = Repeated(theirs, ours, for_them)
    our_side = Repeated(ours, theirs, for_us, local.clone_id(ours.repo))
    if our_side.is_changed:
        agreement.require_person(ours, theirs, for_us)
    return [our_side, their_side]


def _merged(tx: Merge, found: Incoming) -> Merge:
    """Merge all incoming records into the transaction, the Project first."""
    tx.kept_blobs = found.blobs
    for record in sorted(found.records, key=lambda record: record.id != layout.PROJECT_ID):
        _merge_record(tx, found, record)
    return tx


def _replace(ours: Snapshot, found: Incoming, actor: str, event: str, join: bool) -> Json:
    """Put a state that began with another `init` in the place of ours."""
    repo = ours.state.repo
    if join:
        joining.require_person(ours, found)
    else:
        joining.require_nothing_to_lose(ours, found)
    tx = _merged(Merge(repo, None, found.theirs.state, actor, event), found)
    report = {"drafts": joining.carry_drafts(tx, ours), "backup": joining.back_up(repo, ours.state)}
    tx.commit()
    shared_notes.drop_foreign(repo, actor)
    return report


def _follow_in_this_clone(repo: Repo, found: Incoming) -> None:
    """Bring what is never synced in line with the new records: doubts, held files, trust."""
    now = Snapshot(current_state(repo))
    for record in found.records:
        doubt = found.doubts.get(record.id)
        doubts.record(repo, record.dump(), doubt.about(record.id) if doubt else None)
        if not doubt:
            trust.trust_own(repo, record)
        if (
            isinstance(record, Exemption)
            and record.status == "approved"
            and record.home == local.clone_id(repo)
        ):
            exception_files.hold(now.state, record.whole())
        elif (
            isinstance(record, Divergence)
            and record.status == "resolved"
            and now.has(record.record_id)
        ):
            trust.leave_to_its_home(repo, now.record(record.record_id))
    trust.trust_signed(now, (record.id for record in found.records if record.status not in CLOSED))


def _chosen_twice(tx: Merge, found: Incoming, record_id: str) -> Record | None:
    """Find a version that both clones have put in force.

    It is common to them, though no shared state has it.
    """
    with incoming.as_input():
        divergences = found.divergences(record_id)
    for theirs in reversed(divergences):
        if theirs.taken == "setAside" and theirs in found.records and tx.state.has(theirs.id):
            if tx.state.divergence(theirs.id)["taken"] == "setAside":
                return divergence.versions(theirs)[1]
    return None


def _merge_record(tx: Merge, found: Incoming, theirs: Record) -> None:
    if not found.bases or not tx.state.has(theirs.id):
        tx.take(theirs.model_copy(deep=True))
        return
    ours, bases = tx.record(theirs.id), incoming.versions_in(found.bases, theirs.id)
    if ours in bases:
        if theirs.revision >= ours.revision:
            tx.take(theirs.model_copy(deep=True))
    elif ours != theirs and theirs not in bases:
        base = _chosen_twice(tx, found, theirs.id) or next(iter(bases), None)
        kept = _combined(tx, base, ours, theirs) or _diverge(tx, found, ours, theirs)
        tx.take(succession.successor(kept, ours, theirs, tx.now))


def _combined(tx: Merge, base: Record | None, ours: Record, theirs: Record) -> Record | None:
    """Choose the version of a record that both sides changed, unless a person must."""
    if (
        isinstance(base, KnowledgeMap)
        and isinstance(ours, KnowledgeMap)
        and isinstance(theirs, KnowledgeMap)
    ):
        return succession.combine_maps(base, ours, theirs, tx)
    if isinstance(ours, Task) and guests.is_lent(tx.repo, ours):  # its start was never to be shared
        return theirs
    kept = succession.obvious(base, ours, theirs)
    if kept is None and base and ours.gate and ours.gate.kind != "redaction":
        if succession.only_cosigned(base, ours) and succession.only_cosigned(base, theirs):
            kept = theirs.model_copy(deep=True)
            gates.add_cosigners(kept, ours.gate.cosigners, tx)
    return kept


def _diverge(tx: Merge, found: Incoming, ours: Record, theirs: Record) -> Record:
    """Keep both versions, and return the one in force.

    That is the one which others have already seen, unless that would undo what cannot be undone.
    """
    if found.may_displace(ours, theirs):
        divergence.keep_both(theirs, ours, local.clone_id(tx.repo) or None, tx)
        return theirs
    if found.may_displace(theirs, ours):
        divergence.keep_both(ours, theirs, None, tx)
        return ours
    raise Conflict(
        "state_irreconcilable",
        f"{ours.id} was changed here and elsewhere in ways that cannot be undone, so nothing was"
        " taken",
        hint=(
            "agree with your team which state is right; to take theirs, clone again and run `git"
            " workflow sync`. After two redactions that overlap, run `git workflow sync --join`"
        ),
    )
