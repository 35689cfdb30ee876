"""Merges another clone's state into this one, record by record. `sync` and `state import` both come here."""

from collections.abc import Iterable

from gitflow_state.actions import exception_files, incoming, permission, shared_notes
from gitflow_state.actions.context import Context
from gitflow_state.actions.incoming import Incoming
from gitflow_state.actions.proofs import Auditor
from gitflow_state.errors import Conflict
from gitflow_state.git.repo import Repo
from gitflow_state.guard import doubts, layout, local
from gitflow_state.guard.state import State
from gitflow_state.model.base import Record
from gitflow_state.model.divergence import Divergence
from gitflow_state.model.knowledge import KnowledgeMap
from gitflow_state.model.plan import Plan
from gitflow_state.model.task import CLOSED, Step, Task
from gitflow_state.rules import audit, divergence, policy, succession
from gitflow_state.store.lock import locked, swap
from gitflow_state.store.merge import Merge
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json, counted, digest

BACKUPS = "refs/workflow/backup"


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
        _require_nothing_to_lose(unrelated, found)
    elif unrelated:
        _require_person(unrelated, found)
    tx = Merge(repo, None if unrelated else ours, found.theirs.state, ctx.actor, event)
    tx.kept_blobs = found.blobs
    more: Json = {}
    with incoming.as_input():
        for record in sorted(found.records, key=lambda record: record.id != layout.PROJECT_ID):
            _merge_record(tx, found, record)
        if unrelated:
            more = {"drafts": _as_drafts(tx, unrelated), "backup": _back_up(repo, unrelated.state)}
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


def leave_to_its_home(repo: Repo, record: Record) -> None:
    """Two clones worked on a Task, and a version has been chosen. Only the clone that made it goes on."""
    if isinstance(record, Task) and record.home not in (None, local.clone_id(repo)):
        local.distrust(repo, record.definition_hash())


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


def _require_nothing_to_lose(ours: Snapshot, found: Incoming) -> None:
    old, new = ours.project.policy, found.theirs.project.policy
    if any(name.startswith(Task.PREFIX) for name in ours.state.ids()):
        why = "this clone has Tasks of its own"
    elif local.is_shared(ours.state.repo):
        why = "this clone has shared its own with others"
    elif old.approval == "signed" and not succession.is_as_strict(new, old):
        why = "its policy does not ask for the signatures that this clone's does"
    elif _needs_person(ours) and not succession.is_as_guarded(new, old):
        why = "its policy is weaker than the one that was approved here"
    elif _needs_person(ours) and _excuses_more(ours, found.theirs):
        why = "it is not approved, or has another base or a later baseline than the one that was approved here"
    else:
        return
    raise Conflict(
        "unrelated_state",
        f"the incoming state began with another `init`, and {why}",
        hint="to take it, add --join: your state is kept under a backup ref, and your open Tasks come over as drafts",
    )


def _excuses_more(ours: Snapshot, theirs: Snapshot) -> bool:
    old, new, repo = ours.project, theirs.project, ours.state.repo
    is_later = any(not any(repo.is_ancestor(commit, known) for known in old.baseline) for commit in new.baseline)
    return theirs.knowledge.approval is None or new.policy.base != old.policy.base or is_later


def _needs_person(ours: Snapshot) -> bool:
    return ours.knowledge.approval is not None and ours.project.policy.approval != "relayed"


def _require_person(ours: Snapshot, found: Incoming) -> None:
    """Another state brings its own policy and baseline, which no one here has approved."""
    theirs = found.theirs.project
    grant = digest([ours.project.project_id, theirs.foundation_hash(), theirs.policy.hash()])
    if _needs_person(ours) and not local.is_trusted(ours.state.repo, grant):
        lines = [
            f"Takes the project {theirs.project_id}, with its baseline and its {counted(len(found.records), 'record')}",
            *(policy.change_lines(ours.project.policy, theirs.policy) or ["The policy stays the same"]),
            "Your state is kept under a backup ref, and your open Tasks become drafts",
        ]
        why = "Replace this clone's state with another?"
        raise permission.ask(ours.state, layout.PROJECT_ID, "state_replacement", why, lines, grant=grant)


def _back_up(repo: Repo, state: State) -> str:
    ref = f"{BACKUPS}/{state.commit[:12]}"
    swap(repo, ref, state.commit, repo.objects.id(ref), "replaced by another state")
    return ref


def _as_drafts(tx: Merge, ours: Snapshot) -> list[str]:
    """Approvals name their project, so only the Plans and Briefs can come along."""
    ids = sorted(e["id"] for e in ours.state.entries() if e["id"].startswith(Task.PREFIX) and e["id"] not in tx.records)
    for old in (ours.get(Task, name) for name in ids):
        reason = "It came from a state that was replaced" + (f"; its work is on {old.branch}" if old.branch else "")
        task = Task(
            id=old.id, project_id=tx.project.project_id, title=old.title, brief=old.brief, origin=old.origin,
            plan_objective=old.plan_objective, priority=old.priority, reason=reason,
        )  # fmt: skip
        if old.planned_steps:
            plan = Plan.model_validate(old.plan())
            task.take_plan(plan, [Step.model_validate(step.dump()) for step in plan.steps])
        task.depends_on = [name for name in old.depends_on if name in ids]
        tx.add(task)
    return ids


def pin(state: State, approvers: list[str]) -> None:
    local.pin(state.repo, approvers)
    trust_signed(Snapshot(state), (entry["id"] for entry in state.entries()))


def trust_signed(snapshot: Snapshot, ids: Iterable[str]) -> None:
    """A Plan may run here if an approver of the policy, whose key is also pinned in this clone, signed it."""
    repo = snapshot.state.repo
    if not (pinned := local.pinned(repo)):
        return
    auditor = Auditor(snapshot, pinned)
    for record in map(snapshot.record, ids):
        if getattr(record, "authorizations", None) and not auditor.doubt(record):
            binds = audit.approvals(record, snapshot)[0].binds
            if own := binds.get("tasks", {}).get(record.id, binds).get("definitionHash"):
                local.trust(repo, own)
