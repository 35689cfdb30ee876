"""Backlog.md: one task a file, with front matter."""

import re

from gitflow_state.formats import front_matter, mentions, outline, sections
from gitflow_state.formats.imports import items
from gitflow_state.formats.imports.items import Item, Listing
from gitflow_state.formats.source import Source, string

_FIELDS = (
    "id",
    "title",
    "status",
    "priority",
    "dependencies",
    "parent_task_id",
    "parent",
    "modified_files",
)


def is_task(document: outline.Outline) -> bool:
    keys = set(re.findall(r"(?m)^\w++(?=:)", document.front_matter.lower()))
    return "id" in keys and bool(keys & {"title", "status"})


def _key(name: str) -> str:
    """`BACK-7.02` and `task-7.2` are one task: projects change their prefix and padding, and old
    links stay.
    """
    found = re.fullmatch(r"(?:([a-z]++)-)?(\d[\d.]*+)", name.lower())
    if not found:
        return name.lower()
    number = ".".join(part.lstrip("0") or "0" for part in found[2].split("."))
    if found[1] == "draft":
        return f"draft-{number}"
    return number


def read(source: Source, document: outline.Outline) -> Listing:
    head = front_matter.read(document.front_matter, source.name, *_FIELDS)
    line = len(document.front_matter) - len(document.front_matter.lstrip("\n"))
    title = " ".join(string(head.get("title")).split())
    item = Item(_key(string(head.get("id")) or title), line or 1, title)
    item.take_status(string(head.get("status")))
    item.priority = string(head.get("priority"))
    item.after = [_key(name) for name in head.get("dependencies", [])]
    item.parent = _key(string(head.get("parent_task_id", head.get("parent"))))
    parts = []
    blocks = [
        one
        for block in document.blocks
        for one in (block.children if block.depth == 1 else [block])
    ]
    for block in (one for one in blocks if one.line > line):
        name = block.text.lower() if block.kind == "heading" else ""
        if sections.named(block)[0] == "acceptance":
            item.acceptance += mentions.texts(block.children)
        elif name.startswith("description"):
            parts.append(outline.prose(block.children))
        elif not name.startswith(("comments", "final summary")) and (block.children or not name):
            parts.append(outline.prose([block]))
    item.text = items.joined(*parts)
    item.paths = head.get("modified_files") or items.paths_in(
        item.title, item.text, *item.acceptance
    )
    listing = Listing("backlog", own_ids=True)
    items.add(listing, item)
    return listing
