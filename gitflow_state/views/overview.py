"""`status` and `task list`, for people."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gitflow_state.agenda.actions import needs_person
from gitflow_state.values import Json, counted, listed, short_id
from gitflow_state.views.answers import run_lines
from gitflow_state.views.page import Cell, Page, status_cell
from gitflow_state.wording.labels import spaced

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer


_BAR = 12
_STALE = ("refresh", "takeover")
_NAMES = {"PROJECT-KNOWLEDGE-MAP": "MAP"}
_HEADINGS = {
    "person": "Waiting for you",
    "running": "Running",
    "ready": "Ready",
    "stale": "Stale",
    "wait": "Waiting for others",
}


def shown_id(record_id: str) -> str:
    """Return an end of the id that every command accepts."""
    return _NAMES.get(record_id) or short_id(record_id)


def id_cell(record_id: str) -> Cell:
    return shown_id(record_id), "id"


def _shortened(text: str) -> str:
    return re.sub(r"(?<!/)\b[A-Z]+-[0-9A-Z]{18}([0-9A-Z]{8})\b", r"\1", text)


def _status_of(task: Json) -> Cell:
    return status_cell("reverted" if "revertedBy" in task else task["status"])


def list_text(result: Json) -> str:
    page = Page()
    page.rows(
        [[id_cell(task["id"]), _status_of(task), task["title"]] for task in result["tasks"]],
        0,
    )
    if not result["tasks"]:
        page.line("No Tasks. `git workflow task new` creates one.")
    if result["more"]:
        page.line("There are more: `git workflow task list --limit N` shows them.", "quiet")
    return str(page)


def _group(item: Json) -> str:
    answer = item["next"]
    if answer["action"] in _STALE:
        return "stale"
    if needs_person(answer):
        return "person"
    if item["where"]:
        return "running"
    if answer["action"] == "wait":
        return "wait"
    return "ready"


def _rows(item: Json, group: str) -> list[list[Cell]]:
    """Show what an item needs and its title; below that, where it runs or why it is held."""
    answer: Answer = item["next"]
    name, title = id_cell(item["id"]), item["title"]
    if group == "running":
        return [
            [name, status_cell(item["status"]), title],
            ["", "", (f"{item['step']}, {item['where']}", "quiet")],
        ]
    if gate := answer.get("requiredHumanGate"):
        if cautions := len(gate["cautions"]):
            title = f"({counted(cautions, 'caution')}) {title}"
        return [[name, (gate["reply"], "person"), title]]
    if group == "wait":
        return [[name, (_shortened(answer["why"].removeprefix(item["id"] + " ")), "quiet"), title]]
    if group == "ready":
        return [[name, (spaced(answer["action"]), "busy"), title]]
    need = spaced(answer["action"]), "bad" if group == "stale" else "person"
    return [[name, need, title], ["", "", (_shortened(answer["why"]), "quiet")]]


def _grouped(result: Json) -> dict[str, list[list[Cell]]]:
    groups: dict[str, list[list[Cell]]] = {name: [] for name in _HEADINGS}
    for item in (*result["person"], *result["work"], *result["wait"]):
        is_waiting_milestone = item["id"].startswith("MS-") and item["next"]["action"] == "wait"
        if not is_waiting_milestone:
            group = _group(item)
            groups[group] += _rows(item, group)
    if changed := result["changedDocuments"]:
        groups["stale"].append(
            [("MAP", "id"), ("reconcile", "bad"), f"changed on the base: {listed(changed, 3)}"]
        )
    return groups


def _milestone_row(milestone: Json) -> list[Cell]:
    merged, required = milestone["progress"]["merged"], milestone["progress"]["required"]
    bar = ("#" * (_BAR * merged // max(required, 1))).ljust(_BAR, ".")
    progress = f"[{bar}] {merged}/{required}", "good"
    return [
        id_cell(milestone["id"]),
        progress,
        status_cell(milestone["status"]),
        milestone["title"],
    ]


def status_text(result: Json) -> str:
    page, counts = Page(), result["counts"]
    for group, rows in _grouped(result).items():
        if rows:
            page.heading(_HEADINGS[group])
            page.rows(rows, clip=True)
    if result["milestones"]:
        page.heading("Milestones")
        page.rows([_milestone_row(milestone) for milestone in result["milestones"]], clip=True)
    if more := counts["milestones"] - len(result["milestones"]):
        page.line(f"  and {more} more, which `git workflow report` shows", "quiet")
    if unshown := counts["backlog"] + sum(
        counts[lane] - len(result[lane]) for lane in ("person", "work", "wait")
    ):
        totals = (
            f"{counts['person']} for a person, {counts['work']} for agents, {counts['wait']}"
            " waiting"
        )
        page.heading(f"{counted(unshown, 'more item')}: `git workflow task list`")
        page.line(f"  In all: {totals}, {counts['backlog']} in the backlog", "quiet")
    what_next(page, result["next"])
    return str(page)


def what_next(page: Page, answer: Answer) -> None:
    page.heading(f"Next: {_shortened(answer['why'])}")
    command = answer["command"]
    if gate := answer.get("requiredHumanGate"):
        command = ["git", "workflow", *gate["reply"].split()]
    for line in run_lines(answer, command):
        page.line(line)
    for warning in answer["warnings"]:
        page.line(f"warning: {warning}", "bad")
