"""A Task's binding to the Knowledge Map: which documents it relies on, and which it may change."""

from gitflow_state.git.patterns import any_match, is_literal, literal_prefix
from gitflow_state.model.knowledge import KnowledgeMap, MapEntry
from gitflow_state.model.task import Task
from gitflow_state.rules import project_parts
from gitflow_state.rules.ownership import may_overlap
from gitflow_state.values import digest


def bind(task: Task, knowledge: KnowledgeMap) -> None:
    """Bind to a Map that has just been reconciled with the Task's branch."""
    entries = _concerning(task, knowledge)
    task.knowledge_files = {entry.path: entry.blob for entry in entries}
    task.canonical_files = canonical_for(task, knowledge)
    task.knowledge_map_revision = knowledge.revision
    task.knowledge_map_hash = digest([entry.dump() for entry in entries])
    if not task.targets_must_change:
        task.knowledge_targets = sorted(entry.path for entry in entries if _is_named(task, entry))


def _concerning(task: Task, knowledge: KnowledgeMap) -> list[MapEntry]:
    """List the root's documents, and those of each part that the Task may change."""
    parts = project_parts.parts_of(entry.path for entry in knowledge.entries)
    paths = task.all_paths()
    apart = tuple(
        f"{part}/" for part in parts if not any(may_overlap(path, f"{part}/**") for path in paths)
    )
    return [entry for entry in knowledge.entries if not entry.path.startswith(apart)]


def canonical_for(task: Task, knowledge: KnowledgeMap) -> dict[str, str]:
    concerning = {entry.path for entry in _concerning(task, knowledge)}
    canonical = knowledge.canonical_files()
    return {path: category for path, category in canonical.items() if path in concerning}


def to_read(task: Task) -> list[str]:
    """List the canonical documents that a Task is bound to, and the guides to its parts."""
    guides = filter(project_parts.is_guide, task.knowledge_files)
    return sorted({*task.canonical_files, *guides})


def _is_named(task: Task, entry: MapEntry) -> bool:
    """Does a Step name this file, or a directory above it?

    Agent instructions must be named exactly.
    """
    if any_match(task.forbidden, entry.path):
        return False
    if entry.path in task.all_paths():
        return True
    if entry.category == "agent-instructions":
        return False
    placed = [
        pattern
        for pattern in task.all_paths()
        if is_literal(pattern) or "/" in literal_prefix(pattern)
    ]
    return any_match(placed, entry.path)


def differences(task: Task, knowledge: KnowledgeMap) -> list[str]:
    """The files in which a reconciled Map differs from the binding."""
    bound = {entry.path for entry in _concerning(task, knowledge)} | task.knowledge_files.keys()
    files = {entry.path: entry.blob for entry in knowledge.entries if entry.path in bound}
    canonical = {path: kind for path, kind in knowledge.canonical_files().items() if path in bound}
    return sorted(
        path
        for path in files.keys() | task.knowledge_files.keys()
        if files.get(path, "") != task.knowledge_files.get(path, "")
        or canonical.get(path) != task.canonical_files.get(path)
    )


def relied_on(task: Task, *, with_targets: bool) -> dict[str, str | None]:
    """The blobs that must be unchanged.

    Targets count only before a planned Step starts for the first time.
    """
    return {
        path: blob
        for path, blob in task.knowledge_files.items()
        if with_targets or path not in task.knowledge_targets
    }
