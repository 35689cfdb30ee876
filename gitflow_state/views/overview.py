"""`status` and `task list`, for people."""

import re

from gitflow_state.values import Json, counted, listed, short_id
from gitflow_state.views.page import Cell, Page, status_cell
from gitflow_state.views.wrapping import command_lines

_BAR = 12
_STALE = ("refresh", "takeover")
_NAMES = {"PROJECT-KNOWLEDGE-MAP": "MAP"}


def id_cell(record_id: str) -> Cell:
    """An end of the id that every command accepts."""
    return _NAMES.get(record_id) or short_id(record_id), "id"


def _shortened(text: str) -> str:
    return re.sub(r"\b[A-Z]+-[0-9A-Z]{18}([0-9A-Z]{8})\b", r"\1", text)


def list_text(result: Json) -> str:
    page = Page()
    page.rows([[id_cell(task["id"]), status_cell(task["status"]), task["title"]] for task in result["tasks"]], 0)
    if not result["tasks"]:
        page.line("No Tasks. `git workflow task new` creates one.")
    if result["more"]:
        page.line("There are more: `git workflow task list --limit N` shows them.", "quiet")
    return str(page)


def _group(item: Json) -> str:
    action = item["next"]["action"]
    if action in _STALE:
        return "stale"
    if action in ("approve", "unblock", "resolve"):
        return "person"
    if item["where"]:
        return "running"
    return "wait" if action == "wait" else "ready"


def _rows(item: Json, group: str) -> list[list[Cell]]:
    """What an item needs and its title; below that, where it runs or why it is held."""
    answer = item["next"]
    need: Cell = status_cell(item["status"])
    if gate := answer.get("requiredHumanGate"):
        need = gate["reply"], "person"
    elif group not in ("running", "wait"):
        need = answer["action"].replace("_", " "), {"stale": "bad", "person": "person"}.get(group, "busy")
    rows: list[list[Cell]] = [[id_cell(item["id"]), need, item["title"]]]
    if group == "running":
        rows.append(["", "", (f"{item['step']}, {item['where']}", "quiet")])
    elif group == "wait":
        rows = [
            [id_cell(item["id"]), (_shortened(answer["why"].removeprefix(item["id"] + " ")), "quiet"), item["title"]]
        ]
    elif group != "ready" and not gate:
        rows.append(["", "", (_shortened(answer["why"]), "quiet")])
    return rows


def _milestone_row(milestone: Json) -> list[Cell]:
    merged, required = milestone["progress"]["merged"], milestone["progress"]["required"]
    bar = ("#" * (_BAR * merged // max(required, 1))).ljust(_BAR, ".")
    progress = f"[{bar}] {merged}/{required}", "good"
    return [id_cell(milestone["id"]), progress, status_cell(milestone["status"]), milestone["title"]]


def status_text(result: Json) -> str:
    page = Page()
    groups: dict[str, list[list[Cell]]] = {name: [] for name in ("person", "running", "ready", "stale", "wait")}
    unshown = result["counts"]["backlog"]
    for lane in ("person", "work", "wait"):
        unshown += result["counts"][lane] - len(result[lane])
        for item in result[lane]:
            if not (item["id"].startswith("MS-") and item["next"]["action"] == "wait"):
                group = _group(item)
                groups[group] += _rows(item, group)
    if changed := result["changedDocuments"]:
        groups["stale"].append([("MAP", "id"), ("reconcile", "bad"), f"changed on the base: {listed(changed, 3)}"])
    headings = ("Waiting for you", "Running", "Ready", "Stale", "Waiting for others")
    for heading, rows in zip(headings, groups.values(), strict=True):
        if rows:
            page.heading(heading)
            page.rows(rows, clip=True)
    if result["milestones"]:
        page.heading("Milestones")
        page.rows([_milestone_row(milestone) for milestone in result["milestones"]], clip=True)
    if more := result["counts"]["milestones"] - len(result["milestones"]):
        page.line(f"  and {more} more, which `git workflow report` shows", "quiet")
    if unshown:
        counts = result["counts"]
        totals = f"{counts['person']} for a person, {counts['work']} for agents, {counts['wait']} waiting"
        page.heading(f"{counted(unshown, 'more item')}: `git workflow task list`")
        page.line(f"  In all: {totals}, {counts['backlog']} in the backlog", "quiet")
    what_next(page, result["next"])
    return str(page)


def what_next(page: Page, answer: Json) -> None:
    page.heading(f"Next: {_shortened(answer['why'])}")
    gate = answer.get("requiredHumanGate")
    if command := ["git", "workflow", *gate["reply"].split()] if gate else answer["command"]:
        for line in command_lines(
            "  Commit, then run:" if answer["action"] == "work" else "  Run:", command, page.width
        ):
            page.line(line)
    for warning in answer["warnings"]:
        page.line(f"warning: {warning}", "bad")
