"""beads: one issue a line in issues.jsonl, or the list that `bd list --json` prints."""

from collections.abc import Iterable, Iterator

from gitflow_state.errors import BadInput
from gitflow_state.formats import mentions, outline
from gitflow_state.formats.imports import items
from gitflow_state.formats.imports.items import Item, Listing
from gitflow_state.formats.source import parse_json, string, strings
from gitflow_state.values import Json

_BLOCKING = ("blocks", "waits-for", "")
_NOT_WORK = ("message", "agent", "role", "rig", "event")


def lines(text: str) -> Iterator[tuple[int, object]]:
    """Each line's value, or its error. A line such as Git's conflict marker holds no issue."""
    number = at = 0
    while at < len(text):
        end = text.find("\n", at)
        if end < 0:
            end = len(text)
        line = text[at:end].strip().lstrip("\ufeff")
        number, at = number + 1, end + 1
        if line and not line.startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||", "#", "//")):
            try:
                yield number, parse_json(line.removesuffix(","), "the line", dict)
            except BadInput as error:
                yield number, error


def read(issues: Iterable[tuple[int, object]], name: str) -> Listing:
    listing = Listing("beads", own_ids=True)
    latest: dict[str, tuple[str, Item]] = {}
    for line, issue in issues:
        if not isinstance(issue, dict):
            if isinstance(issue, BadInput):
                why = issue.message.replace("line 1 ", "")
            else:
                why = "it is not an object"
            items.add(listing, Item("", line, "", skip=why))
            continue
        item = items.add(listing, _item(issue, line, name))
        if item.key:  # a merge leaves several versions of one issue
            versions = [latest.get(item.key), (string(issue.get("updated_at")), item)]
            *older, latest[item.key] = sorted(
                filter(None, versions), key=lambda version: version[0]
            )
            for _, old in older:
                old.key = ""
                old.done = False
                old.skip = f"line {latest[item.key][1].line} is a later version of it"
    return listing


def _item(issue: Json, line: int, name: str) -> Item:
    kind = string(issue.get("_type")) or "issue"
    item = Item(string(issue.get("id")), line, string(issue.get("title")))
    item.take_status(string(issue.get("status")))
    if (
        kind != "issue"
        or string(issue.get("issue_type")) in _NOT_WORK
        or issue.get("is_template") is True
    ):
        item.done, item.skip = False, "it is a memory, message or template, and not work"
    if not item.is_open:
        return item
    item.key = item.key or item.title
    description = string(issue.get("description"))
    item.text = items.joined(description, string(issue.get("design")), string(issue.get("notes")))
    if stated := string(issue.get("acceptance_criteria")):
        if "\n" in stated:
            item.acceptance = mentions.texts(outline.parse(stated, name).blocks)
        else:
            item.acceptance = [_bare(stated)]
    item.acceptance = item.acceptance or items.criteria_in(description, name)
    item.priority = string(issue.get("priority"))
    item.paths = items.paths_in(item.title, item.text)
    item.is_container = string(issue.get("issue_type")).lower() == "epic"
    item.parent = string(issue.get("parent"))
    if not item.parent and item.key.rpartition(".")[2].isdigit():  # as `bd-a3f8.1` is numbered
        item.parent = item.key.rpartition(".")[0]
    links = issue.get("dependencies")
    if not isinstance(links, list):
        return item
    for link in links:
        if not isinstance(link, dict):
            item.after += strings(link)
            continue
        other = string(link.get("depends_on_id", link.get("id")))
        how = string(link.get("type", link.get("dependency_type"))).lower().replace("_", "-")
        if how == "parent-child":
            item.parent = other
        elif how in _BLOCKING and other:
            item.after.append(other)
    return item


def _bare(criterion: str) -> str:
    return mentions.unboxed(criterion.removeprefix("- "))
