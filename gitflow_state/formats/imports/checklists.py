"""The tasks.md of Spec Kit, OpenSpec and Kiro.

Only `[x]` is finished; an item with any other marker is open.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter

from gitflow_state.formats import limits, mentions, outline, sections
from gitflow_state.formats.imports import items
from gitflow_state.formats.imports.items import Item, Listing
from gitflow_state.formats.outline import Block
from gitflow_state.formats.source import Source

_BOX = re.compile(
    r"(?:>\s*+)*+(?:[-*+]\s*+)?(?:~~|\*\*)?(?:\\?\[([^\]\[]{0,30}?)\\?\](?!\([^)\s]*+\))|([☐☑☒✅✓✔❌⬜]))\ufe0f?"
)
_ID = re.compile(
    r"(?:\\?\*(?!\*))?\s*+(?:~~|\*\*|\[)?([Tt]-?\d{1,6}[a-zA-Z]?(?:[.-]\d{1,3})?|\d{1,6}[a-z]?(?:\.\d{1,6}[a-z]?){0,8}+)"
    r"([.:)]?)(?:\*\*|~~|\])?[.:]?(?:\s+|$)"
)
_TASK = re.compile(r"(?i)T-?\d{2,6}[a-z]?\b(?![-–—]T?\d)")
_TAGS = re.compile(r"(?i)(?:(?:\(P\)|\[(?:P|US ?\d+[\w,/ -]{0,20})\])\s*)*+")
_GROUP = re.compile(
    r"(?i)\W{0,6}(?:(?:phase|fase|stage|step|part|section|фаза|этап|阶段)\s*+(\d[\w.]{0,12}|[a-z]\b)|(\d[\d.]{0,12})[\s):])"
)
_DEPENDS = re.compile(
    r"(?i)\b(depends on|depends|blocked by|after|requires)[:*\s]++"
    r"((?:(?:tasks?\s+)?(?:T\d++[a-z]?|\d++\.\d++)(?:\s*+(?:[,&+–-]|and\b))*+\s*+){1,50})"
)
_REQUIREMENTS = re.compile(
    r"(?i)[*_]*+(?:validates:[*\s]*+)?requirements?[:*\s]++(\d[\d., ]{0,400})"
)
_MOST_REQUIREMENTS, _LONGEST_REQUIREMENT = 30, 500


@dataclass(eq=False)
class Checkbox:
    """An item as it stands in the file, before the format decides where it belongs."""

    item: Item
    headings: tuple[Block, ...]
    above: "Checkbox | None"
    number: str
    parallel: bool = False
    details: list[Block] = field(default_factory=list)


def _box(block: Block, among_boxes: bool) -> tuple[str, str] | None:
    """The marker and the rest of an item.

    `[P] marks…` in a legend and `[text](link)` are not items.
    """
    text = block.text
    if block.kind == "code":
        return None
    if block.kind == "row":
        cells = block.cells
        boxes = [cell for cell in cells if re.fullmatch(r"\[.?\]", cell)]
        rest = " ".join(cell for cell in cells if not re.fullmatch(r"\[.?\]", cell))
        return (boxes[0][1:-1], rest) if boxes and _ID.match(rest) else None  # other rows sum up
    if found := _BOX.match(text):
        mark, rest = found[2] or found[1], text[found.end() :]
        is_short = (
            len(mark.strip()) < 2
            and mark.upper() != "P"
            and not mark.isdigit()
            and found[2] in (None, "☐", "☑")
        )
        if (is_short and not rest.startswith(":")) or (block.kind == "item" and among_boxes):
            return mark, rest
        if block.kind == "item" and not found[2] and _ID.match(rest):
            return mark, rest
    elif (
        block.kind == "item"
        and among_boxes
        and (number := _ID.match(text))
        and not number[1].isdigit()
    ):
        return "none", text
    return None


def _entries(
    blocks: list[Block],
    headings: tuple[Block, ...],
    above: Checkbox | None,
    warnings: list[tuple[int, str]],
) -> Iterator[Checkbox]:
    among_boxes = any(block.kind == "item" and _box(block, False) for block in blocks)
    for block in blocks:
        if box := _box(block, among_boxes):
            entry = _entry(block, *box, headings, above, warnings)
            yield entry
            yield from _entries(block.children, headings, entry, warnings)
        elif block.kind == "heading":
            yield from _entries(block.children, (*headings, block), None, warnings)
        elif block.children:
            yield from _entries(block.children, headings, above, warnings)


def _entry(
    block: Block,
    mark: str,
    text: str,
    headings: tuple[Block, ...],
    above: Checkbox | None,
    warnings: list[tuple[int, str]],
) -> Checkbox:
    if mark.strip().lower() not in ("", "x", "☐"):
        marker = "no checkbox" if mark == "none" else f"the marker [{mark}]"
        warnings.append((block.line, f"an item with {marker} counts as unfinished"))
    optional = bool(re.match(r"\\?\*(?!\*)", text))
    found = _ID.match(text)
    if found and found[1].isdigit() and not found[2]:  # `3 retries are enough`
        found = None
    number = found[1].replace("t", "T", 1) if found else ""
    if found:
        text = text[found.end() :]
    elif optional:
        text = text.lstrip("\\*")
    text = text.strip()
    if found and found[0].count("**") == 1:  # the bold that began before the id ends in the text
        text = text.replace("**", "", 1)
    tags = _TAGS.match(text)
    assert tags
    among_boxes = any(child.kind == "item" and _box(child, False) for child in block.children)
    details = [child for child in block.children if not _box(child, among_boxes)]
    words = [text[tags.end() :]]
    for child in details:  # the rest of a wrapped line
        if child.kind != "text" or child.label or not re.match(r"[^A-Z*_>]", child.text):
            break
        words.append(child.text)
    title = " ".join(words)
    if optional:
        title += " (optional)"
    item = Item(number, block.line, title, done=mark.strip().lower() == "x")
    is_parallel = "[p]" in tags[0].lower() or "(p)" in tags[0].lower() or title.endswith(" (P)")
    item.title = title.removesuffix(" (P)")
    return Checkbox(item, headings, above, number, is_parallel, details[len(words) - 1 :])


def _as_item(heading: Block) -> None:
    """Spec Kit is also written with a heading for each item, whose checkboxes are its acceptance
    criteria.
    """
    marks = []
    for block in outline.walk(heading.children):
        if block.kind == "item" and (box := _box(block, False)):
            marks.append(box[0].strip().lower())
            block.text = box[1].strip()
    status = mentions.paragraph(sections.sort(heading.children, "status")["status"])
    says_done = items.status_word(status) in items.FINISHED or re.search(
        r"✅|\[[xX]\]", heading.text
    )
    heading.text = f"[{'x' if says_done or set(marks) == {'x'} else ' '}] {heading.text}"


def find(document: outline.Outline) -> tuple[list[Checkbox], list[tuple[int, str]]]:
    warnings: list[tuple[int, str]] = []
    entries = []
    has_boxes = any(
        (box := _box(block, False)) and _TASK.match(box[1].lstrip("* "))
        for block in outline.walk(document.blocks)
        if block.kind == "item"
    )
    if not has_boxes:
        for block in outline.walk(document.blocks):
            if block.kind == "heading" and _TASK.match(block.text):
                _as_item(block)
    for entry in _entries(document.blocks, (), None, warnings):
        entries.append(entry)
        items.require_few(len(entries))
    for line, text in document.hidden:
        if re.match(r"\s*+(?:<!--)?\s*+[-*+] \[.?\]", text):
            warnings.append((line, "a checkbox in a comment or a code block is not an item"))
    return entries, sorted(warnings)


def dialect(entries: list[Checkbox], source: Source) -> str:
    """By what most items look like, so that one more item does not change it."""
    numbers = [entry.number for entry in entries if entry.number]
    if numbers and 2 * sum(number.startswith("T") for number in numbers) >= len(numbers):
        return "speckit"
    if any(entry.number.isdigit() for entry in entries) or ".kiro/" in source.name:
        return "kiro"
    return "openspec"


def read(entries: list[Checkbox], form: str, source: Source) -> Listing:
    listing, requirements = Listing(form), _requirements(source) if form == "kiro" else {}
    groups: dict[int, Item] = {}
    tops: dict[Checkbox, Item] = {}
    numbered: dict[str, Item] = {}
    order: dict[Item, list[Checkbox]] = {}
    for entry in entries:
        item = entry.item
        _describe(entry, requirements)
        item.key = item.key or item.title
        # Kiro often leaves 2.1 unindented under 2.
        top = numbered.get(entry.number.rpartition(".")[0])
        if entry.above:
            top = tops[entry.above]
        if top is None and form != "kiro" and (heading := _group_heading(entry.headings)):
            if (top := groups.get(heading.line)) is None:
                top = groups[heading.line] = items.add(listing, _group(heading))
        items.add(listing, item, top)
        tops[entry] = top or item
        if top:
            order.setdefault(top, []).append(entry)
        if entry.number:
            numbered[entry.number] = top or item
    waves = _waves(source.text)
    for members in order.values():
        _in_order([(entry.item, entry.parallel) for entry in members if entry.item.is_open], waves)
    unnumbered = {entry.item for entry in entries if not entry.number}
    parallel = {entry.item for entry in entries if entry.parallel}
    # A plain list, without numbers or headings, says nothing about order.
    ordered = [top for top in listing.items if top.has_work and top not in unnumbered]
    _in_order(
        [
            (top, top in parallel or (not top.counted and "user story" in top.title.lower()))
            for top in ordered
        ],
        waves,
    )
    return listing


def _waves(text: str) -> dict[str, int]:
    """Kiro's Task Dependency Graph: the items of one wave can run together, after those of the wave
    before.
    """
    lists = re.findall(r'"tasks":\s*+\[([^\[\]]*+)\]', text.partition('"waves"')[2])
    return {
        name: wave for wave, names in enumerate(lists) for name in re.findall(r"[\d.]++", names)
    }


def _in_order(sequence: list[tuple[Item, bool]], waves: dict[str, int]) -> None:
    """Each follows what came before it.

    A run of parallel ones starts together, and the next waits for them all.
    """
    if all(item.key in waves for item, _ in sequence):
        turns = sorted(((waves[item.key], item) for item, _ in sequence), key=itemgetter(0))
    else:
        turns = [
            (-1 if is_parallel else number, item)
            for number, (item, is_parallel) in enumerate(sequence)
        ]
    before: list[str] = []
    edges = 0
    for _, turn in groupby(turns, itemgetter(0)):
        run = [item for _, item in turn]
        if (edges := edges + len(run) * len(before)) > limits.IMPORT_DEPENDENCIES:
            raise items.too_entangled()
        for item in run:
            item.after += before
        before = [item.key for item in run]


def _describe(entry: Checkbox, requirements: dict[str, str]) -> None:
    item, kept = entry.item, []
    for block in entry.details:
        if cited := _REQUIREMENTS.match(block.text):
            for number in re.findall(r"\d+(?:\.\d+)?", cited[1])[:_MOST_REQUIREMENTS]:
                wording = requirements.get(number)
                item.acceptance.append(
                    f"Requirement {number}: {wording}" if wording else f"Requirement {number}"
                )
        elif sections.named(block)[0] == "acceptance":
            item.acceptance += mentions.texts(sections.sort([block], "acceptance")["acceptance"])
        else:
            kept.append(block)
    item.text = outline.prose(kept)
    if not item.done:
        item.paths = items.paths_in(item.title, item.text)
        for verb, stated in _DEPENDS.findall(f"{item.title}\n{item.text}"):
            item.after += [
                name.replace("t", "T", 1) for name in re.findall(r"[Tt]\d+[a-z]?", stated)
            ]
            if verb.lower() not in ("after", "requires"):  # `requires 3.11` is a version
                item.after += re.findall(r"\d++\.\d++", stated)


def _group_heading(headings: tuple[Block, ...]) -> Block | None:
    """The outermost phase or numbered heading; or else the nearest that is not the document's
    title.
    """
    below_title = [one for one in headings if one.depth > 1 and sections.named(one)[0] != "steps"]
    numbered = [one for one in below_title if _GROUP.match(one.text)]
    numbered += [one for one in headings if one.depth == 1 and _GROUP.match(one.text)]
    return next(iter(numbered or below_title[-1:]), None)


def _group(heading: Block) -> Item:
    numbered = _GROUP.match(heading.text)
    if numbered:
        key = f"section-{(numbered[1] or numbered[2]).rstrip('.').lower()}"
    else:
        key = heading.text.lower()
    group = Item(key, heading.line, heading.text, counted=False)
    if stated := re.search(r"(?i)\((?:priority:?\s*)?P(\d)\)", heading.text):
        group.priority = min(stated[1], "4")
    goals = []
    for block in outline.walk(heading.children):
        name, value = (block.kind == "text" and block.label) or ("", "")
        if name.lower() in ("goal", "purpose"):
            goals.append(value)
        elif name.lower().startswith(("independent test", "checkpoint")):
            if value:
                group.acceptance.append(value)
    group.text = items.joined(*goals)
    return group


def _requirements(source: Source) -> dict[str, str]:
    """Kiro numbers each criterion in requirements.md: 2.3 is the third of Requirement 2."""
    found = {}
    for name, text in source.beside("requirements.md").items():
        for heading in outline.walk(outline.parse(Source(name, text).text, name).blocks):
            if heading.kind == "heading" and (
                number := re.match(r"(?i)requirement\s+(\d+)", heading.text)
            ):
                for block in outline.walk(heading.children):
                    if block.marker[:1].isdigit():
                        key = f"{number[1]}.{block.marker[:-1]}"
                        found[key] = block.text[:_LONGEST_REQUIREMENT]
    return found
