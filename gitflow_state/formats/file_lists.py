"""The files that a plan in any form lists for change.

Such a plan was not written for this tool. So where an entry is in doubt, it grants nothing and is
refused nowhere: the Step then lacks a path, which can be asked for.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from gitflow_state.formats import boundary, mentions, sections
from gitflow_state.formats.outline import Block, walk

# `Modify:`, `[NEW]` and the like, before a path
_VERB = re.compile(rf"(?i)\W{{0,4}}(?:{boundary.VERB}\W{{1,4}}?){{1,2}}(?=$|[`\[\w.])")
_PLAIN_NAME = re.compile(r"[a-z.][\w.-]*+|[A-Z]\w+file")
_FOR_READING = (
    *("reference", "context", "read", "see ", "pattern", "no source", "example"),
    *("none", "keep", "reuse", "imported"),
)
_FOR_ANOTHER_TIME = ("future", "later", "deferred", "follow-up", "alternative", "rejected")


def is_usable(path: str) -> bool:
    """Could this be a path within the repository, and no placeholder?"""
    is_outside = path.startswith(("/", "~", "!", "$", "@")) or ".." in path or "…" in path
    is_code = any(sign in path for sign in "<>:=|\0") or (path.endswith(")") and "/(" not in path)
    return not is_outside and not is_code and len(path) < 256 and ".git/" not in f"{path}/".lower()


def under(blocks: list[Block]) -> list[str]:
    """List the paths of a file list, whose heading or label has said that they change."""
    found = []
    for block in _in_list(blocks):
        name, value = block.label or ("", "")
        if paths := _entry(block, is_listed=True):
            found += paths
        elif name and not value and boundary.sense_of_label(name, "allows") == "allows":
            found += under(block.children)
    return found


def if_only_paths(scope: list[Block]) -> list[str]:
    """Read a scope as a file list, unless it tells of the work in words."""
    items = [block for block in walk(scope) if block.kind == "item" and not block.children]
    return under(scope) if all(mentions.listed_paths(item.text) for item in items) else []


def within(blocks: list[Block]) -> list[str]:
    """List the paths of each file list in a Step, at any depth."""
    found = []
    for block in blocks:
        kind, value = sections.named(block)
        name, rest = block.label or ("", "")
        if kind == "paths":
            found += under([Block("text", value, block.line), *_following(block, value)])
        elif _VERB.fullmatch(f"{name}:") and not rest:
            found += filter(mentions.looks_like_path, under(block.children))
        elif name or block.text.startswith("["):
            found += _entry(block, is_listed=False)
        if not boundary.holds_back(name):
            found += within(block.children)
    return list(dict.fromkeys(found))


def _following(label: Block, value: str) -> list[Block]:
    """What stands under `File: a.py` is about that file."""
    return [] if value else label.children


def _in_list(blocks: list[Block]) -> Iterator[Block]:
    """Yield a list's entries. It ends where a table is for something else, or the work begins."""
    for place, block in enumerate(blocks):
        if block.kind == "code":
            lines = [line.strip() for line in block.text.strip().split("\n")]
            if place > 1 or not all("/" in line.partition(" ")[0][:-1] for line in lines):
                return
            yield from (Block("item", line, block.line) for line in lines)
        elif block.kind == "text" and not block.label and boundary.holds_back(block.text):
            return
        else:
            yield block


def _entry(block: Block, *, is_listed: bool) -> list[str]:
    """Return the paths with which an entry begins, after its verb if it has one."""
    if block.kind == "row":
        cells = block.cells
        place = next((place for place, cell in enumerate(cells) if _paths_at(cell)), 0)
        text = " - ".join([cells[place], *cells[:place], *cells[place + 1 :]])
    else:
        text = mentions.unboxed(block.text)
    verb = None if _paths_at(text) else _VERB.match(text)
    if not is_listed and not (verb and any(sign in verb[0] for sign in ":]")):
        return []
    text = text[verb.end() :].lstrip("* ") if verb else text
    paths = _paths_at(text) if verb or block.kind == "row" else mentions.listed_paths(text)
    remark = boundary.remark_of(text, paths)
    if not verb and boundary.is_sentence(text, remark):
        return []
    if boundary.sense_of_remark(remark, is_sentence=False) != "allows" or _is_for_reading(remark):
        return []
    return [path for path in paths if _is_path(path, is_listed=is_listed and not verb)]


def _paths_at(text: str) -> list[str]:
    """Return the paths at the start of a text, if they cannot be mere words."""
    paths = mentions.listed_paths(text)
    return paths if any(_is_path(path, is_listed=False) for path in paths) else []


def _is_path(path: str, *, is_listed: bool) -> bool:
    if not is_usable(path) or (" " in path and not mentions.has_spaces_in_name(path)):
        return False
    if path.startswith("**") and path[2:3] not in ("", "/"):  # a word in bold
        return False
    is_plain = "/" in path or path == "**" or _PLAIN_NAME.fullmatch(path)
    return mentions.looks_like_path(path) or path.endswith("/") or bool(is_listed and is_plain)


def _is_for_reading(remark: str) -> bool:
    return remark.lower().lstrip(" -–—:(*_").removeprefix("for ").startswith(_FOR_READING)


def of_plan(blocks: list[Block]) -> list[str]:
    """List the paths of the lists that a plan has for all its Steps.

    Below another heading, `Files` may be those that were studied, so it must say more.
    """
    found = []
    for top in blocks:
        for block in _of_this_work([top]):
            says_more = block.kind == "heading" and len(block.text.split()) > 1
            if sections.named(block)[0] == "paths" and (block is top or says_more):
                found += within([block])
    return list(dict.fromkeys(found))


def _of_this_work(blocks: list[Block]) -> Iterator[Block]:
    """Walk a plan, without its sections on what it does not do."""
    for block in blocks:
        name = block.text.lower() if block.kind == "heading" else ""
        if not boundary.holds_back(name) and not any(word in name for word in _FOR_ANOTHER_TIME):
            yield block
            yield from _of_this_work(block.children)


def kept_out(listed: list[str], said: list[str], allowed: set[str]) -> list[str]:
    """Return the prohibitions that are `listed` for the whole plan, and those `said` elsewhere that
    are paths and take back no file which is listed for change.

    One Step of such a plan often keeps out of what the next one changes.
    """
    firm = [path for path in listed if is_usable(path.removeprefix("/")) and " " not in path]
    held = {str(folder) for path in allowed for folder in PurePosixPath(path).parents} | allowed
    paths = (path for path in said if _is_path(path, is_listed=False))
    free = [path for path in paths if path.rstrip("/*") not in held and path not in held]
    return list(dict.fromkeys(firm + free))
