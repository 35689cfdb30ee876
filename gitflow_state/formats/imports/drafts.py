"""Shapes the open items of an import into drafts: the fields of each, and the drafts that it waits for."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from gitflow_state.formats import limits
from gitflow_state.formats.imports.items import Item, Listing, joined, too_entangled
from gitflow_state.formats.plan_reader import priority
from gitflow_state.values import Json, digest

_LONGEST_TITLE, _LONGEST_TEXT, _MOST_CRITERIA = 200, 100_000, 1000
_MOST_INHERITED = 20  # paths that a Step without any takes from its Task's text
_PLAIN_KEY = re.compile(r"[\w./-]{1,80}", re.ASCII)


@dataclass(eq=False)
class File:
    """`place` tells this file's items from another's that have the same ids."""

    name: str
    place: str
    listing: Listing

    def origin(self, key: str) -> str:
        name = key if _PLAIN_KEY.fullmatch(key) else digest(" ".join(key.lower().split()))[:16]
        return f"{self.listing.format}:{name}" if self.listing.own_ids else f"{quote(_clean(self.place))}#{name}"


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


def _clean(text: str) -> str:
    """JSON can spell half a surrogate pair, which no file can hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _text(text: str) -> str:
    return _clean(text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "...").strip()


def _line(text: str) -> str:
    line = _clean(" ".join(text.lstrip()[:_LONGEST_TITLE].split()))
    return line if len(text) <= _LONGEST_TITLE else line[: _LONGEST_TITLE - 3].rstrip() + "..."


def _title(item: Item) -> tuple[str, str]:
    """A title of one line, and the rest of the text. A long title is cut, and is then whole in the text."""
    title = _line(item.title)
    return title, joined(item.title, item.text) if len(item.title) > _LONGEST_TITLE else item.text


def without_cycles(starts: Iterable[str], edges: Callable[[str], list[str]], drop: Callable[[str, str], None]) -> None:
    """Call `drop` for each edge that closes a cycle, in time linear in the edges."""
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
                drop(node, other)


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
        """Two items with one id are both kept, unless they are the same item."""
        if item.is_open and not item.title.strip():
            item.title = next(iter(item.text.strip().split("\n", 1)))
            item.skip = "" if item.title else "it has no title"
        origin = file.origin(item.key)
        if (first := self.items.get(origin)) and first[0].title == item.title and item.counted and file.listing.own_ids:
            item.skip = item.skip or ("" if item.done else "it is in this import twice")
        elif first:
            origin = f"{origin}~{digest(item.title)[:8]}"
            origin += f"~{item.line}" * (origin in self.items)
        if item.key:
            self.items.setdefault(origin, (item, None))
        return origin

    def _take(self, file: File, top: Item) -> None:
        origins = {item: self._register(file, item) for item in (top, *top.children)}
        for child in top.children if top.skip else ():
            child.skip = child.skip or ("" if child.done else f"its parent is skipped: {top.skip}")
        previous: list[str] = []
        for start in range(0, len(top.children) or 1, limits.STEPS) if top.has_work else ():
            children = [child for child in top.children[start : start + limits.STEPS] if child.is_open]
            own = [top] if top.is_open and not previous else []
            if not children and not (own and start + limits.STEPS >= len(top.children)):
                continue
            part = replace(top, title=f"{top.title} (part {start // limits.STEPS + 1})", after=[]) if start else top
            origin = origins[top] + f"~part{start // limits.STEPS + 1}" * bool(start)
            draft = Draft(file, part, origin, [*own, *children], _step_ids(children))
            draft.after = previous or [file.origin(key) for key in top.after]
            draft.parent = file.origin(top.parent) if top.parent else ""
            self.drafts.append(draft)
            self.items |= {origins[item]: (item, draft) for item in children}
            self.items[origins[top]] = (top, None if top.done else draft)  # who waits for it waits for its last part
            self.items.setdefault(origin, (part, draft))
            previous = [origin]
            if start == 0 and len(top.children) > limits.STEPS:
                draft.origin = previous[0] = f"{origin}~part1"
                self.items[draft.origin] = (part, draft)

    def _count(self, edges: int) -> None:
        self._edges += edges
        if self._edges > limits.IMPORT_DEPENDENCIES:
            raise too_entangled()

    def _shape(self, draft: Draft) -> None:
        top, (title, text) = draft.item, _title(draft.item)
        title = title or _line(draft.open_items[0].title)  # a finished parent need not have one
        steps: dict[str, Json] = {}
        for item, step_id in draft.steps.items():
            self._count(len(item.after))
            after = []
            for origin in map(draft.file.origin, item.after):
                other, holder = self.items.get(origin, (None, None))
                if holder is draft and other in draft.steps:
                    after.append(draft.steps[other])
                elif holder is not draft:
                    draft.after.append(origin)
            step_title, about = _title(item)
            steps[step_id] = {
                "id": step_id, "title": step_title, "description": _text(about), "checks": item.checks,
                "paths": [_clean(path) for path in item.paths or top.paths[:_MOST_INHERITED]],
                "dependsOn": list(dict.fromkeys(after)),
            }  # fmt: skip

        def drop(step_id: str, other: str) -> None:
            steps[step_id]["dependsOn"] = [name for name in steps[step_id]["dependsOn"] if name != other]
            draft.file.listing.warnings.append((top.line, f"{step_id} no longer waits for {other}: that made a cycle"))

        without_cycles(steps, lambda step_id: steps[step_id]["dependsOn"], drop)
        self._count(len(draft.after))
        if (rank := priority(top.priority)) is None and top.priority:
            why = f"the priority '{top.priority[:40]}' is not known, so it is 2"
            draft.file.listing.warnings.append((top.line, why))
        criteria = (_text(criterion) for item in (top, *draft.steps) for criterion in item.acceptance)
        only = [{"id": "S1", "title": title, "paths": [_clean(path) for path in top.paths]}] if top.paths else []
        draft.fields = {
            "title": title,
            "planObjective": _text(text) or None,
            "acceptanceCriteria": list(dict.fromkeys(filter(None, criteria)))[:_MOST_CRITERIA],
            "priority": 2 if rank is None else rank,
            "steps": list(steps.values()) or only,
            **top.more,
        }

    def _nest(self) -> None:
        """A child that is a Task of its own waits for what its parent waits for, and the parent waits for it."""
        own = {draft: list(draft.after) for draft in self.drafts}
        for draft in self.drafts:
            item, parent = self.items.get(draft.parent, (None, None))
            if item:
                about = joined(draft.fields["planObjective"], f"Part of: {_line(item.title)}")
                draft.fields["planObjective"] = _text(about)
            if parent and parent is not draft and draft.parent not in own[draft]:  # unless it says otherwise
                self._count(len(own[parent]))
                parent.after.append(draft.origin)
                draft.after += [name for name in own[parent] if not self._is_child(name, draft.parent)]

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
