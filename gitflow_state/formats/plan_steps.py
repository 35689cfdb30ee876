"""The Steps of a Markdown Plan: its Implementation Order, joined with its phase files and
manifests.
"""

import re
from dataclasses import dataclass, field
from itertools import count, pairwise

from gitflow_state.errors import BadInput
from gitflow_state.formats import front_matter, limits, mentions, outline, sections
from gitflow_state.formats.boundary import Boundary
from gitflow_state.formats.outline import Block
from gitflow_state.formats.source import Source, parse_json, string, strings
from gitflow_state.values import Json

_NUMBERED = re.compile(
    r"(?i)(?:(?:step|phase)\s+)?([SPT]\d[\w.-]{0,60}?|\d{1,4}(?:\.\d{1,4}){1,5}|\d{1,4}[a-z]?)(?:\*\*)?(?:[:.)]|\s[-–—])(?:\*\*)?\s+(?=\S)"
)
PHASE = re.compile(r"(?i)\W{0,4}(?:step|phase)[\s_-]*+[SP]?\d")
_PHASE_FILE = re.compile(r"(?i)phase[-_]\d[\w.-]{0,200}?\.md")
_KINDS = ("paths", "forbidden", "verify", "after", "id")
_FINISHED = ("completed", "complete", "done")


@dataclass(eq=False)
class Phase:
    """`paths` is None where nothing lists them, and `after` where the Step simply follows the one
    before.
    """

    title: str
    line: int
    number: str = ""
    id: str = ""
    description: str = ""
    paths: list[str] | None = None
    checks: list[str] = field(default_factory=list)
    after: list[str] | None = None
    done: bool = False
    file: str = ""
    _seen: set[str] = field(default_factory=set)

    def allow(self, paths: list[str]) -> None:
        """The Plan, the phase file and the manifest often repeat one another."""
        self.paths = self.paths or []
        self.paths += [path for path in paths if path not in self._seen]
        self._seen.update(paths)


def _number(name: str) -> str:
    """What `Phase 01`, `P1` and `phase-01-schema.md` have in common."""
    found = re.match(
        r"(?i)(?:.{0,200}/)?(?:step|phase)?[\s_-]*+[SP]?0*(\d{1,4}[a-z]?)(?![a-z\d]|\.\d)", name
    )
    return found[1].lower() if found else name.lower()


def references(blocks: list[Block]) -> list[str]:
    """The ids or phase names under `Depends on`."""
    found = []
    for block in outline.walk(blocks):
        text = re.sub(r"\([^()]*+\)", "", block.text)
        found += [part.strip() for part in re.split(r"[,;&]|\sand\s", text)]
    return [name.strip("` ") for name in found if not mentions.NOTHING.fullmatch(name)]


class Phases:
    def __init__(self, source: Source, boundary: Boundary) -> None:
        self.all: list[Phase] = []
        self._source, self._boundary = source, boundary
        self._named: dict[str, Phase] = {}

    def _add(self, phase: Phase) -> Phase:
        self.all.append(phase)
        if len(self.all) > limits.STEPS:
            raise limits.too_large(f"{self._source.name} has more than {limits.STEPS} Steps")
        phase.number = phase.number or str(len(self.all))
        self._named.setdefault(phase.number, phase)
        return phase

    def _find(self, name: str) -> Phase | None:
        return self._named.get(f"={name}") or self._named.get(_number(name))

    def _title(self, phase: Phase, text: str) -> None:
        phase.done = phase.done or text[:3].lower() == "[x]"
        text = mentions.unboxed(text)
        if bold := re.match(r"\*\*([^*]++)\*\*", text):
            text = bold[1] + text[bold.end() :]
        if numbered := _NUMBERED.match(text):
            # other ids say nothing about the Step's place
            if re.fullmatch(r"(?i)P?\d+[a-z]?", numbered[1]):
                phase.number = phase.number or _number(numbered[1])
            phase.id = phase.id or (
                numbered[1] if numbered[1][0].isalpha() or "." in numbered[1] else ""
            )
            text = text[numbered.end() :]
        phase.title = mentions.plain(text)

    def _fill(self, phase: Phase, found: sections.Sections) -> None:
        if "paths" in found or "scope" in found:
            before = len(self._boundary.allowed)
            self._boundary.read(found["paths"])
            if not found["paths"]:
                self._boundary.read(found["scope"], sentences=False)
            phase.allow(self._boundary.allowed[before:])
            del self._boundary.allowed[before:]
        self._boundary.read(found["forbidden"], "forbids")
        checks, in_words = sections.commands(found["verify"], self._boundary.unclear)
        known = set(phase.checks)
        phase.checks += [check for check in checks if check not in known]
        phase.description = "\n".join(
            filter(None, [phase.description, *(f"Check: {text}" for text in in_words)])
        )
        if "after" in found:
            phase.after = references(found["after"])
        phase.id = mentions.paragraph(found["id"]).strip("`") or phase.id
        self._named.setdefault(f"={phase.id}", phase)

    def read_order(self, blocks: list[Block]) -> None:
        """Read each subheading as a Step; or else each list item, or each row of the table."""
        headings = [block for block in blocks if block.kind == "heading"]
        loose = [
            one for block in blocks for one in (block.children if block.kind == "text" else [block])
        ]
        items = [block for block in loose if block.kind == "item"]
        for block in (
            headings or items or self._rows([block for block in loose if block.kind == "row"])
        ):
            phase = Phase("", block.line)
            text, below = _with_wrapped_lines(block)
            if block.kind == "item" and (file := _PHASE_FILE.search(text)):
                phase.file, phase.number = file[0], _number(file[0])
            self._title(phase, text)
            found = sections.sort(below, *_KINDS)
            phase.description = mentions.paragraph(found[""])
            self._fill(self._add(phase), found)

    def _rows(self, rows: list[Block]) -> list[Block]:
        """A table as a list: the column names are the labels."""
        entries = []
        for row in rows[1:]:
            cells = list(zip(rows[0].cells[:20], row.cells, strict=False))
            labels = [Block("item", f"{name}: {cell}", row.line) for name, cell in cells if cell]
            title = next(
                (cell for _, cell in cells if not re.fullmatch(r"(?i)(phase )?[SPT]?\d*", cell)), ""
            )
            entries.append(
                Block(
                    "item",
                    title,
                    row.line,
                    children=[b for b in labels if sections.named(b)[0] in _KINDS],
                )
            )
        return entries

    def read_files(self) -> None:
        files = self._source.beside("[Pp]hase[-_][0-9]*.md") | self._source.beside(
            "phases/[Pp]hase[-_][0-9]*.md"
        )
        for name in sorted(files, key=lambda name: _number(name).zfill(5)):
            if not name.lower().endswith(("-notes.md", "-report.md")):
                self._read_file(name, outline.parse(Source(name, files[name]).text, name))
        for phase in self.all:
            if phase.file and not phase.paths:
                raise self._error(f"line {phase.line} names {phase.file}, which is not beside it")

    def _read_file(self, name: str, document: outline.Outline) -> None:
        phase = self._find(name) or self._add(Phase(name, 1, _number(name)))
        blocks = document.blocks
        if titles := [
            block for block in blocks if block.kind == "heading" and not sections.named(block)[0]
        ]:
            top = titles[-1]
            if phase.file or phase.title == name:
                self._title(phase, top.text)
            blocks = [*top.children, *(block for block in blocks if block is not top)]
        phase.file = ""
        found = sections.sort(blocks, *_KINDS, "goal", "scope", "acceptance", "status")
        about = [phase.description, mentions.paragraph(found["goal"] or found["scope"])]
        about += [f"Done when: {text}" for text in mentions.texts(found["acceptance"])]
        phase.description = "\n".join(filter(None, about))
        if "after" in found and not all(map(self._find, references(found["after"]))):
            # Prerequisites in words: only the phases that they name count.
            names = re.findall(r"(?i)\b(?:phase[\s_-]*|P)\d+", outline.prose(found.pop("after")))
            phase.after = names or phase.after
        self._fill(phase, found)
        head = front_matter.read(
            document.front_matter, name, "status", "dependencies", "depends_on", "owned_files"
        )
        phase.after = head.get("dependencies", head.get("depends_on", phase.after))
        phase.allow(head.get("owned_files", []))
        status = string(head.get("status")) or mentions.paragraph(found["status"])
        phase.done = phase.done or status.strip("`*").lower() in _FINISHED

    def _error(self, what: str) -> BadInput:
        return BadInput(
            "invalid_plan",
            f"{self._source.name}: {what}",
            hint="correct the Plan; nothing has changed",
        )

    def _manifest(self, name: str) -> Json:
        for path, text in self._source.beside(f"manifests/{name}").items():
            if not isinstance(value := parse_json(text, path), dict):
                raise self._error(f"{path} should hold an object")
            return value
        return {}

    def _entry(self, entry: object, manifest: str) -> Phase:
        """The phase that an entry of a manifest is about. Manifests differ in how they name it."""
        keys = ("phase_file", "id", "phase", "phase_id", "name")
        names = strings([entry.get(key) for key in keys] if isinstance(entry, dict) else entry)
        phase = next(filter(None, map(self._find, names)), None)
        if phase is None:
            raise self._error(
                f"manifests/{manifest} names the phase '{''.join(names[:1])}', which the Plan lacks"
            )
        self._named |= {f"={name}": phase for name in names}
        return phase

    def read_manifests(self) -> None:
        ownership = self._manifest("ownership.json")
        for entry in self._ownership_entries(ownership):
            phase = self._entry(entry, "ownership.json")
            if isinstance(entry, dict):
                for key in ("owned_files", "files", "owns", "paths"):
                    phase.allow(strings(entry.get(key)))
        for holder in (ownership, ownership.get("execution_boundary")):
            if isinstance(holder, dict):
                self._boundary.read(_as_items(holder.get("allowed")), "allows")
                self._boundary.read(_as_items(holder.get("do_not_modify")), "forbids")
        self._read_graph(self._manifest("dependency-graph.json"))

    def _ownership_entries(self, manifest: Json) -> list[object]:
        """List the phases of ownership.json, which has them as a list or by name, at its top or
        under a key.
        """
        at_top = {
            name: value
            for name, value in manifest.items()
            if PHASE.match(name) or f"={name}" in self._named
        }
        entries = manifest.get("phases", manifest.get("ownership", at_top))
        if not isinstance(entries, dict):
            return _as_list(entries)
        found: list[object] = []
        for name, value in entries.items():
            entry = value if isinstance(value, dict) else {"files": value}
            found.append({**entry, "id": name})
        return found

    def _read_graph(self, graph: Json) -> None:
        name, edges = "dependency-graph.json", []
        for node in _as_list(graph.get("nodes")):
            phase = self._entry(node, name)
            if (
                isinstance(node, dict)
                and (after := node.get("depends_on", node.get("dependencies"))) is not None
            ):
                phase.after = strings(after)
        for edge in _as_list(graph.get("edges")):
            ends = edge
            if isinstance(edge, dict):
                ends = [edge.get("from"), edge.get("to")]
            if not isinstance(ends, list) or len(ends) != 2:
                raise self._error(f"each edge in manifests/{name} needs `from` and `to`")
            edges.append((self._entry(ends[0], name), self._entry(ends[1], name)))
        if edges or graph.get("parallel_groups"):
            self._connect(edges)

    def read_arrows(self, blocks: list[Block]) -> None:
        """Lines such as `Phase 1 -> Phase 2` in the Plan itself."""
        edges = []
        for line in (line for block in outline.walk(blocks) for line in block.text.split("\n")):
            ends = [self._find(part.strip(" `*")) for part in re.split(r"--?>|→", line)]
            edges += [(first, then) for first, then in pairwise(ends) if first and then]
        if edges:
            self._connect(edges)

    def _connect(self, edges: list[tuple[Phase, Phase]]) -> None:
        for phase in self.all:
            phase.after = phase.after or []
        stated = {phase: set(map(self._find, phase.after or [])) for phase in self.all}
        for first, then in dict.fromkeys(edges):
            if first not in stated[then] and then.after is not None:
                then.after.append(first.id or first.number)

    def finish(self) -> None:
        """Give each Step its id, and name its dependencies by theirs."""
        taken = {phase.id for phase in self.all}
        for index, phase in enumerate(self.all, 1):
            phase.id = phase.id or next(
                f"S{number}" for number in count(index) if f"S{number}" not in taken
            )
            taken.add(phase.id)
        for phase in self.all:
            if phase.after is not None:
                names = (found.id if (found := self._find(name)) else name for name in phase.after)
                phase.after = list(names)


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _as_items(value: object) -> list[Block]:
    return [Block("item", text, 1) for text in strings(value)]


def _with_wrapped_lines(block: Block) -> tuple[str, list[Block]]:
    """Return an item's text with the lines that it wraps onto, and the blocks below it."""
    text, below = block.text, block.children
    while block.kind == "item" and below and len(text) <= 1000:
        line = below[0]
        if line.kind != "text" or not line.text[0].islower() or line.label:
            break
        text, below = f"{text} {line.text}", below[1:]
    return text, below
