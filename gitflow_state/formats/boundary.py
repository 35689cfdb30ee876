"""The paths that an Execution Boundary lets change, and those that any plan forbids.

Only a list grants a path, never prose.
"""

import re
from typing import Literal

from gitflow_state.formats import mentions, sections
from gitflow_state.formats.mentions import Unclear
from gitflow_state.formats.outline import Block, walk

Sense = Literal["allows", "forbids", "unclear"]

_KEEP_OUT = (
    r"hands.off|off.limits|\bleave\b.*\balone\b|\b(?:keep|stay) (?:out|away)"
    r"|\bas(?: it)?.is\b|read.?only|forbid"
    r"|out.of.scope|untouched|unchanged|frozen|\bno changes?\b"
    r"|(?:not|n['’]t|never) (?:be )?(?:modif|touch|edit|change)"
)
_WARNING = re.compile(rf"(?i){_KEEP_OUT}")
_NEGATIVE = re.compile(
    rf"(?i){_KEEP_OUT}|\b(?:not|never|outside|avoid|protected|không|cấm)\b|n['’]t\b|exclu[ds]|prohibit|disallow|denied"
)
_CONSTRAINTS = re.compile(
    r"(?i)\b(?:constraints?|restrictions?|guardrails?|rules|non.goals?|boundaries|limits)\b"
)
# the spaces were a code span
_EXCEPT = re.compile(r"(?i)\b(?:except|excluding|but not)\b:?|\bnot(?= {4,}\)?\.?$)")
_HOLDS_BACK = re.compile(rf"(?i){_NEGATIVE.pattern.removeprefix('(?i)')}|\bintact\b|\bpreserve")
# A remark made only of these words, one of which holds back, is about the path as a whole.
_PLAIN_WORDS = re.compile(
    r"(?i)(?:(?:must|should|may|can|is|are|to|be|stays?|remains?|keep|leave|it|them|this|these|files?|do|please|no|not"
    r"|never|\w+n['’]t|alter\w*|modif\w+|touch\w*|edit\w*|change[sd]?|intact|protected|exclu\w+|untouched|unchanged"
    r"|frozen|read|only|readonly|hands|off|limits|alone|as|out|away|of|scope|forbid\w*|preserved?|for|reference|or)"
    r"\b\W*+)++"
)
VERB = (
    r"(?:create|modif|add|new|edit|update|delete|remove|test|change|touch|write|rename|improve)"
    r"(?:s|d|y|ed|ied)?\b"
)
# A label, or a sentence without paths, made only of these words says that the list below it may
# change.
_GRANTING = re.compile(
    rf"(?i)(?:(?:{VERB}|allow\w*|may|can|only|will|files?|paths?|folders?|director\w+|code|source|docs?|scope|in|to|be"
    r"|the|these|this|following|below|and|or|is|are|work|limited|you|we|it|task|plan|step|existing|within|được|phép|sửa)"
    r"\b\W*+)++"
)
_REMARK = re.compile(r"[\s,;+&.]*+(?:and\s++)*+(?:$|[(:#→—–-])")


def holds_back(text: str) -> bool:
    """Does a label or a sentence say that something is not to change?"""
    return bool(_NEGATIVE.search(mentions.SPAN.sub("", text)))


class Boundary:
    def __init__(self) -> None:
        self.allowed: list[str] = []
        self.remarks: list[str] = []  # what is out of scope, in words
        self.unclear: list[Unclear] = []
        self.forbidden_to_all: list[str] = []
        self._forbidden: list[str] = []
        self._mentioned: list[str] = []

    def forbidden(self, allowed: set[str]) -> list[str]:
        """List what must not change.

        `Out of scope: refactoring src/app.py` does not take back a path that the Plan lists as
        allowed.
        """
        settled = allowed.union(self._forbidden)
        return [
            *self._forbidden,
            *dict.fromkeys(path for path in self._mentioned if path not in settled),
        ]

    def read(self, blocks: list[Block], sense: Sense = "allows", *, sentences: bool = True) -> None:
        """Read blocks whose paths mean `sense`, unless a label or a sentence among them says
        otherwise.

        Without `sentences`, running text describes the work, and says nothing of what may change.
        """
        previous, outer = "", sense
        for block in blocks:
            name, text = _label_and_text(block)
            own = sense_of_label(name, outer) if name else sense
            for line in _lines_of(block, text, previous):
                self._line(line, block.line, own, sentences)
            names_paths = bool(mentions.listed_paths(text) or mentions.named_paths(text))
            if not name and text and block.kind != "code":
                own = _sense_below(text, own, names_paths)
                if block.kind == "text" and not names_paths and sentences and outer == "allows":
                    # it may introduce the list that follows
                    sense = "allows" if own == "allows" else "unclear"
            # what stands under a path describes it
            explains = names_paths and not name and own != "forbids"
            self.read(block.children, own, sentences=sentences and not explains)
            previous = block.kind

    def forbid(self, blocks: list[Block]) -> None:
        """Read what a Plan keeps all of its Steps from."""
        before = len(self._forbidden)
        self.read(blocks, "forbids")
        self.forbidden_to_all += self._forbidden[before:]

    def read_prohibitions(self, blocks: list[Block]) -> None:
        """Read a list for what it keeps out, and for nothing else."""
        before = len(self.allowed)
        self.read(blocks, sentences=False)
        del self.allowed[before:]

    def read_elsewhere(self, blocks: list[Block]) -> None:
        """Read the sections that are no part of a Plan.

        They grant nothing, but can keep paths out.
        """
        for block in blocks:
            name = (block.label or ("", ""))[0]
            if _WARNING.search(name):
                self.read_prohibitions([block])
            elif _CONSTRAINTS.search(name):
                for line in walk(block.children):
                    self._constraint(line, is_non_goal=name.lower().startswith("non"))

    def _constraint(self, block: Block, *, is_non_goal: bool) -> None:
        text = mentions.unboxed(block.text)
        named = mentions.named_paths(text)
        if is_non_goal or _WARNING.search(text):
            self._mentioned += named
        elif named and mentions.listed_paths(text):
            self._grant(named, block.line, "unclear")

    def _line(self, text: str, number: int, sense: Sense, sentences: bool) -> None:
        text = mentions.with_spans(text)
        listed = mentions.listed_paths(text)
        remark = remark_of(text, listed)
        if sense != "forbids" and (exception := _EXCEPT.search(remark)):
            self._line(text[: exception.start()].rstrip(" ,("), number, sense, sentences)
            self._line(text[exception.end() :].strip(" .)"), number, "forbids", sentences)
        elif sense == "forbids":
            self._forbid(text, listed, remark)
        elif not self._read_list(text, listed, remark, number, sense) and sentences:
            self._read_sentence(text, listed, remark, number, sense)

    def _forbid(self, text: str, listed: list[str], remark: str) -> None:
        if listed:
            self._forbidden += listed
            self._mentioned += _other_paths(text, listed, remark)
            return
        self._mentioned += mentions.named_paths(text)
        if not mentions.NOTHING.fullmatch(text):
            self.remarks.append(text)

    def _read_list(
        self, text: str, listed: list[str], remark: str, number: int, sense: Sense
    ) -> bool:
        """Read a line that lists paths, perhaps with a remark.

        Return False if it is a sentence instead.
        """
        if not listed:
            return False
        is_prose = is_sentence(text, remark)
        warned = sense_of_remark(remark, is_sentence=is_prose)
        if warned == "forbids" and not _other_paths(text, listed, remark):
            self._forbidden += listed
        elif warned != "allows":  # with other paths, a warning may be about either
            self._grant(listed, number, "unclear")
        elif is_prose:
            return False
        else:
            self._grant(listed, number, sense)
        return True

    def _read_sentence(
        self, text: str, listed: list[str], remark: str, number: int, sense: Sense
    ) -> None:
        if _NEGATIVE.search(remark):
            self._mentioned += mentions.named_paths(text)
        else:
            self._grant(listed or mentions.named_paths(text), number, "unclear")

    def _grant(self, paths: list[str], number: int, sense: Sense) -> None:
        if sense == "allows":
            self.allowed += paths
        elif paths:
            may = "it may change: list it under `May change:`"
            may_not = "it must not: list it under `Do not modify:`"
            self.unclear.append(Unclear(number, paths[0], may, may_not))


def _label_and_text(block: Block) -> tuple[str, str]:
    """Split a block at its label. In `src/app.py: what changes there`, the path is none."""
    name, text = block.label or ("", mentions.unboxed(block.text))
    is_path = re.search(r"[/*]|\.\w", name) and not _GRANTING.fullmatch(name)
    if text and is_path and not sections.named(block)[0]:
        return "", block.text
    return name, text


def _lines_of(block: Block, text: str, previous_kind: str) -> list[str]:
    """List the lines of a block that may name paths: no comment, and no head of a table."""
    if block.kind == "code":
        return [line.strip() for line in text.split("\n") if not line.lstrip().startswith("#")]
    if block.kind == "row":
        if previous_kind == "row":
            return [" - ".join(filter(None, block.cells))]
        return []
    return [text] if text else []


def _sense_below(text: str, sense: Sense, names_paths: bool) -> Sense:
    """Say what the paths under a line without a label mean."""
    if holds_back(text) or _EXCEPT.search(text):
        return "forbids"
    if names_paths:
        return sense
    return sense_of_label(text, sense)


def remark_of(text: str, listed: list[str]) -> str:
    """Return a line with spaces in the place of its code spans and of the paths that it lists."""
    if mentions.literal(text):
        return ""
    remark = mentions.SPAN.sub(lambda span: " " * len(span[0]), mentions.with_spans(text))
    return re.sub(
        r"[^\s,;:]++",
        lambda word: " " * len(word[0]) if word[0] in listed[:50] else word[0],
        remark,
    )


def is_sentence(text: str, remark: str) -> bool:
    """Do the words around a line's code spans make it a sentence, and not a list with a remark?"""
    if "`" not in mentions.with_spans(text):
        return False
    return not _REMARK.match(remark) and not _GRANTING.fullmatch(remark.strip())


def _other_paths(text: str, listed: list[str], remark: str) -> list[str]:
    if not remark.strip():
        return []
    return [path for path in mentions.named_paths(text) if path not in listed]


def sense_of_remark(remark: str, *, is_sentence: bool) -> Sense:
    """`(must not be altered)` keeps a path out.

    `(signatures unchanged)` may only say how it is to change.
    """
    first = next(
        (part.strip() for part in re.split(r"[,;:().—–#→]| - ", remark) if re.search(r"\w", part)),
        "",
    )
    first = first.lstrip("-*_ ")
    if (_PLAIN_WORDS.fullmatch(first) and _HOLDS_BACK.search(first)) or (
        is_sentence and _WARNING.search(remark)
    ):
        return "forbids"
    if _WARNING.search(remark) or _HOLDS_BACK.match(first):
        return "unclear"
    return "allows"


def sense_of_label(name: str, outer: Sense) -> Sense:
    if _NEGATIVE.search(name):
        return "forbids"
    if sections.kind_of(name[:200]) == "paths":
        return "allows"
    if outer == "forbids" or _GRANTING.fullmatch(name[:200]):
        return outer
    return "unclear"
