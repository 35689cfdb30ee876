"""Which version of a record may come after which, and how two clones' versions combine by
themselves.
"""

from collections.abc import Sequence

from gitflow_state.model.base import PROOFS, Approval, Record
from gitflow_state.model.exception import Exemption
from gitflow_state.model.knowledge import KnowledgeMap, MapEntry, classification_hash
from gitflow_state.model.project import Policy, Project
from gitflow_state.model.redaction import Redaction
from gitflow_state.model.task import CLOSED, FINISHING, Task
from gitflow_state.rules import knowledge
from gitflow_state.rules.world import World
from gitflow_state.values import Json

_APPEND_ONLY = ("authorizations", "knowledgeRebinds", "rechecks", "history")
_FOUND_LATER = ("landed", "review")  # which may grow on a record that is otherwise final
_FINAL = {
    "exception": ("approved", "rejected", "withdrawn"),
    "milestone": ("accepted", "cancelled"),
    "divergence": ("resolved",),
    "redaction": ("approved", "rejected"),
}


def substance(record: Record) -> Json:
    """A record less its bookkeeping, in which clones differ although they did the same."""
    found = {
        key: value
        for key, value in record.dump().items()
        if key not in ("revision", "updatedAt", "home")
    }
    for part, key in (("landing", "at"), ("publication", "homeSeen")):
        if found.get(part):
            del found[part][key]
    return found


def policies(project: Project) -> list[Policy]:
    """Every policy that has been in force, oldest first."""
    return [*(change.previous for change in project.changes), project.policy]


def _items(record: Json, field: str) -> list[Json]:
    return [{**item, "supersededAt": None} for item in record.get(field, [])]


def _verdicts(review: Json) -> list[Json]:
    """Return the rounds that were answered, less the decisions, which come later."""
    found = []
    for one in review["rounds"]:
        if one["verdict"]:
            findings = [{**finding, "decision": None} for finding in one["findings"]]
            found.append({**one, "findings": findings})
    return found


def _extends(later: Sequence[object], earlier: Sequence[object]) -> bool:
    return later[: len(earlier)] == earlier


def rewrite(old: Record, new: Record) -> str | None:
    """Say what `new` changes that was already history in `old`."""
    before, after = substance(old), substance(new)
    if new.revision <= old.revision and before != after:
        return f"it changed, but its revision went from {old.revision} to {new.revision}"
    if new.revision < old.revision:
        return f"its revision went back from {old.revision} to {new.revision}"
    for field in _APPEND_ONLY:
        if not _extends(_items(after, field), _items(before, field)):
            return f"its earlier {field} were changed"
    if before["kind"] == "review" and not _extends(_verdicts(after), _verdicts(before)):
        return "an earlier round was changed"
    if isinstance(old, Task) and isinstance(new, Task):
        return _task_rewrite(old, new)
    if isinstance(old, Project) and isinstance(new, Project):
        return _project_rewrite(old, new)
    if isinstance(old, KnowledgeMap) and isinstance(new, KnowledgeMap):
        if _revision(new.approval) < _revision(old.approval):
            return "its approval was taken back"
    is_final = old.status in _FINAL.get(before["kind"], ())
    if is_final and _without(before, *_FOUND_LATER) != _without(after, *_FOUND_LATER):
        return f"it was already {old.status}"
    return None


def _without(record: Json, *keys: str) -> Json:
    return {key: value for key, value in record.items() if key not in keys}


def _project_rewrite(old: Project, new: Project) -> str | None:
    if old.foundation_hash() != new.foundation_hash():
        return "its baseline was changed"
    if not _extends(new.changes, old.changes) or policies(new)[len(old.changes)] != old.policy:
        return "its policy changed without a gate under the policy that this clone knows"
    return None


def _ending(task: Task) -> tuple[object, ...]:
    """Return what can no longer change once a Task is closed."""
    landed_as = task.landing.commit if task.landing else None
    return task.status, task.definition_hash(), task.work, task.result, landed_as


def _revision(approval: Approval | None) -> int:
    return approval.revision if approval else 0


def _task_rewrite(old: Task, new: Task) -> str | None:
    evidence = {step.id: step.evidence for step in new.steps}
    if any(step.evidence and evidence.get(step.id) != step.evidence for step in old.steps):
        return "the evidence of a completed Step was changed"
    if old.status in CLOSED and (
        _ending(old) != _ending(new) or old.acceptance not in (None, new.acceptance)
    ):
        return f"it was already {old.status}"
    return None


def is_displaceable(old: Record, new: Record) -> bool:
    """May `new`, which grew apart from `old`, take its place if `old` is kept in a Divergence?"""
    if isinstance(old, Project) and isinstance(new, Project):
        return old.foundation_hash() == new.foundation_hash() and is_as_strict(
            new.policy, old.policy
        )
    if isinstance(old, Task) and isinstance(new, Task):
        return old.status != "merged" or (new.status == "merged" and new.result == old.result)
    is_relied_on = (old.dump()["kind"], old.status) in (
        ("exception", "approved"),
        ("redaction", "approved"),
        ("milestone", "accepted"),
    )
    return not is_relied_on or new.status == old.status


def is_as_strict(new: Policy, old: Policy) -> bool:
    """Does it ask for as much proof, from no one new?"""
    no_one_new = not old.approvers or (bool(new.approvers) and {*new.approvers} <= {*old.approvers})
    return PROOFS.index(new.approval) >= PROOFS.index(old.approval) and no_one_new


def is_as_guarded(new: Policy, old: Policy) -> bool:
    """Does it also ask for as much review and evidence, and leave no further branch alone?"""
    return (
        is_as_strict(new, old)
        and (new.review == old.review or old.review == "standard")
        and (new.owners == old.owners or not old.owners)
        and (
            old.acceptance == "gate" or (new.acceptance, new.reviewers) == ("forge", old.reviewers)
        )
        and new.evidence in (old.evidence, "full")
        and (old.token_budget is None or 0 < (new.token_budget or 0) <= old.token_budget)
        and {*new.checks} >= {*old.checks}
        and {*new.ungoverned} <= {*old.ungoverned}
        and all(rule in old.standing for rule in new.standing)
    )


def obvious(base: Record | None, ours: Record, theirs: Record) -> Record | None:
    """The version to keep, where two clones changed a record and no person need choose."""
    mine, other = substance(ours), substance(theirs)
    if mine == other or (base and mine == substance(base)) or mine["kind"] == "graph_binding":
        return theirs
    if base and other == substance(base):
        return ours
    if mine["kind"] == "divergence":
        return ours if theirs.status == "open" else theirs
    if isinstance(ours, Exemption) and isinstance(theirs, Exemption):
        if _without(mine, *_FOUND_LATER) == _without(other, *_FOUND_LATER):
            landed = sorted({*ours.landed, *theirs.landed})
            return theirs.model_copy(
                update={"landed": landed, "review": theirs.review or ours.review}
            )
    for done, behind in ((theirs, ours), (ours, theirs)):
        if isinstance(done, Task) and isinstance(behind, Task) and _has_overtaken(done, behind):
            return done
    return _answered_first(base, ours, theirs)


def _has_overtaken(done: Task, behind: Task) -> bool:
    """Has a Task landed with the very work that another version only waits with?"""
    is_same = (done.definition_hash(), done.work) == (behind.definition_hash(), behind.work)
    return done.status == "merged" and behind.status in FINISHING and is_same


def decision(record: Record) -> Approval | None:
    """Return the approval that lets a record's change reach a base, or its policy take force."""
    if isinstance(record, Task):
        return record.acceptance
    if isinstance(record, Project):
        return record.changes[-1].approval if record.changes else None
    return record.approval if isinstance(record, Exemption | Redaction) else None


def only_cosigned(base: Record, version: Record) -> bool:
    """Has nothing happened to a record, but that someone has signed its gate?"""
    if not base.gate or not version.gate or base.gate.nonce != version.gate.nonce:
        return False
    ignored = ("gate", "signedAtHome")
    return _without(substance(base), *ignored) == _without(substance(version), *ignored)


def _answered_first(base: Record | None, ours: Record, theirs: Record) -> Record | None:
    """Choose between two versions in which the same gate got a yes, if one adds nothing more."""
    if (
        isinstance(ours, Task)
        and isinstance(theirs, Task)
        and ours.acceptance
        and theirs.acceptance
    ):
        if ours.result == theirs.result and base and ours.work == theirs.work:
            if ours.status == "accepted" and ours.publication == getattr(base, "publication", None):
                return theirs
    for done, other in ((theirs, ours), (ours, theirs)):
        approval = decision(done)
        if base and base.gate and approval and approval.nonce == base.gate.nonce:
            if only_cosigned(base, other):
                return done
    return None


def _rows(entries: list[MapEntry]) -> dict[str, tuple[str, str]]:
    return {entry.path: (entry.category, entry.role) for entry in entries}


def combine_maps(
    base: KnowledgeMap, ours: KnowledgeMap, theirs: KnowledgeMap, world: World
) -> KnowledgeMap:
    """Keep the newer approval, and propose the other side's changes to the classification on top of
    it.
    """
    leader, other = theirs, ours
    if theirs.approval == base.approval and ours.approval != base.approval:
        leader, other = ours, theirs
    merged = leader.model_copy(deep=True)
    was, now = _rows(base.latest), _rows(other.latest)
    removed = was.keys() - now.keys()
    wanted = {entry.path: entry for entry in merged.latest if entry.path not in removed}
    wanted |= {
        entry.path: entry for entry in other.latest if was.get(entry.path) != now[entry.path]
    }
    no_longer_ignored = set(base.ignored) - set(other.ignored)
    merged.ignored = sorted({*merged.ignored, *other.ignored} - no_longer_ignored - wanted.keys())
    if classification_hash(list(wanted.values())) != classification_hash(merged.latest):
        knowledge.propose(merged, list(wanted.values()), world)
    return merged


def successor(kept: Record, ours: Record, theirs: Record, now: str) -> Record:
    """Copy the version that a merge keeps, with a revision that follows both sides."""
    if substance(kept) == substance(theirs) and theirs.revision > ours.revision:
        return theirs.model_copy(deep=True)
    kept = kept.model_copy(deep=True)
    if substance(ours) != substance(theirs) or theirs.revision != ours.revision:
        kept.revision = max(ours.revision, theirs.revision) + 1
        kept.updated_at = now
    return kept
