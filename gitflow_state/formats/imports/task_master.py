"""Task Master's tasks.json, with tags or from before them."""

from collections.abc import Callable

from gitflow_state.formats.imports import items
from gitflow_state.formats.imports.items import Item, Listing
from gitflow_state.formats.source import string, strings
from gitflow_state.values import Json


def tags(value: object) -> dict[str, list[object]]:
    """The list of tasks under each tag. Empty if this is not Task Master's file."""
    holders = {}
    if isinstance(value, dict):
        holders = {**value, "master": value.get("master", value)}
    if isinstance(value, dict) and "master" in value and "tasks" in value:  # half migrated
        holders["untagged"] = value
    found = {tag: one.get("tasks") for tag, one in holders.items() if isinstance(one, dict)}
    return {tag: tasks for tag, tasks in found.items() if isinstance(tasks, list)}


def is_task(value: object) -> bool:
    return isinstance(value, dict) and bool(value.keys() & {"subtasks", "testStrategy", "details"})


def read(value: object, line_of: Callable[[object], int]) -> Listing:
    listing = Listing("taskmaster")
    items.require_few(sum(map(len, tags(value).values())))
    for tag, tasks in tags(value).items():
        prefix = "" if tag == "master" else f"{tag[:200]}/"
        for number, task in enumerate(tasks, 1):
            if not isinstance(task, dict):
                items.add(
                    listing,
                    Item("", line_of(value), "", skip=f"task {number} of {tag} is not an object"),
                )
                continue
            top = items.add(
                listing,
                _item(task, prefix + (string(task.get("id")) or f"n{number}"), line_of(task)),
            )
            top.after = [prefix + name for name in strings(task.get("dependencies"))]
            _subtasks(listing, top, top.key, task, prefix, line_of)
    return listing


def _subtasks(
    listing: Listing, top: Item, key: str, task: Json, prefix: str, line_of: Callable[[object], int]
) -> None:
    entries = task["subtasks"] if isinstance(task.get("subtasks"), list) else []
    subtasks = [entry if isinstance(entry, dict) else {"title": entry} for entry in entries]
    names = [
        (string(one.get("id")) or str(number)).rpartition(".")[2]
        for number, one in enumerate(subtasks, 1)
    ]
    siblings = set(names)
    for name, subtask in zip(names, subtasks, strict=True):
        child = items.add(
            listing, _item(subtask, f"{key}.{name}", line_of(subtask) or top.line), top
        )
        # A bare number is a sibling if there is one, and else a task.
        stated = strings(subtask.get("dependencies"))
        child.after = [
            f"{key}.{other}" if other in siblings and other != name else prefix + other
            for other in stated
        ]
        _subtasks(listing, top, child.key, subtask, prefix, line_of)


def _item(task: Json, key: str, line: int) -> Item:
    item = Item(key, line, string(task.get("title", task.get("name"))))
    item.take_status(string(task.get("status")))
    item.text = items.joined(string(task.get("description")), string(task.get("details")))
    item.acceptance = strings(task.get("acceptanceCriteria")) + strings(task.get("testStrategy"))
    item.priority = string(task.get("priority"))
    item.paths = [] if item.done else items.paths_in(item.title, item.text)
    return item
