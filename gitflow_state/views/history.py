"""`log` and `why`, for people."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from gitflow_state.values import Json, listed
from gitflow_state.views.overview import shown_id
from gitflow_state.views.page import Cell, Page
from gitflow_state.wording import decisions
from gitflow_state.wording.cautions import caution_fields
from gitflow_state.wording.decisions import decision_fields
from gitflow_state.wording.events import event_text
from gitflow_state.wording.labels import Field, labelled, moment, spaced
from gitflow_state.wording.records import fate_fields
from gitflow_state.wording.work import checked, landing_fields

if TYPE_CHECKING:
    from gitflow_state.state.record_types import TaskJson


_RECORDS_SHOWN = 3


def log_text(result: Json) -> str:
    page = Page()
    rows: list[list[Cell]] = []
    for event in result["events"]:
        rows += _rows_about_one(event) if result["id"] else _rows_about_all(event)
    if result["id"]:
        page.heading(f"{result['title']} ({result['id']})")
    page.rows(rows, 0)
    ending = "Newest first, in UTC."
    if result["more"]:
        ending += " `--limit N` shows earlier events."
    page.line(ending, "quiet")
    return str(page)


def _rows_about_one(event: Json) -> list[list[Cell]]:
    [record] = event["records"]
    said = f"{event_text(event)}; now {spaced(record['status'])}"
    rows: list[list[Cell]] = [[(moment(event["at"]), "quiet"), f"r{record['revision']}", said]]
    if event["reason"]:
        rows.append(["", "", f"Reason: {event['reason']}"])
    return rows


def _rows_about_all(event: Json) -> list[list[Cell]]:
    rows: list[list[Cell]] = [[(moment(event["at"]), "quiet"), (event_text(event), "bold")]]
    for record in event["records"][:_RECORDS_SHOWN]:
        rows.append(["", f"{shown_id(record['id'])} {record['title']}: {spaced(record['status'])}"])
    if len(event["records"]) > _RECORDS_SHOWN:
        rows.append(["", "and more"])
    if event["reason"]:
        rows.append(["", f"Reason: {event['reason']}"])
    return rows


def _task_fields(task: Json) -> list[Field]:
    """Tell the `task` of `why`: a Task's decisions, and only the Steps behind one commit."""
    decided = decision_fields(cast("TaskJson", {**task, "kind": "task"}))
    return [
        *caution_fields(task["cautions"]),
        ("Task", f"{task['id']}, {spaced(task['status'])}"),
        *fate_fields(cast("TaskJson", {**task, "result": None, "work": None})),
        *labelled("Milestone", task["milestoneId"]),
        *labelled("Objective", task["objective"]),
        *(
            ("Step", f"{step['id']} {step['title']}, within {listed(step['paths'])}")
            for step in task["steps"]
        ),
        *((label, text) for label, text in decided if label == "Authorized"),
        *labelled("Checked", [checked(run) for run in task["checks"]] or "no check has run"),
        *((line["label"], line["text"]) for line in task["questioning"]),
        *((label, text) for label, text in decided if label != "Authorized"),
        *landing_fields(task["landing"]),
    ]


def why_text(result: Json) -> str:
    page = Page()
    if line := result["line"]:
        page.line(
            f"{line['path']}:{line['number']}: {line['text'].strip().expandtabs(4)[:200]}", "quiet"
        )
    if result["commit"]:
        page.line(
            f"{result['commit'][:12]} {result['subject']} ({result['author']}, {result['date']})",
            "id",
        )
    if task := result["task"]:
        page.section(task["title"], _task_fields(task))
    for exception in result["exceptions"]:
        allowed = [
            ("Exception", exception["id"]),
            ("Allowed", decisions.approved(exception["approval"])),
        ]
        if review := exception["review"]:
            allowed.append(("Reviewed", f"{decisions.reviewed(review)} {review['id']}"))
        page.section(exception["reason"], allowed)
    if not result["task"] and not result["exceptions"]:
        page.line(f"No Task: {result['reason']}.", "" if result["covered"] else "bad")
    elif result["rewritten"]:
        page.line()
        page.line(
            "This commit was squashed or rebased. It makes the change that was accepted.", "quiet"
        )
    return str(page)
