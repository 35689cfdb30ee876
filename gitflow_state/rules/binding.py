"""A Task's binding to the Knowledge Map: which documents it relies on, and which it may change."""

from gitflow_state.git.patterns import any_match, is_literal, literal_prefix
from gitflow_state.model.knowledge import KnowledgeMap, MapEntry
from gitflow_state.model.task import Task
from gitflow_state.values import digest


def bind(task: Task, knowledge: KnowledgeMap) -> None:
    """Bind to a Map that has just been reconciled with the Task's branch."""
    task.knowledge_files = {entry.path: entry.blob for entry in knowledge.entries}
    task.canonical_files = dict(knowledge.canonical_files())
    task.knowledge_map_revision = knowledge.revision
    task.knowledge_map_hash = digest([entry.dump() for entry in knowledge.entries])
    if not task.targets_must_change:
        task.knowledge_targets = sorted(
            entry.path for entry in knowledge.entries if _is_named(task, entry)
        )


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
    files = {entry.path: entry.blob for entry in knowledge.entries}
    canonical = knowledge.canonical_files()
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
