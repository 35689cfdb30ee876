"""Finds the blocks of a Markdown plan that are its Steps, whichever tool has written it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from gitflow_state.formats import mentions, sections
from gitflow_state.formats.outline import TAG, Block, walk

# The word and the number of `Task 2`, `Phase B` or `3.`, and what parts them from the title.
COUNTED = re.compile(
    r"\W{0,8}?(?:(?P<word>[^\W\d]{1,20}+)[\s_-]*+)?"
    r"(?P<number>[SP]?\d{1,4}+[a-zA-Z]?+(?:\.\d{1,4}+){0,5}+|(?<= )(?:[A-Z]|[IVX]{2,4}+))"
    r"(?:\*\*)?(?:[:.)：]|\s[-–—]|(?=\s|$))(?:\*\*)?\s*+"
)
UNITS = ("task", "step", "phase", "milestone", "stage", "fase", "etapa", "paso", "schritt", "этап")
_NO_WORK = ("option", "alternative", "approach", "decision", "question", "risk", "example", "round")
_ASIDES = ("goal", "acceptance", "paths", "forbidden", "risks", "verify", "trial", "summary")


def unit(block: Block) -> str | None:
    """Return the word by which a heading is counted. A bare number has an empty one."""
    if block.kind != "heading" or not (counted := COUNTED.match(block.text)):
        return None
    return (counted["word"] or "").lower()


def _number(block: Block) -> str:
    counted = COUNTED.match(block.text)
    assert counted
    return counted["number"]


def of_own_form(blocks: list[Block]) -> list[Block]:
    """Find the Steps of a Plan with our headings: its phases, or its Implementation Order."""
    level = [one for top in blocks for one in (top.children if top.depth == 1 else [top])]
    if phases := [block for block in level if unit(block) in ("step", "phase")]:
        return phases
    for block in walk(blocks):
        if sections.named(block)[0] == "steps" and block.depth != 1:
            headings = [one for one in block.children if one.kind == "heading"]
            return headings or _listed(block, "item") or _listed(block, "row")
    return []


def find(blocks: list[Block]) -> list[Block]:
    """Find the Steps of any plan: the first of its lists of work, from the surest kind down."""
    return next((found for found in _candidates(blocks) if found), [])


def _candidates(blocks: list[Block]) -> Iterator[list[Block]]:
    yield [block for block in walk(blocks) if (block.marker, block.text) == (TAG, "task")]
    series = _series(blocks)
    units = [found for word, found in series.items() if word in UNITS]
    yield _finest([found for found in units if len(found) > 1 and _is_unique(found)])
    listed = [
        _entries(block)
        for kind in ("steps", "work")
        for block in walk(blocks)
        if sections.named(block)[0] == kind and _may_list_work(block)
    ]
    yield from (found for found in listed if len(found) > 1 and _is_ordered(found[0]))
    yield from (_longest_run(found) for found in units if found[0].depth > 1)
    yield from (found for found in listed if len(found) > 1 or (found and found[0].kind == "item"))
    for word, found in series.items():
        is_contents = sum(sections.named(block)[0] in _ASIDES for block in found) > 1
        if word not in _NO_WORK and len(run := _longest_run(found)) > 1 and not is_contents:
            yield run
    yield from _checklists(blocks)
    yield from (found for found in listed if found and unit(found[0]) is not None)


def _may_list_work(section: Block) -> bool:
    """A title does not, nor a tag, since a plan with tags has one for each task."""
    return section.marker != TAG and (section.kind, section.depth) != ("heading", 1)


def _series(blocks: list[Block]) -> dict[str, list[Block]]:
    """Gather the counted headings by their word, the highest in the outline first."""
    found = defaultdict(list)

    def gather(some: list[Block], above: frozenset[str | None]) -> None:
        for block in some:
            word = unit(block)
            if word is not None and word not in above:
                found[word].append(block)
            if block.kind == "heading":
                gather(block.children, above if block.depth == 1 else above | {word})

    gather(blocks, frozenset())
    for word, headings in found.items():  # `# Phase 4` may be the title above its parts
        found[word] = [one for one in headings if one.depth > 1] or headings
    return dict(sorted(found.items(), key=lambda entry: entry[1][0].depth))


def _is_unique(headings: list[Block]) -> bool:
    return len(set(map(_number, headings))) == len(headings)


def _finest(series: list[list[Block]]) -> list[Block]:
    """Take the outermost series, unless each of its members only groups tasks."""
    if not series:
        return []
    tasks = next((found for found in series if unit(found[0]) == "task"), [])
    if all(any(unit(one) == "task" for one in walk(group.children)) for group in series[0]):
        return tasks or series[0]
    return series[0]


def _longest_run(headings: list[Block]) -> list[Block]:
    """Of a series that begins again, as in a summary, return the run that says most."""
    runs: list[list[Block]] = []
    for heading in headings:
        if not runs or _number(heading) == _number(runs[-1][0]):
            runs.append([])
        runs[-1].append(heading)
    return max(runs, key=lambda run: sum(1 for _ in walk(run)))


def _is_ordered(block: Block) -> bool:
    return block.kind != "item" or block.marker[:1].isdigit() or _has_box(block)


def _has_box(block: Block) -> bool:
    return block.kind == "item" and mentions.unboxed(block.text) != block.text


def _listed(section: Block, kind: str) -> list[Block]:
    """List a section's items or rows, also those under a label such as `In this order:`."""
    loose = [
        one
        for block in section.children
        for one in (block.children if block.kind == "text" else [block])
    ]
    return [block for block in loose if block.kind == kind]


def _entries(section: Block) -> list[Block]:
    """List a section's subheadings; or else its items, or the rows of its table."""
    headings = [
        block
        for block in section.children
        if block.kind == "heading"
        and (unit(block) is not None or sections.named(block)[0] not in _ASIDES)
    ]
    counted = [block for block in headings if unit(block) is not None]
    items = _listed(section, "item")
    numbered = _counted_on([item for item in items if item.marker[:1].isdigit()])
    boxes = list(filter(_has_box, items))
    return counted or numbered or boxes or headings or items or _listed(section, "row")


def _counted_on(items: list[Block]) -> list[Block]:
    """Leave out a list within the list, which only its numbers tell from it."""
    found = items[:1]
    for item in items[1:]:
        if int(item.marker[:-1]) == int(found[-1].marker[:-1]) + 1:
            found.append(item)
    return found if len(found) > 1 else items


def _checklists(blocks: list[Block]) -> Iterator[list[Block]]:
    """Yield the checkboxes of each section that is not about acceptance or the like."""
    yield list(filter(_has_box, blocks))
    for block in blocks:
        if block.kind == "heading" and sections.named(block)[0] not in (*_ASIDES, "test"):
            if not block.text.lower().startswith("progress"):
                yield from _checklists(block.children)
