"""What every importer makes of its file: items, in the terms of this tool."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from gitflow_state.errors import BadInput
from gitflow_state.formats import limits, mentions, outline, sections
from gitflow_state.values import Json

FINISHED = ("done", "closed", "completed", "complete", "finished", "resolved")
DROPPED = (
    "cancelled",
    "canceled",
    "tombstone",
    "deleted",
    "wontdo",
    "wontfix",
    "archived",
    "rejected",
)
_OPEN = (
    "",
    "open",
    "todo",
    "new",
    "ready",
    "pending",
    "backlog",
    "draft",
    "inprogress",
    "review",
    "inreview",
    "blocked",
    "deferred",
)
_MOST_NAMED_PATHS, _LONGEST_KEY = 100, 500


@dataclass(slots=True, eq=False)
class Item:
    """An item at the top of a file becomes a Task, and its `children` become the Steps.

    `key` names it within its source, and `after` and `parent` hold such keys. A `parent` is a Task
    of its own, which waits for this one. A heading that only groups items is not `counted`.
    """

    key: str
    line: int
    title: str
    done: bool = False
    skip: str = ""  # why it is not imported
    counted: bool = True
    text: str = ""
    acceptance: list[str] = field(default_factory=list)
    priority: str = ""  # as the file spells it
    paths: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    parent: str = ""
    children: list["Item"] = field(default_factory=list)
    more: Json = field(default_factory=dict)  # further fields of the Task
    is_container: bool = False  # it sums up other items, as an epic does
    unknown_status: str = ""

    def take_status(self, text: str) -> None:
        status = status_word(text)
        self.done = status in FINISHED
        if status in DROPPED:
            self.skip = f"its status is {status}"
        elif not self.done and status not in _OPEN:
            self.unknown_status = text[:40]

    @property
    def is_open(self) -> bool:
        return self.counted and not self.done and not self.skip

    @property
    def has_work(self) -> bool:
        return not self.skip and (self.is_open or any(child.is_open for child in self.children))

    def whole(self) -> Iterator["Item"]:
        return (item for item in (self, *self.children) if item.counted)


@dataclass
class Listing:
    """One file.

    `own_ids` says that its keys are unique beyond it, so that it can be moved or split.
    """

    format: str
    items: list[Item] = field(default_factory=list)
    warnings: list[tuple[int, str]] = field(default_factory=list)
    own_ids: bool = False
    found: int = 0


def paths_in(*texts: str) -> list[str]:
    return mentions.named_paths("\n".join(texts))[:_MOST_NAMED_PATHS]


def criteria_in(description: str, name: str) -> list[str]:
    """The list under Acceptance Criteria in a description. Most have none, and are not parsed."""
    if "criteria" not in description.lower():
        return []
    blocks = outline.walk(outline.parse(description, name).blocks)
    return next(
        (mentions.texts(b.children) for b in blocks if sections.named(b)[0] == "acceptance"), []
    )


def joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def status_word(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def add(listing: Listing, item: Item, parent: Item | None = None) -> Item:
    """Counts as it goes, so that too many items are refused before they are all read."""
    item.key = item.key[:_LONGEST_KEY]
    if item.counted:
        listing.found += 1
    require_few(listing.found)
    if item.unknown_status and item.is_open:
        why = f"the status '{item.unknown_status}' is not known, so it counts as unfinished"
        listing.warnings.append((item.line, why))
    siblings = parent.children if parent else listing.items
    siblings.append(item)
    return item


def require_few(found: int) -> None:
    if found > limits.IMPORT_ITEMS:
        raise limits.too_large(f"one import takes at most {limits.IMPORT_ITEMS:,} items")


def too_entangled() -> BadInput:
    return limits.too_large(f"one import takes at most {limits.IMPORT_DEPENDENCIES:,} dependencies")
