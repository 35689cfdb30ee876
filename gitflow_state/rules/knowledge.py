"""The Knowledge Map's transitions. A person approves the classification; content follows the files."""

from gitflow_state.errors import Refusal
from gitflow_state.model.base import Approval, Gate
from gitflow_state.model.knowledge import CATEGORIES, KnowledgeMap, MapConflict, MapEntry, classification_hash
from gitflow_state.model.words import labelled
from gitflow_state.rules import entries
from gitflow_state.rules.policy import policy_lines
from gitflow_state.rules.world import World
from gitflow_state.state.layout import PROJECT_ID
from gitflow_state.values import Json, counted


def require_approved(knowledge: KnowledgeMap) -> None:
    if knowledge.approval is None:
        raise Refusal(
            "knowledge_map_unapproved",
            "no one has approved the Knowledge Map yet",
            hint="`git workflow next` shows its gate",
        )


def propose(knowledge: KnowledgeMap, entries: list[MapEntry], world: World) -> None:
    entries = sorted(entries, key=lambda entry: (CATEGORIES.index(entry.category), entry.role, entry.path))
    binds = {"classificationHash": classification_hash(entries)}
    if knowledge.approval is None:
        knowledge.entries = entries
        binds |= {"projectHash": world.project.foundation_hash(), "policyHash": world.project.policy.hash()}
    elif classification_hash(entries) == classification_hash(knowledge.entries):
        knowledge.proposed, knowledge.gate, knowledge.status = None, None, "approved"
        return _survey(knowledge)
    else:
        knowledge.proposed = entries
    if knowledge.gate is None or knowledge.gate.binds != binds:
        knowledge.gate = Gate(kind="knowledge_map_approval", binds=binds)
    knowledge.status = "awaiting_approval"
    _survey(knowledge)


def reconcile(knowledge: KnowledgeMap, blobs: dict[str, str | None]) -> None:
    for item in [*knowledge.entries, *(knowledge.proposed or [])]:
        item.blob = blobs.get(item.path, item.blob)


def _survey(knowledge: KnowledgeMap) -> None:
    knowledge.gaps = [name for name in CATEGORIES if all(item.category != name for item in knowledge.latest)]
    leaders = {
        name: [item.path for item in knowledge.latest if (item.category, item.role) == (name, "canonical")]
        for name in CATEGORIES
    }
    knowledge.conflicts = [MapConflict(category=name, paths=paths) for name, paths in leaders.items() if paths[1:]]


def settle(knowledge: KnowledgeMap, world: World) -> None:
    """The first gate binds the policy, so it follows a policy change."""
    if knowledge.gate:
        propose(knowledge, knowledge.latest, world)


def approve(knowledge: KnowledgeMap, approval: Approval, world: World) -> None:
    knowledge.entries, knowledge.proposed = knowledge.latest, None
    knowledge.first_approval = knowledge.first_approval or approval
    knowledge.approval, knowledge.status = approval, "approved"


def reject(knowledge: KnowledgeMap, reason: str, world: World) -> None:
    kept = {item.path for item in knowledge.entries}
    knowledge.ignored = sorted(({*knowledge.ignored} | {item.path for item in knowledge.latest}) - kept)
    knowledge.proposed = None
    knowledge.status = "approved" if knowledge.approval else "rejected"
    _survey(knowledge)


def links(knowledge: KnowledgeMap) -> list[entries.Link]:
    return entries.gate_links(knowledge) + ([] if knowledge.approval else [("watch", PROJECT_ID)])


def _row(item: MapEntry) -> str:
    return f"{item.path} ({item.category}, {item.role})"


def _gate_lines(knowledge: KnowledgeMap, world: World) -> list[str]:
    old, new = [_row(item) for item in knowledge.entries], [_row(item) for item in knowledge.latest]
    survey = [
        *labelled("No document for", ", ".join(knowledge.gaps)),
        *(f"Conflict: {', '.join(item.paths)} are all canonical for {item.category}" for item in knowledge.conflicts),
    ]
    if knowledge.approval:
        gone, come = set(old) - set(new), set(new) - set(old)
        return [*(f"- {row}" for row in old if row in gone), *(f"+ {row}" for row in new if row in come), *survey]
    project = world.project
    open_work = f"{counted(len(project.open_work), 'other tip')}, which may be pushed, but not land without a Task"
    return [
        "Agents rely on these documents, and change them only where a Plan says so:",
        *(f"  {row}" for row in new or ["none yet"]),
        *survey,
        "Policy:",
        *policy_lines(project.policy),
        f"Baseline: the history that {project.policy.base} has now needs no Task",
        *labelled("Open work", open_work if project.open_work else None),
        *labelled("Allows a commit that only adds the guard's lines in", ", ".join(project.hook_directories)),
    ]


def entry(knowledge: KnowledgeMap, world: World) -> Json | None:
    if knowledge.gate:
        why = "Approve this change to the Knowledge Map?" if knowledge.approval else "Approve the Knowledge Map?"
        answer = entries.ask(knowledge.question(), why, _gate_lines(knowledge, world))
    elif knowledge.status == "rejected":
        why = "The Knowledge Map was rejected. Classify a file, or run `git workflow project-memory scan` to ask again"
        answer = entries.act(
            "plan", "planner", knowledge.id, why, "project-memory", "classify", "PATH", "--category", "NAME"
        )
    else:
        return None
    return entries.entry(knowledge, "Knowledge Map", "person", "39", answer)
