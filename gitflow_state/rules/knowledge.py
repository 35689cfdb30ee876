"""The Knowledge Map's transitions.

A person approves the classification; content follows the files.
"""

from gitflow_state.errors import BadInput, Refusal
from gitflow_state.model.base import Approval, Gate
from gitflow_state.model.knowledge import (
    CATEGORIES,
    KnowledgeMap,
    MapConflict,
    MapEntry,
    classification_hash,
)
from gitflow_state.rules.world import World
from gitflow_state.values import Json


def require_approved(knowledge: KnowledgeMap) -> None:
    if knowledge.approval is None:
        raise Refusal(
            "knowledge_map_unapproved",
            "no one has approved the Knowledge Map yet",
            hint="`git workflow next` shows its gate",
        )


def gate_binds(knowledge: KnowledgeMap, world: World) -> Json:
    """Return what the Map's gate binds. The first one binds the Project and its policy too."""
    binds = {"classificationHash": classification_hash(knowledge.latest)}
    if knowledge.approval is None:
        binds["projectHash"] = world.project.foundation_hash()
        binds["policyHash"] = world.project.policy.hash()
    return binds


def propose(knowledge: KnowledgeMap, entries: list[MapEntry], world: World) -> None:
    """Ask for this classification. The one that is in force needs no gate."""
    entries = sorted(
        entries, key=lambda entry: (CATEGORIES.index(entry.category), entry.role, entry.path)
    )
    if knowledge.approval is None:
        knowledge.entries = entries
    elif classification_hash(entries) == classification_hash(knowledge.entries):
        knowledge.status = "approved"
        knowledge.proposed = knowledge.gate = None
        _survey(knowledge)
        return
    else:
        knowledge.proposed = entries
    binds = gate_binds(knowledge, world)
    if knowledge.gate is None or knowledge.gate.binds != binds:
        knowledge.gate = Gate(kind="knowledge_map_approval", binds=binds)
    knowledge.status = "awaiting_approval"
    _survey(knowledge)


def classify(knowledge: KnowledgeMap, entry: MapEntry, world: World) -> None:
    """Propose to add or reclassify one file."""
    others = [other for other in knowledge.latest if other.path != entry.path]
    knowledge.ignored = sorted(set(knowledge.ignored) - {entry.path})
    propose(knowledge, [*others, entry], world)


def remove(knowledge: KnowledgeMap, path: str, world: World) -> None:
    """Propose to take one file off the Map, and keep it out of later scans."""
    others = [entry for entry in knowledge.latest if entry.path != path]
    if len(others) == len(knowledge.latest):
        raise BadInput(
            "not_mapped", f"{path} is not on the Map", hint="see `git workflow project-memory show`"
        )
    knowledge.ignored = sorted({*knowledge.ignored, path})
    propose(knowledge, others, world)


def reconcile(knowledge: KnowledgeMap, blobs: dict[str, str | None]) -> None:
    """Take the mapped files' content from `blobs`. That needs no approval."""
    for item in [*knowledge.entries, *(knowledge.proposed or [])]:
        item.blob = blobs.get(item.path, item.blob)


def _survey(knowledge: KnowledgeMap) -> None:
    """Find the categories that have no document, and those with several canonical ones."""
    knowledge.gaps, knowledge.conflicts = [], []
    for category in CATEGORIES:
        entries = [entry for entry in knowledge.latest if entry.category == category]
        canonical = [entry.path for entry in entries if entry.role == "canonical"]
        if not entries:
            knowledge.gaps.append(category)
        elif len(canonical) > 1:
            knowledge.conflicts.append(MapConflict(category=category, paths=canonical))


def approve(knowledge: KnowledgeMap, approval: Approval, world: World) -> None:
    knowledge.entries, knowledge.proposed = knowledge.latest, None
    knowledge.first_approval = knowledge.first_approval or approval
    knowledge.approval, knowledge.status = approval, "approved"


def reject(knowledge: KnowledgeMap, reason: str, world: World) -> None:
    kept = {item.path for item in knowledge.entries}
    knowledge.ignored = sorted(
        ({*knowledge.ignored} | {item.path for item in knowledge.latest}) - kept
    )
    knowledge.proposed = None
    knowledge.status = "approved" if knowledge.approval else "rejected"
    _survey(knowledge)
