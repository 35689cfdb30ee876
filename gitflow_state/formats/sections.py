"""Sorts the blocks of a Plan or of a Step by their headings and labels, however worded."""

import difflib
import re
from collections import defaultdict
from functools import lru_cache

from gitflow_state.formats import mentions
from gitflow_state.formats.outline import Block
from gitflow_state.formats.plan_settings import SETTINGS

_NAMES = {
    "goal": r"(?:main |overall )?(?:goals?|objectives?|purpose)",
    "acceptance": (
        r"(?:acceptance|success|exit|done) criteria|acceptance|done when|definition of done"
    ),
    "scope": r"scope",
    "paths": (
        r"execution boundar(?:y|ies)(?: .*)?|boundary|in scope|may change|file ownership"
        r"|allowed(?: .*)?"
        r"|(?:owned |target |affected |changed )?(?:files?|paths?)"
        r"(?: to (?:create|modify|change).*)?"
    ),
    "forbidden": (
        r"forbidden(?: .*)?|out of scope"
        r"|(?:do not|don t|must not|never) (?:modify|change|touch|edit).*"
    ),
    "steps": r"implementation (?:order|steps|plan|phases)|steps|phases|phase list|tasks",
    "risks": r"(?:\w+ ){0,2}risks?(?: (?:and )?(?:mitigations?|rollback|assessment).*)?",
    "verify": (
        r"(?:\w+ ){0,3}(?:verify|verification|validation|test|check) commands?"
        r"|(?:suggested |final )?verification|verify|checks?"
    ),
    "after": (
        r"depends on|dependson|after|(?:phase )?(?:prerequisites?|dependencies)"
        r"|dependency graph|blocked by"
    ),
    "id": r"id",
    "title": r"title",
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


def named(block: Block) -> tuple[str, str]:
    """What a heading or a label stands for, or nothing; and the value on its line."""
    name, value = block.label or ("", "")
    if block.kind == "heading" and ":" in name and not kind_of(name[:200]):
        name, _, value = name.partition(":")
        if kind_of(name[:200]) == "goal":
            return ("goal", value.strip())
        return ("", "")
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
        if block.kind == "text" and kind in ("paths", "verify"):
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
