"""Shapes the open items of an import into drafts: the fields of each, and the drafts that it waits
for.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from gitflow_state.formats import limits
from gitflow_state.formats.imports.items import Item, Listing, joined, too_entangled
from gitflow_state.formats.plan_reader import priority
from gitflow_state.values import Json, digest

_LONGEST_TITLE, _LONGEST_TEXT, _MOST_CRITERIA = 200, 100_000, 1000
_LAST = 4  # of the priorities
_MOST_INHERITED = 20  # paths that a Step without any takes from its Task's text
_PLAIN_KEY = re.compile(r"[\w./-]{1,80}", re.ASCII)


@dataclass(eq=False)
class File:
    """`place` tells this file's items from another's that have the same ids."""

    name: str
    place: str
    listing: Listing
    checklist: str | None = None  # its path in the repository, if its items are ticked off there

    def origin(self, key: str) -> str:
        if _PLAIN_KEY.fullmatch(key):
            name = key
        else:
            name = digest(" ".join(key.lower().split()))[:16]
        if self.listing.own_ids:
            return f"{self.listing.format}:{name}"
        return f"{quote(_clean(self.place))}#{name}"


@dataclass(eq=False)
class Draft:
    """`after` holds origins: of this import's drafts, or of items that the import does not have."""

    file: File
    item: Item
    origin: str
    open_items: list[Item]
    steps: dict[Item, str]  # the id of each item's Step
    fields: Json = field(default_factory=dict)
    after: list[str] = field(default_factory=list)
    parent: str = ""

    def warn(self, why: str) -> None:
        self.file.listing.warnings.append((self.item.line, why))


def _clean(text: str) -> str:
    """Replace half a surrogate pair, which JSON can spell and no file can hold."""
    if text.isascii():
        return text
    return text.encode(errors="replace").decode()


def _text(text: str) -> str:
    return _clean(text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "...").strip()


def _line(text: str) -> str:
    line = _clean(" ".join(text.lstrip()[:_LONGEST_TITLE].split()))
    if len(text) <= _LONGEST_TITLE:
        return line
    return line[: _LONGEST_TITLE - 3].rstrip() + "..."


def _title(item: Item) -> tuple[str, str]:
    """Return a title of one line, and the rest of the text.

    A long title is cut, and is whole in the text.
    """
    if len(item.title) > _LONGEST_TITLE:
        return _line(item.title), joined(item.title, item.text)
    return _line(item.title), item.text


def closing_edges(
    starts: Iterable[str], edges: Callable[[str], list[str]]
) -> Iterator[tuple[str, str]]:
    """Yield each edge that closes a cycle, in time linear in the edges.

    `graphlib` stops at the first cycle, so a file with many would take it quadratic time.
    """
    on_path: dict[str, bool] = {}
    for start in starts:
        if start in on_path:
            continue
        on_path[start], path = True, [(start, iter(edges(start)))]
        while path:
            node, rest = path[-1]
            if (other := next(rest, None)) is None:
                on_path[node] = False
                path.pop()
            elif other not in on_path:
                on_path[other] = True
                path.append((other, iter(edges(other))))
            elif on_path[other]:
                yield node, other


class Shaper:
    """`items` maps the origin of every item to it, and to its draft if it has one."""

    def __init__(self, files: list[File]) -> None:
        self.drafts: list[Draft] = []
        self.items: dict[str, tuple[Item, Draft | None]] = {}
        self._edges = 0
        for file in files:
            for top in file.listing.items:
                self._take(file, top)
        for draft in self.drafts:
            self._shape(draft)
        self._nest()

    def _register(self, file: File, item: Item) -> str:
        """Give an item its origin.

        Two items with one id are both kept, unless they are the same item.
        """
        if item.is_open and not item.title.strip():
            item.title = item.text.strip().partition("\n")[0]
            item.skip = "" if item.title else "it has no title"
        origin = file.origin(item.key)
        first, _ = self.items.get(origin, (None, None))
        if first and first.title == item.title and item.counted and file.listing.own_ids:
            if not item.skip and not item.done:
                item.skip = "it is in this import twice"
        elif first:
            origin = f"{origin}~{digest(item.title)[:8]}"
            if origin in self.items:
                origin += f"~{item.line}"
        if item.key:
            self.items.setdefault(origin, (item, None))
        return origin

    def _take(self, file: File, top: Item) -> None:
        origins = {item: self._register(file, item) for item in (top, *top.children)}
        if top.has_work:
            self._add_drafts(file, top, origins)
        elif top.skip:
            for child in top.children:
                if not child.skip and not child.done:
                    child.skip = f"its parent is skipped: {top.skip}"

    def _add_drafts(self, file: File, top: Item, origins: dict[Item, str]) -> None:
        """Make an item's draft.

        One with more children than a Task has Steps becomes several, in order.
        """
        starts = range(0, len(top.children) or 1, limits.STEPS)
        previous: Draft | None = None
        for number, start in enumerate(starts, 1):
            children = [
                child for child in top.children[start : start + limits.STEPS] if child.is_open
            ]
            own = [top] if top.is_open and previous is None else []
            if not children and not (own and number == len(starts)):
                continue
            if number == 1:
                part = top
            else:
                part = replace(top, title=f"{top.title} (part {number})", after=[])
            if len(starts) == 1:
                origin = origins[top]
            else:
                origin = f"{origins[top]}~part{number}"
            draft = Draft(file, part, origin, [*own, *children], _step_ids(children))
            if previous:
                draft.after = [previous.origin]
            else:
                draft.after = [file.origin(key) for key in top.after]
            draft.parent = file.origin(top.parent) if top.parent else ""
            self.drafts.append(draft)
            self.items |= {origins[item]: (item, draft) for item in children}
            # Who waits for the item waits for its last part.
            self.items[origins[top]] = (top, None if top.done else draft)
            self.items.setdefault(origin, (part, draft))
            previous = draft

    def _count(self, edges: int) -> None:
        self._edges += edges
        if self._edges > limits.IMPORT_DEPENDENCIES:
            raise too_entangled()

    def _shape(self, draft: Draft) -> None:
        top = draft.item
        title, text = _title(top)
        title = title or _line(draft.open_items[0].title)  # a finished parent need not have one
        steps = self._steps(draft)
        if not steps and top.paths:
            steps = [{"id": "S1", "title": title, "paths": [_clean(path) for path in top.paths]}]
        self._count(len(draft.after))
        rank = priority(top.priority)
        if rank is None and top.priority:
            draft.warn(f"the priority '{top.priority[:40]}' is not known, so it is 2")
        if top.is_container:  # its children need not be linked to it
            rank = _LAST
        criteria = (
            _text(criterion) for item in (top, *draft.steps) for criterion in item.acceptance
        )
        draft.fields = {
            "title": title,
            "planObjective": _text(text) or None,
            "acceptanceCriteria": list(dict.fromkeys(filter(None, criteria)))[:_MOST_CRITERIA],
            "priority": 2 if rank is None else rank,
            "steps": steps,
            "checklist": draft.file.checklist,
            **top.more,
        }

    def _steps(self, draft: Draft) -> list[Json]:
        after = {step_id: self._awaited_steps(draft, item) for item, step_id in draft.steps.items()}
        for step_id, other in list(closing_edges(after, after.__getitem__)):
            after[step_id].remove(other)
            draft.warn(f"{step_id} no longer waits for {other}: that made a cycle")
        steps = []
        for item, step_id in draft.steps.items():
            title, about = _title(item)
            paths = [_clean(path) for path in item.paths or draft.item.paths[:_MOST_INHERITED]]
            fields = {"id": step_id, "title": title, "description": _text(about), "paths": paths}
            steps.append({**fields, "checks": item.checks, "dependsOn": after[step_id]})
        return steps

    def _awaited_steps(self, draft: Draft, item: Item) -> list[str]:
        """List the Steps that an item waits for.

        What lies outside its draft, the whole draft waits for.
        """
        self._count(len(item.after))
        found = []
        for origin in map(draft.file.origin, item.after):
            other, holder = self.items.get(origin, (None, None))
            if holder is not draft:
                draft.after.append(origin)
            elif other in draft.steps:
                found.append(draft.steps[other])
        return list(dict.fromkeys(found))

    def _nest(self) -> None:
        """Have a child that is a Task wait for what its parent waits for, and the parent wait for
        it.
        """
        own = {draft: list(draft.after) for draft in self.drafts}
        for draft in self.drafts:
            item, parent = self.items.get(draft.parent, (None, None))
            if item:
                about = joined(draft.fields["planObjective"], f"Part of: {_line(item.title)}")
                draft.fields["planObjective"] = _text(about)
            # unless it says otherwise
            if parent and parent is not draft and draft.parent not in own[draft]:
                self._count(len(own[parent]))
                parent.after.append(draft.origin)
                draft.after += [
                    name for name in own[parent] if not self._is_child(name, draft.parent)
                ]

    def _is_child(self, origin: str, parent: str) -> bool:
        draft = self.items.get(origin, (None, None))[1]
        return draft is not None and draft.parent == parent


def _step_ids(children: list[Item]) -> dict[Item, str]:
    """The source's own ids where they are fit for it."""
    ids: dict[Item, str] = {}
    taken: set[str] = set()
    for number, child in enumerate(children, 1):
        name = child.key.rpartition("/")[2]
        if child.key == child.title or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,50}", name):
            name = f"S{number}"
        while name in taken:
            name = f"{name}-{number}"
        taken.add(name)
        ids[child] = name
    return ids
