"""Sorts the blocks of a Plan or of a Step by their headings and labels, however these have drifted."""

import difflib
import re
from collections import defaultdict
from functools import lru_cache

from gitflow_state.formats import mentions
from gitflow_state.formats.outline import Block

_NAMES = {
    "goal": r"(?:main |overall )?(?:goals?|objectives?|purpose)",
    "acceptance": r"(?:acceptance|success|exit|done) criteria|acceptance|done when|definition of done",
    "scope": r"scope",
    "paths": r"execution boundar(?:y|ies)(?: .*)?|boundary|in scope|may change|file ownership|allowed(?: .*)?"
    r"|(?:owned |target |affected |changed )?(?:files?|paths?)(?: to (?:create|modify|change).*)?",
    "forbidden": r"forbidden(?: .*)?|out of scope|(?:do not|don t|must not|never) (?:modify|change|touch|edit).*",
    "steps": r"implementation (?:order|steps|plan|phases)|steps|phases|phase list|tasks",
    "risks": r"(?:\w+ ){0,2}risks?(?: (?:and )?(?:mitigations?|rollback|assessment).*)?",
    "verify": r"(?:\w+ ){0,3}(?:verify|verification|validation|test|check) commands?"
    r"|(?:suggested |final )?verification|verify|checks?",
    "after": r"depends on|dependson|after|(?:phase )?(?:prerequisites?|dependencies)|dependency graph|blocked by",
    "id": r"id",
    "title": r"title",
    "status": r"status",
    "priority": r"priority",
    "knowledgeImpact": r"knowledge ?impact",
    "knowledgeImpactReason": r"knowledge ?impact ?reason",
    "knowledgeTargets": r"knowledge ?targets?",
    "graphUse": r"graph ?use",
}
_KINDS = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _NAMES.items()))
_LONG_NAMES = ("acceptance criteria", "execution boundary", "implementation order", "verify commands")
_NEGATIVE = re.compile(
    r"(?i)\b(?:not|never|no changes?|out.of.scope|outside|avoid|read.?only|off.limits|protected|không|cấm)\b"
    r"|n['’]t\b|forbid|exclu[ds]|prohibit|disallow|untouched|unchanged|denied"
)
_EXCEPT = re.compile(r"(?i)\b(?:except|excluding|but not)\b:?")
_FILE_VERB = re.compile(r"(?i)(?:create|modify|add|new|edit|update|delete|remove|test|change)\w*")

Sections = defaultdict[str, list[Block]]


@lru_cache(maxsize=1024)
def _kind(name: str) -> str:
    words = " ".join(re.findall(r"[^\W\d_]+", re.split(r"[(\[]|\s[-–—]\s", name)[0].lower()))
    words = (difflib.get_close_matches(words, _LONG_NAMES, 1, 0.9) or [words])[0]  # a slip must not drop the checks
    return (found.lastgroup or "") if (found := _KINDS.fullmatch(words)) else ""


def named(block: Block) -> tuple[str, str]:
    """What a heading or a label stands for, or nothing; and the value on its line."""
    name, value = block.label or ("", "")
    if block.kind == "heading" and ":" in name and not _kind(name[:200]):
        name, _, value = name.partition(":")
        return ("goal", value.strip()) if _kind(name[:200]) == "goal" else ("", "")
    return _kind(name[:200]), value


def sort(blocks: list[Block], *kinds: str) -> Sections:
    """The content under each of `kinds`. All other blocks are under the empty name."""
    found: Sections = defaultdict(list)
    for block in blocks:
        kind, value = named(block)
        if kind not in kinds:
            found[""].append(block)
            continue
        found[kind] += [Block("text", value, block.line, marker=":")] if value else []
        if block.kind == "text" and kind in ("paths", "verify"):  # its list may run on into other labels
            below = sort(block.children, *kinds)
            found[kind] += below.pop("", [])
            for name, more in below.items():
                found[name] += more
        else:
            found[kind] += block.children
    return found


def commands(blocks: list[Block]) -> tuple[list[str], list[str]]:
    found: list[str] = []
    in_words: list[str] = []
    for block in blocks:
        more = (mentions.command(block.text), []) if block.marker == ":" else mentions.commands([block])
        found += more[0]
        in_words += more[1]
    return found, in_words


class Boundary:
    """The paths that may change and those that may not. A sentence that could forbid a path never allows it."""

    def __init__(self) -> None:
        self.allowed: list[str] = []
        self.remarks: list[str] = []  # what is out of scope, in words
        self._forbidden: list[str] = []
        self._mentioned: list[str] = []

    def forbidden(self, allowed: set[str]) -> list[str]:
        """`Out of scope: refactoring src/app.py` does not take back a path that the Plan lists as allowed."""
        settled = allowed.union(self._forbidden)
        return [*self._forbidden, *dict.fromkeys(path for path in self._mentioned if path not in settled)]

    def read(self, blocks: list[Block], *, forbids: bool = False, sentences: bool = True) -> None:
        previous = ""
        for block in blocks:
            name, text = block.label or ("", mentions.unboxed(block.text))
            if text and not _FILE_VERB.fullmatch(name) and not named(block)[0] and re.search(r"[/*]|\.\w", name):
                name, text = "", block.text  # `src/app.py: what changes there`
            turned = _kind(name[:200]) == "paths" and not _NEGATIVE.search(name)
            negative = bool(_NEGATIVE.search(name)) or (forbids and not turned)
            if block.kind == "code":
                for line in text.split("\n"):
                    self._line("" if line.lstrip().startswith("#") else line.strip(), negative, sentences)
            elif block.kind == "row":
                if previous == "row":
                    self._line(" ".join(block.cells), negative, sentences)
            elif text:
                self._line(text, negative, sentences)
            if block.children and not name:
                negative = negative or bool(_NEGATIVE.search(mentions.SPAN.sub("", text)) or _EXCEPT.search(text))
            explains = bool(text) and not name and not negative  # what stands under a path describes it
            self.read(block.children, forbids=negative, sentences=sentences and not explains)
            previous = block.kind

    def _line(self, text: str, forbids: bool, sentences: bool) -> None:
        listed = mentions.listed_paths(text)
        remark = "" if mentions.literal(text) else mentions.SPAN.sub(lambda span: " " * len(span[0]), text)
        remark = re.sub(r"\S++", lambda word: " " * len(word[0]) if word[0] in listed[:50] else word[0], remark)
        if not forbids and (exception := _EXCEPT.search(remark)):
            self._line(text[: exception.start()].rstrip(" ,("), False, sentences)
            self._line(text[exception.end() :].strip(" .)"), True, sentences)
        elif listed:
            warns = re.search(r"(?i)(?:not|n['’]t|never) (?:be )?(?:modif|touch|edit|change)|read.?only|forbid", remark)
            (self._forbidden if forbids or warns else self.allowed).extend(listed)
        elif forbids or _NEGATIVE.search(remark):
            self._mentioned += mentions.named_paths(text) if forbids or sentences else []
            self.remarks += [text] if forbids and not mentions.NOTHING.fullmatch(text) else []
        elif sentences:
            self.allowed += mentions.named_paths(text)
