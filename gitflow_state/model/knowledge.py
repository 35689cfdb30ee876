"""The Knowledge Map: which files say what about the project."""

from typing import Literal, get_args

from gitflow_state.model.base import Approval, Model, ObjectId, Record
from gitflow_state.values import digest

Category = Literal[
    "product",
    "architecture",
    "decisions",
    "conventions",
    "agent-instructions",
    "build",
    "testing",
    "operations",
]
CATEGORIES: tuple[Category, ...] = get_args(Category)
Role = Literal["canonical", "supporting"]


class MapEntry(Model):
    path: str
    category: Category
    role: Role
    blob: ObjectId | None = None


class MapConflict(Model):
    category: Category
    paths: list[str]


class KnowledgeMap(Record):
    """`entries` are in force once there is an `approval`. A later change waits in `proposed`."""

    kind: Literal["knowledge_map"] = "knowledge_map"
    id: Literal["PROJECT-KNOWLEDGE-MAP"] = "PROJECT-KNOWLEDGE-MAP"
    status: Literal["awaiting_approval", "approved", "rejected"] = "awaiting_approval"
    entries: list[MapEntry] = []
    proposed: list[MapEntry] | None = None
    ignored: list[str] = []  # what a person took off the Map, and no scan proposes again
    gaps: list[Category] = []
    conflicts: list[MapConflict] = []
    first_approval: Approval | None = None
    approval: Approval | None = None

    @property
    def latest(self) -> list[MapEntry]:
        if self.proposed is None:
            return self.entries
        return self.proposed

    def canonical_files(self) -> dict[str, Category]:
        return {entry.path: entry.category for entry in self.entries if entry.role == "canonical"}


def classification_hash(entries: list[MapEntry]) -> str:
    return digest([[entry.path, entry.category, entry.role] for entry in entries])
