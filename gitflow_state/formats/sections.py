"""Sorts the blocks of a Plan or of a Step by their headings and labels, however worded."""

import difflib
import re
from collections import defaultdict
from functools import lru_cache

from gitflow_state.formats import mentions
from gitflow_state.formats.outline import Block
from gitflow_state.formats.plan_settings import SETTINGS

_NAMES = {
    "goal": r"(?:main |overall )?(?:goals?|objectives?|purpose(?: big picture)?)",
    "summary": r"overview|summary|tl dr|story",
    "context": r"context|background|motivation",
    "acceptance": (
        r"(?:phase )?(?:acceptance|success|exit|done) criteria|(?:validation and )?acceptance"
        r"|done(?: when)?|definition of done"
    ),
    "scope": r"scope",
    "paths": (
        r"execution boundar(?:y|ies)(?: .*)?|boundary|in scope|may change|file ownership"
        r"|allowed(?: .*)?"
        r"|(?:(?:owned|target|affected|changed|modified|created|new|test|related code) )?"
        r"(?:files?|paths?)(?: list| changes)?"
        r"(?: (?:to |to be )?(?:creat|modif|chang|updat|delet|edit|add|touch|affect|remov).*)?"
    ),
    "forbidden": (
        r"forbidden(?: .*)?|out of scope"
        r"|(?:do not|don t|must not|never) (?:modify|change|touch|edit).*"
    ),
    "steps": (
        r"(?:\w+ )?implementation (?:order|steps|plan|phases|tasks|checklist)|phase list"
        r"|(?:build |execution )?(?:steps|phases|milestones)|tasks(?: subtasks)?"
    ),
    "work": (
        r"plan(?: of work)?|concrete steps|implementation|(?:proposed |code )?changes(?: required)?"
        r"|to ?dos?(?: list)?|work (?:items|breakdown)|units"
    ),
    "risks": r"(?:\w+ ){0,2}risks?(?: (?:and )?(?:mitigations?|rollback|assessment).*)?",
    "verify": r"(?:\w+ ){0,3}(?:verify|verification|validation|test|check) commands?|checks?",
    "trial": r"(?:suggested |final |automated )?verification|verify|automated(?: tests)?",
    "after": (
        r"depends on|dependson|after|(?:phase )?(?:prerequisites?|dependencies)"
        r"|dependency graph|blocked by"
    ),
    "id": r"id",
    "title": r"title|name",
    "test": r"tests?",
    "status": r"status",
    "priority": r"priority",
    **{setting.key: setting.pattern for setting in SETTINGS},
}
_KINDS = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _NAMES.items()))
_LONG_NAMES = (
    "acceptance criteria",
    "execution boundary",
    "implementation order",
    "verify commands",
)

Sections = defaultdict[str, list[Block]]


@lru_cache(maxsize=1024)
def kind_of(name: str) -> str:
    """Return the key of `_NAMES` that a heading or a label stands for, or nothing."""
    before_remark = re.split(r"[(\[]|\s[-–—]\s", name)[0]
    words = " ".join(re.findall(r"[^\W\d_]+", before_remark.lower()))
    # a slip must not drop the checks
    if close := difflib.get_close_matches(words, _LONG_NAMES, 1, 0.9):
        words = close[0]
    found = _KINDS.fullmatch(words)
    if found and found.lastgroup:
        return found.lastgroup
    return ""


def is_boundary(name: str) -> bool:
    return "execution" in name[:40].lower() and kind_of(name[:200]) == "paths"


def named(block: Block) -> tuple[str, str]:
    """What a heading or a label stands for, or nothing; and the value on its line."""
    name, value = block.label or ("", "")
    if block.kind == "heading" and ":" in name and not kind_of(name[:200]):
        name, _, value = name.partition(":")
        kind = kind_of(name[:200])
        return (kind, value.strip()) if kind in ("goal", "paths") else ("", "")
    return kind_of(name[:200]), value


def sort(blocks: list[Block], *kinds: str) -> Sections:
    """The content under each of `kinds`. All other blocks are under the empty name."""
    found: Sections = defaultdict(list)
    for block in blocks:
        kind, value = named(block)
        if kind not in kinds:
            found[""].append(block)
            continue
        if value:
            found[kind].append(Block("text", value, block.line, marker=":"))
        # its list may run on into other labels
        if block.kind == "text" and kind in ("paths", "verify", "trial") and block.children:
            below = sort(block.children, *kinds)
            found[kind] += below.pop("", [])
            for name, more in below.items():
                found[name] += more
        else:
            found[kind] += block.children
    return found


def commands(blocks: list[Block], unclear: list[mentions.Unclear]) -> tuple[list[str], list[str]]:
    """Return a section's commands, and the checks that it describes in words."""
    found: list[str] = []
    in_words: list[str] = []
    for block in blocks:
        if block.marker == ":":  # the value on the label's own line
            found += mentions.command(block.text)
        else:
            listed_commands, described = mentions.commands([block], unclear)
            found += listed_commands
            in_words += described
    return found, in_words
