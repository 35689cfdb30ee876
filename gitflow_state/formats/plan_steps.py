"""The Steps of a Markdown plan: the title, paths, checks and order of each."""

import re
from dataclasses import dataclass, field
from itertools import count, pairwise

from gitflow_state.formats import file_lists, limits, mentions, outline, sections
from gitflow_state.formats.boundary import Boundary
from gitflow_state.formats.outline import TAG, Block
from gitflow_state.formats.step_lists import COUNTED, UNITS

_PHASE_FILE = re.compile(r"(?i)phase[-_]\d[\w.-]{0,200}?\.md")
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
KINDS = ("paths", "forbidden", "verify", "trial", "after", "id")
_LONGEST_TITLE, _LONGEST_TEXT, _MOST_CHECKS = 200, 100_000, 100


@dataclass(eq=False)
class Phase:
    """`after` is None where the Step simply follows the one before."""

    title: str
    line: int
    number: str = ""
    id: str = ""
    description: str = ""
    paths: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    after: list[str] | None = None
    done: bool = False
    file: str = ""
    _seen: set[str] = field(default_factory=set)

    def allow(self, paths: list[str]) -> None:
        """The Plan, the phase file and the manifest often repeat one another."""
        self.paths += [path for path in paths if path not in self._seen]
        self._seen.update(paths)


def number_of(name: str) -> str:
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
    """`is_own`: the plan is in our own form, so that each line of it is meant for this tool."""

    def __init__(self, name: str, *, is_own: bool) -> None:
        self.all: list[Phase] = []
        self.boundary = Boundary()
        self.is_own = is_own
        self._name = name
        self._named: dict[str, Phase] = {}

    def add(self, phase: Phase) -> Phase:
        self.all.append(phase)
        if len(self.all) > limits.STEPS:
            raise limits.too_large(f"{self._name} has more than {limits.STEPS} Steps")
        phase.number = phase.number or str(len(self.all))
        self._named.setdefault(phase.number, phase)
        return phase

    def find(self, name: str) -> Phase | None:
        return self._named.get(f"={name}") or self._named.get(number_of(name))

    def name(self, phase: Phase, names: list[str]) -> None:
        self._named |= {f"={name}": phase for name in names}

    def fitted(self, text: str) -> str:
        """Cut a text of another tool's plan to a field's length. The plan's own text is kept."""
        return text if self.is_own else text[:_LONGEST_TEXT]

    def paths_under(self, listed: list[Block], scope: list[Block]) -> list[str]:
        """Return what a list of paths, or else a scope, lets change."""
        if not self.is_own:
            self.boundary.read_prohibitions(listed + scope)
            return file_lists.under(listed) or file_lists.if_only_paths(scope)
        before = len(self.boundary.allowed)
        self.boundary.read(listed)
        self.boundary.read(scope, sentences=False)
        found = self.boundary.allowed[before:]
        del self.boundary.allowed[before:]
        return found

    def commands(self, listed: list[Block], trial: list[Block]) -> tuple[list[str], list[str]]:
        """Return the commands to run, and the checks that are left to words.

        Under a heading such as `Verification`, another tool's plan also tells how to look at the
        work, as with a `grep` that should find nothing. So only its builds and tests are run.
        """
        if self.is_own:
            return sections.commands(listed + trial, self.boundary.unclear)
        unclear: list[mentions.Unclear] = []
        sure, in_words = sections.commands(listed, unclear)
        possible, described = sections.commands(trial, unclear)
        runnable = filter(mentions.is_check, [*sure, *filter(mentions.is_runner, possible)])
        checks = list(dict.fromkeys(runnable))[:_MOST_CHECKS]
        lines = {one.line for one in unclear}
        in_words += described + [command for command in sure + possible if command not in checks]
        in_words += [
            mentions.unboxed(block.text)
            for block in outline.walk(listed + trial)
            if block.line in lines
        ]
        return checks, in_words

    def entitle(self, phase: Phase, text: str) -> None:
        phase.done = phase.done or text[:3].lower() == "[x]"
        text = mentions.unboxed(text)
        if bold := re.match(r"\W{0,3}?\*\*([^*]++)\*\*", text):
            text = bold[1] + text[bold.end() :]
        counted = COUNTED.match(text)
        if counted and _is_a_number(counted) and text[counted.end() :]:
            name = counted["number"]
            if len(counted["word"] or "") == 1:
                name = counted["word"] + name
            if name.upper().removeprefix("P").rstrip("ABCDEFGH").isdigit():
                phase.number = phase.number or number_of(name)
            if (name[0].isalpha() and name[1:2].isdigit()) or "." in name:
                phase.id = phase.id or name
            text = text[counted.end() :]
        phase.title = mentions.plain(text)
        if not self.is_own and len(phase.title) > _LONGEST_TITLE:
            phase.description = phase.title
            phase.title = phase.title[: _LONGEST_TITLE - 3].rpartition(" ")[0] + "..."

    def fill(self, phase: Phase, found: sections.Sections, blocks: list[Block]) -> None:
        """Take a Step's paths, checks and order from its `blocks`, which are sorted as `found`."""
        tests, files = _tests_apart(found["paths"])
        paths = self.paths_under(files, [] if files else found["scope"])
        verify, trial = found["verify"] + found["test"] + tests, found["trial"]
        if not self.is_own:
            paths = list(dict.fromkeys(paths + file_lists.within(blocks)))
            trial += _checks_within(found[""])
        for path in paths:
            if _PHASE_FILE.fullmatch(path.rpartition("/")[2]) and len(paths) == 1:
                phase.file, phase.number = path, number_of(path)
                self._named[phase.number] = phase
        phase.allow([] if phase.file in paths else paths)
        self.boundary.read(found["forbidden"], "forbids")
        checks, in_words = self.commands(verify, trial)
        known = set(phase.checks)
        phase.checks += [check for check in checks if check not in known]
        described = [f"Check: {text}" for text in in_words if text not in phase.description]
        phase.description = self.fitted("\n".join(filter(None, [phase.description, *described])))
        if "after" in found:
            phase.after = references(found["after"])
        given = mentions.paragraph(found["id"]).strip("`")
        if given and (self.is_own or _ID.fullmatch(given)):
            phase.id = given
        self._named.setdefault(f"={phase.id}", phase)

    def read(self, blocks: list[Block]) -> None:
        """Read each heading, list item or row of a table as a Step."""
        if blocks and blocks[0].kind == "row":
            blocks = _as_items(blocks)
        for block in blocks:
            phase = Phase("", block.line)
            text, below = _with_wrapped_lines(block)
            if block.kind == "item" and (file := _PHASE_FILE.search(text)):
                phase.file, phase.number = file[0], number_of(file[0])
            found = sections.sort(below, *KINDS, *(["title"] if block.marker == TAG else []))
            self.entitle(phase, mentions.paragraph(found["title"]) or text)
            found["test"], found[""] = _tests_apart(found[""])
            said = below if not self.is_own and _says_more(found["paths"]) else found[""]
            phase.description = "\n".join(
                filter(None, [phase.description, mentions.paragraph(said)])
            )
            self.fill(self.add(phase), found, [block])

    def read_arrows(self, blocks: list[Block]) -> None:
        """Lines such as `Phase 1 -> Phase 2` in the Plan itself."""
        edges = []
        for line in (line for block in outline.walk(blocks) for line in block.text.split("\n")):
            ends = [self.find(part.strip(" `*")) for part in re.split(r"--?>|→", line)]
            edges += [(first, then) for first, then in pairwise(ends) if first and then]
        if edges:
            self.connect(edges)

    def connect(self, edges: list[tuple[Phase, Phase]]) -> None:
        for phase in self.all:
            phase.after = phase.after or []
        stated = {phase: set(map(self.find, phase.after or [])) for phase in self.all}
        for first, then in dict.fromkeys(edges):
            if first not in stated[then] and then.after is not None:
                then.after.append(first.id or first.number)

    def finish(self) -> None:
        """Give each Step its id, and name its dependencies by theirs."""
        taken: set[str] = set()
        for phase in self.all:
            if phase.id in taken and not self.is_own:
                phase.id = ""
            taken.add(phase.id)
        for index, phase in enumerate(self.all, 1):
            phase.id = phase.id or next(
                f"S{number}" for number in count(index) if f"S{number}" not in taken
            )
            taken.add(phase.id)
        free = {phase.id for phase in self.all if phase.after == []}  # those that wait for none
        for phase in self.all:
            if phase.after is not None:
                names = (found.id if (found := self.find(name)) else name for name in phase.after)
                phase.after = list(names)
                # In another tool's plan the words may name anything, such as a library.
                if not self.is_own and not free.issuperset(phase.after):
                    phase.after = None
            free.add(phase.id)


def _is_a_number(counted: re.Match[str]) -> bool:
    """Tell `Task 2: Parse` and `3. Parse` from `Use 2 threads` and `404 pages`."""
    is_parted = counted[0].rstrip("* ")[-1] in ":.)：-–—"
    word = (counted["word"] or "").lower()
    return is_parted and (word in UNITS or word in ("", "s", "p", "t"))


def _tests_apart(blocks: list[Block]) -> tuple[list[Block], list[Block]]:
    """Take out each `Test:` that gives a command. Another names a file, or is in words."""
    tests, others = [], []
    for block in blocks:
        kind, value = sections.named(block)
        if kind == "test" and value.startswith("`") and mentions.is_program(value):
            tests.append(Block("item", block.text, block.line))
        else:
            others.append(block)
    return tests, others


def _checks_within(blocks: list[Block]) -> list[Block]:
    """Gather what stands under a heading for checks, at any depth."""
    found = []
    for block in blocks:
        if block.kind == "heading" and sections.named(block)[0] in ("verify", "trial"):
            found += block.children
        elif block.kind == "heading":
            found += _checks_within(block.children)
    return found


def _says_more(file_list: list[Block]) -> bool:
    """Has a list of files words on what is to be done with them?"""
    return any(len(block.text.split()) > 3 for block in outline.walk(file_list))


def _as_items(rows: list[Block]) -> list[Block]:
    """Turn a table into a list, with the names of its columns as labels."""
    items = []
    for row in rows[1:]:
        cells = list(zip(rows[0].cells[:20], row.cells, strict=False))
        labels = [Block("item", f"{name}: {cell}", row.line) for name, cell in cells if cell]
        words = (cell for _, cell in cells if cell and not COUNTED.fullmatch(cell.strip("*")))
        known = [label for label in labels if sections.named(label)[0] in KINDS]
        items.append(Block("item", next(words, row.text), row.line, children=known))
    return items


def _with_wrapped_lines(block: Block) -> tuple[str, list[Block]]:
    """Return an item's text with the lines that it wraps onto, and the blocks below it."""
    text, below = block.text, block.children
    while block.kind == "item" and below and len(text) <= 1000:
        line = below[0]
        if line.kind != "text" or not line.text[0].islower() or line.label:
            break
        text, below = f"{text} {line.text}", below[1:]
    return text, below
