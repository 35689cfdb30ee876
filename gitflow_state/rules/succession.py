"""Which version of a record may come after which, and how two clones' versions combine by themselves."""

from gitflow_state.model.base import PROOFS, Approval, Record
from gitflow_state.model.knowledge import KnowledgeMap, MapEntry, classification_hash
from gitflow_state.model.project import Policy, Project
from gitflow_state.model.task import CLOSED, Task
from gitflow_state.rules import knowledge
from gitflow_state.rules.world import World
from gitflow_state.values import Json

_APPEND_ONLY = ("authorizations", "knowledgeRebinds", "rechecks", "history")
_FINAL = {
    "exception": ("approved", "rejected", "withdrawn"),
    "milestone": ("accepted", "cancelled"),
    "divergence": ("resolved",),
}


def substance(record: Record) -> Json:
    """A record less its bookkeeping, in which clones differ although they did the same."""
    found = {key: value for key, value in record.dump().items() if key not in ("revision", "updatedAt", "home")}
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
    """The rounds that were answered, less the decisions, which come later."""
    answered = (one for one in review["rounds"] if one["verdict"])
    return [{**one, "findings": [{**finding, "decision": None} for finding in one["findings"]]} for one in answered]


def rewrite(old: Record, new: Record) -> str | None:
    """What `new` changes that was already history in `old`."""
    before, after = substance(old), substance(new)
    if new.revision <= old.revision and before != after:
        return f"it changed, but its revision went from {old.revision} to {new.revision}"
    if new.revision < old.revision:
        return f"its revision went back from {old.revision} to {new.revision}"
    for field in _APPEND_ONLY:
        if _items(after, field)[: len(earlier := _items(before, field))] != earlier:
            return f"its earlier {field} were changed"
    if before["kind"] == "review" and _verdicts(after)[: len(given := _verdicts(before))] != given:
        return "an earlier round was changed"
    if isinstance(old, Task) and isinstance(new, Task):
        return _task_rewrite(old, new)
    if isinstance(old, Project) and isinstance(new, Project):
        kept = new.changes[: len(old.changes)] == old.changes and policies(new)[len(old.changes)] == old.policy
        if old.foundation_hash() != new.foundation_hash():
            return "its baseline was changed"
        return None if kept else "its policy changed without a gate under the policy that this clone knows"
    if isinstance(old, KnowledgeMap) and isinstance(new, KnowledgeMap):
        return "its approval was taken back" if _revision(new.approval) < _revision(old.approval) else None
    if old.status in _FINAL.get(before["kind"], ()) and before != after:
        return f"it was already {old.status}"
    return None


def _revision(approval: Approval | None) -> int:
    return approval.revision if approval else 0


def _task_rewrite(old: Task, new: Task) -> str | None:
    evidence = {step.id: step.evidence for step in new.steps}
    if any(step.evidence and evidence.get(step.id) != step.evidence for step in old.steps):
        return "the evidence of a completed Step was changed"
    if old.status in CLOSED:
        before, after = (
            (task.status, task.definition_hash(), task.work, task.result, task.landing and task.landing.commit)
            for task in (old, new)
        )
        if before != after or old.acceptance not in (None, new.acceptance):
            return f"it was already {old.status}"
    return None


def is_displaceable(old: Record, new: Record) -> bool:
    """May `new`, which grew apart from `old`, take its place if `old` is kept in a Divergence?"""
    if isinstance(old, Project) and isinstance(new, Project):
        return old.foundation_hash() == new.foundation_hash() and is_as_strict(new.policy, old.policy)
    if isinstance(old, Task) and isinstance(new, Task):
        return old.status != "merged" or (new.status == "merged" and new.result == old.result)
    return (old.dump()["kind"], old.status) not in (("exception", "approved"), ("milestone", "accepted")) or (
        new.status == old.status
    )


def is_as_strict(new: Policy, old: Policy) -> bool:
    """Does it ask for as much proof, from no one new?"""
    no_one_new = not old.approvers or (bool(new.approvers) and {*new.approvers} <= {*old.approvers})
    return PROOFS.index(new.approval) >= PROOFS.index(old.approval) and no_one_new


def is_as_guarded(new: Policy, old: Policy) -> bool:
    """Does it also ask for as much review, and leave no further branch alone?"""
    return is_as_strict(new, old) and new.review in (old.review, "strict") and {*new.ungoverned} <= {*old.ungoverned}


def obvious(base: Record | None, ours: Record, theirs: Record) -> Record | None:
    """The version to keep, where two clones changed a record and no person need choose."""
    mine, other = substance(ours), substance(theirs)
    if mine == other or (base and mine == substance(base)) or mine["kind"] == "graph_binding":
        return theirs
    if base and other == substance(base):
        return ours
    if mine["kind"] == "divergence":
        return ours if theirs.status == "open" else theirs
    return None


def _rows(entries: list[MapEntry]) -> dict[str, tuple[str, str]]:
    return {entry.path: (entry.category, entry.role) for entry in entries}


def combine_maps(base: KnowledgeMap, ours: KnowledgeMap, theirs: KnowledgeMap, world: World) -> KnowledgeMap:
    """The newer approval stands, and the other side's changes to the classification are proposed on top of it."""
    ours_leads = theirs.approval == base.approval and ours.approval != base.approval
    leader, other = (ours, theirs) if ours_leads else (theirs, ours)
    merged = leader.model_copy(deep=True)
    was, now = _rows(base.latest), _rows(other.latest)
    wanted = {entry.path: entry for entry in merged.latest if entry.path in now or entry.path not in was}
    wanted |= {entry.path: entry for entry in other.latest if was.get(entry.path) != now[entry.path]}
    merged.ignored = sorted(({*merged.ignored, *other.ignored} - ({*base.ignored} - {*other.ignored})) - wanted.keys())
    if classification_hash(list(wanted.values())) != classification_hash(merged.latest):
        knowledge.propose(merged, list(wanted.values()), world)
    return merged
