"""Markdown as a tree of its source lines.

markdown-it finds the code blocks, comments and underlined headings. Lists nest by their indentation
alone, as people mean them to, and no line is rendered: `src/**` and `__init__.py` must stay as they
were typed.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block

from gitflow_state.formats import limits

_HEADING = re.compile(r"(#{1,6})(?:\s+|(?<=##)(?=[^\W\d]))(\S.*)")
_ITEM = re.compile(r"(?:[-*+–—]|\d{1,9}[.)])(?:\s+|$|(?=\[.?\]\s))|[•◦▪‣·●]\s*")
_RULE = re.compile(r"[-*_=\s]{3,}+|\|[-:|\s]*+")
_LABEL = re.compile(
    r"([*_]{1,2}+)?+([^`:*\[>\"\s][^`:*]{0,150}+)(?(1)(?:\1:|:\1|:|\1$)|:)(?:\s+|$)"
)
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_LEVELS = 2 * limits.NESTING + 2  # markdown-it counts a list and its item
_TAG = re.compile(r"(?:<([a-z_-]{1,40}+)(?: [^<>]*+)?>)?+(.*?)(?:</([a-z_-]{1,40}+)>)?")
_HTML = ("a", "b", "code", "details", "div", "em", "i", "p", "pre", "span", "strong", "summary")
TAG, _END_TAG = "<", ">"


@dataclass(slots=True)
class Block:
    """`text` lacks the marker of a heading or an item.

    `depth` is a heading's level, or else the indentation. An XML tag around lines is a heading with
    the marker `TAG`, and one around the words of a line is their label.
    """

    kind: Literal["heading", "item", "text", "row", "code"]
    text: str
    line: int
    depth: int = 0
    marker: str = ""  # an item's bullet or number, or a code block's language
    children: list["Block"] = field(default_factory=list)

    @property
    def label(self) -> tuple[str, str] | None:
        """The name and the value of `Name: value`, or of a heading, or of a line in bold."""
        if self.kind == "heading":
            return self.text, ""
        found = _LABEL.match(self.text) if self.kind in ("item", "text") else None
        if not found:
            return None
        return (found[2], self.text[found.end() :])

    @property
    def cells(self) -> list[str]:
        return [
            cell.strip().replace("\\|", "|")
            for cell in re.split(r"(?<!\\)\|", self.text.strip("|"))
        ]


@dataclass
class Outline:
    blocks: list[Block]
    front_matter: str = ""
    # the lines in code blocks and comments
    hidden: list[tuple[int, str]] = field(default_factory=list)


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        yield from walk(block.children)


def prose(blocks: Iterable[Block], indent: str = "") -> str:
    """The blocks as text again, with one kind of bullet and no empty lines."""
    lines = []
    for block in blocks:
        if block.kind == "code":
            lines.append(f"```{block.marker}\n{block.text}```")
        elif block.kind == "heading" and block.marker != TAG:
            lines.append(f"{'#' * block.depth} {block.text}")
        elif block.text:
            marker = block.marker if block.marker[:1].isdigit() else "-"
            lines.append(
                f"{indent}{marker} {block.text}" if block.kind == "item" else indent + block.text
            )
        inner = indent + "  " if block.kind == "item" else indent
        if below := prose(block.children, inner):
            lines.append(below)
    return "\n".join(lines)


def _comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Other HTML, such as <details>, would swallow the list that follows it."""
    at = state.bMarks[start] + state.tShift[start]
    return state.src.startswith("<!--", at) and html_block(state, start, end, silent)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _LEVELS})
    parser.block.ruler.at("html_block", _comment, {"alt": ["paragraph"]})
    return parser.disable(["inline", "text_join", "code", "blockquote", "reference"])


def _front_matter(lines: list[str]) -> str:
    """Take it out of `lines`. A title may stand above it."""
    filled = (number for number, line in enumerate(lines) if line.strip())
    for start in islice(filled, 3):
        if lines[start].strip() == "---":
            end = next(
                (n for n in range(start + 1, len(lines)) if lines[n].rstrip() == "---"), start
            )
            text = "\n".join(lines[start + 1 : end])
            if re.match(r"\s*+[\w-]++:(?!\s*\n[-*] )", text) and not re.search(r"(?m)^## ", text):
                lines[start : end + 1] = [""] * (end + 1 - start)
                return "\n" * (start + 1) + text
    return ""


def parse(text: str, name: str) -> Outline:
    if text.count("\n") > limits.MARKDOWN_LINES:
        raise limits.too_large(f"{name} has more than {limits.MARKDOWN_LINES:,} lines")
    lines = text.replace("\u00a0", " ").replace("\u200b", "").split("\n")
    # as copied from a terminal
    lines = [_COLOUR.sub("", line) if _COLOUR.match(line.lstrip()) else line for line in lines]
    outline = Outline([], _front_matter(lines))
    special: dict[int, Block] = {}
    for token in _parser().parse("\n".join(lines)):
        if token.level >= _LEVELS - 1:
            raise limits.too_deep(name)
        start, end = token.map or (0, 0)
        if token.type in ("fence", "html_block"):
            outline.hidden += [(number + 1, lines[number]) for number in range(start, end)]
            if token.type == "fence":
                depth = lines[start].expandtabs(4).index(token.markup)
                special[start] = Block(
                    "code", token.content, start + 1, depth, token.info.strip().lower()
                )
            after = ""
            if token.type == "html_block":
                after = lines[end - 1].partition("-->")[2]
            lines[start:end] = [*[""] * (end - start - 1), after.strip()]
        elif (
            token.type == "heading_open"
            and token.markup in "=-"
            and end - start == 2
            and not token.level
        ):
            heading = Block(
                "text", lines[start].strip(), start + 1, 2 if token.markup == "-" else 1
            )
            if not heading.label:
                heading.kind, special[start] = "heading", heading
    tags = _tags(lines)
    blocks: list[Block | None] = []
    for number, line in enumerate(lines):
        blocks += [special[number]] if number in special else _blocks(line, number + 1, tags)
    outline.blocks = _nested(filter(None, blocks), name)
    return outline


def _tags(lines: list[str]) -> set[str]:
    """Name the tags that give the document its structure: they begin a line, and are closed."""
    found = [_TAG.fullmatch(line.strip()) for line in lines if "<" in line]
    begun = {tagged[1] for tagged in found if tagged and tagged[1]}
    ended = {tagged[3] for tagged in found if tagged and tagged[3]}
    return (begun & ended).difference(_HTML)


def _blocks(line: str, number: int, tags: set[str]) -> list[Block | None]:
    """Read a line, which may begin or end with one of the document's `tags`."""
    found = _TAG.fullmatch(line.strip()) if tags and "<" in line else None
    if not found or not tags.intersection((found[1], found[3])):
        return [_block(line, number)]
    start, text, end = found.groups()
    if start == end:
        inner = _TAG.fullmatch(text.strip())
        text = inner[2] if inner and inner[1] and inner[1] == inner[3] else text
        return [Block("text", f"{start}: {text}", number, marker=TAG)]
    if not start and f"<{end}" in text:  # a sentence that ends in a quoted element
        return [_block(line, number)]
    return [
        Block("heading", start, number, marker=TAG) if start else None,
        _block(text, number),
        Block("heading", end, number, marker=_END_TAG) if end else None,
    ]


def _block(line: str, number: int) -> Block | None:
    text = line.strip()
    if not text or _RULE.fullmatch(text):
        return None
    depth = len(line[: len(line) - len(line.lstrip())].expandtabs(4))
    if heading := _HEADING.match(text):
        bare = heading[2].rstrip("#")
        return Block(
            "heading", bare.rstrip() if bare.endswith(" ") else heading[2], number, len(heading[1])
        )
    if item := _ITEM.match(text):
        return Block("item", text[item.end() :], number, depth, item[0].strip())
    if text.startswith(">"):
        # a quoted line keeps its trailing spaces
        return Block("text", line.lstrip(), number, depth)
    return Block("row" if text.startswith("|") else "text", text, number, depth)


def _holds(parent: Block, block: Block) -> bool:
    if TAG in (parent.marker, block.marker):
        return parent.kind == "heading" and parent.marker == TAG
    if parent.kind == "heading" or block.kind == "heading":
        return parent.kind == "heading" and (block.kind != "heading" or block.depth > parent.depth)
    if parent.kind == "item":  # or the rest of a wrapped line
        wraps = block.kind == "text" and block.text[0].islower() and not block.label
        return block.depth > parent.depth or (
            wraps and block.line == parent.line + len(parent.children) + 1
        )
    # A line such as `Allowed:` holds the text or the list that follows it.
    if block.kind == "text" and block.depth <= parent.depth:
        return not block.label and all(child.kind == "text" for child in parent.children[-1:])
    return block.depth >= parent.depth


def _nested(blocks: Iterable[Block], name: str) -> list[Block]:
    top: list[Block] = []
    parents: list[Block] = []
    for block in blocks:
        if block.marker == _END_TAG:
            begun = [(one.marker, one.text) for one in parents]
            if (TAG, block.text) in begun:
                del parents[begun.index((TAG, block.text)) :]
            continue
        while parents and not _holds(parents[-1], block):
            parents.pop()
        (parents[-1].children if parents else top).append(block)
        if block.kind in ("heading", "item") or ((label := block.label) and not label[1]):
            parents.append(block)
            if len(parents) > limits.NESTING and _nesting(parents) > limits.NESTING:
                raise limits.too_deep(name)
    return top


def _nesting(parents: list[Block]) -> int:
    return sum(one.kind != "heading" or one.marker == TAG for one in parents)


def without(blocks: list[Block], taken: list[Block]) -> list[Block]:
    """Copy a tree, less these blocks and all below them."""
    gone = set(map(id, taken))

    def rest(some: list[Block]) -> list[Block]:
        return [replace(one, children=rest(one.children)) for one in some if id(one) not in gone]

    return rest(blocks)
