"""The report: one page with no script, and nothing to fetch."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import TYPE_CHECKING

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gitflow_state.values import Json, counted, inert, short_id
from gitflow_state.views import graph
from gitflow_state.wording import (
    cautions,
    decisions,
    events,
    labels,
    plans,
    questioning,
    records,
    statuses,
    work,
)
from gitflow_state.wording.statuses import is_delivered

if TYPE_CHECKING:
    from gitflow_state.state.record_types import MilestoneJson, TaskJson


_COLUMNS = {
    "Drafts": ("draft",),
    "For a person": ("awaiting_execution_authorization", "awaiting_final_acceptance", "blocked"),
    "Authorized": ("authorized",),
    "Under way": ("in_progress", "awaiting_review", "accepted"),
    "Closed": ("merged", "cancelled", "concluded"),
}
_HELPERS = {
    "cautions": cautions,
    "decisions": decisions,
    "questioning": questioning,
    "events": events,
    "labels": labels,
    "plans": plans,
    "records": records,
    "statuses": statuses,
    "work": work,
    "graph": graph,
    "short_id": short_id,
    "counted": counted,
}


def _visible(value: object) -> object:
    """Spell out control characters and direction overrides, which escaping leaves alone."""
    return inert(value) if type(value) is str else value


def _milestone(milestone: MilestoneJson, tasks: dict[str, TaskJson]) -> Json:
    members = milestone["memberships"]
    required = [
        tasks[member["taskId"]] for member in members if member["disposition"] == "required"
    ]
    return {
        **milestone,
        "graph": graph.lay_out(required),
        "required": len(required),
        "merged": sum(map(is_delivered, required)),
        "dropped": [member for member in members if member["disposition"] != "required"],
    }


def page(gathered: Json) -> str:
    """Render what `actions.report.gather` returns."""
    templates = Environment(
        loader=FileSystemLoader(os.path.join(os.path.dirname(__file__), "templates")),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    tasks = {task["id"]: task for task in gathered["tasks"]}
    latest = sorted(tasks.values(), key=lambda task: (task["updatedAt"], task["id"]), reverse=True)
    board = {
        name: [task for task in latest if task["status"] in column]
        for name, column in _COLUMNS.items()
    }
    reviews = defaultdict(list)
    for review in gathered["reviews"]:
        reviews[review["taskId"]].append(review)
    return templates.get_template("report.html").render(
        gathered,
        board=board,
        titles={
            record["id"]: record["title"] for record in (*tasks.values(), *gathered["milestones"])
        },
        milestones=[_milestone(milestone, tasks) for milestone in gathered["milestones"]],
        reviews=reviews,
        **_HELPERS,
    )
