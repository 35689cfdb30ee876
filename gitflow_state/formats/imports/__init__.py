"""Recognises another task tool's file by its content, and reads its items."""

import re
from collections.abc import Callable
from itertools import islice

from gitflow_state.errors import BadInput
from gitflow_state.formats import outline, plan_reader
from gitflow_state.formats.imports import backlog, beads, checklists, plans, task_master
from gitflow_state.formats.imports.items import Listing, require_few
from gitflow_state.formats.source import Source, parse_json

NAMES = {
    "speckit": "Spec Kit",
    "openspec": "OpenSpec",
    "kiro": "Kiro",
    "taskmaster": "Task Master",
    "backlog": "Backlog.md",
    "beads": "beads",
    "lp": "LP plan",
    "plan": "Markdown plan",
}
_BOXES = re.compile(r"[-*+] \[[ xX]\]")  # for a quick refusal
_JSON_PARTS = re.compile(r'"(?:[^"\\]++|\\.)*+"|([{}\n])')


def unknown(what: str) -> BadInput:
    return BadInput(
        "unknown_format",
        f"{what}. The known formats: Spec Kit, OpenSpec and Kiro (tasks.md), Task Master"
        " (tasks.json), Backlog.md (a task's file), beads (issues.jsonl), LP plans (plan.md) and"
        " any other Markdown plan",
        hint=(
            "name such a file or its folder; a Plan for this tool goes to `git workflow task new"
            " --plan FILE`"
        ),
    )


def read(source: Source) -> Listing:
    text = source.json_text()
    listing = _markdown(source) if text is None else _json(text, source.name)
    if listing is None:
        raise unknown(f"{source.name} is in no known format")
    return listing


def _is_issue(value: object) -> bool:
    return (
        isinstance(value, dict)
        and ("_type" in value or {"id", "title"} <= value.keys())
        and "steps" not in value
    )


def _has_an_issue_a_line(text: str) -> bool:
    """Is each line a value of its own, and not an element of one list that the first line opens?"""
    first = text.lstrip().partition("\n")[0].rstrip()
    if not first.startswith(('{"', '{ "')) or first.endswith(("[", "{", ",")):
        return False
    return any(_is_issue(value) for _, value in islice(beads.lines(text), 3))


def _json(text: str, name: str) -> Listing | None:
    if not text.strip():
        if name.lower().endswith(".jsonl"):
            return Listing("beads", warnings=[(1, "the file is empty")])
        return None
    if _has_an_issue_a_line(text):
        require_few(text.count("}\n"))
        rows = beads.lines(text)
        if not any(task_master.is_task(value) for _, value in islice(beads.lines(text), 3)):
            return beads.read(rows, name)
        tasks = list(rows)
        lines = {id(task): line for line, task in tasks}
        listed = {"tasks": [task for _, task in tasks]}
        return task_master.read(listed, lambda task: lines.get(id(task), 0))
    value, line_of = _with_lines(text, name)
    issues = value if isinstance(value, list) else [value]
    if any(map(task_master.is_task, issues)):
        value = {"tasks": issues}
    if task_master.tags(value):
        return task_master.read(value, line_of)
    if any(map(_is_issue, issues)):
        return beads.read(((line_of(issue) or 1, issue) for issue in issues), name)
    return None


def _with_lines(text: str, name: str) -> tuple[object, Callable[[object], int]]:
    """The value, and the line on which each object in it begins.

    Objects are made in the order in which they end.
    """
    made: list[object] = []

    def make(pairs: list[tuple[str, object]]) -> object:
        # of two equal keys the last counts, as in the tools that write these files
        made.append(dict(pairs))
        return made[-1]

    value = parse_json(text, name, make)
    line, begun, lines = 1, [], []
    for part in _JSON_PARTS.finditer(text):
        if part[1] == "\n":
            line += 1
        elif part[1] == "{":
            begun.append(line)
        elif part[1] == "}":
            lines.append(begun.pop())
    where = dict(zip(map(id, made), lines, strict=True))
    # Naming `made` keeps every object alive, so that no other gets its id.
    return value, lambda one: where.get(id(one), 0) if made else 0


def _markdown(source: Source) -> Listing | None:
    require_few(len(_BOXES.findall(source.text)))
    document = outline.parse(source.text, source.name)
    if backlog.is_task(document):
        return backlog.read(source, document)
    entries, warnings = checklists.find(document)
    is_numbered = 2 * sum(bool(entry.number) for entry in entries) > len(entries)
    is_checklist = is_numbered or source.name.lower().endswith("tasks.md")
    is_plan = not entries or (not is_checklist and plans.has_sections(document))
    if is_plan or plan_reader.is_own_form(document):
        return plans.read(source, document)
    listing = checklists.read(entries, checklists.dialect(entries, source), source)
    listing.warnings = warnings
    return listing
