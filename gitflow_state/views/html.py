"""The templates of the report and the inbox, in which all text stays text."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gitflow_state.git.patterns import spelled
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


TEMPLATES = os.path.join(os.path.dirname(__file__), "templates")
# Python calls these printable, but they take up no room: fillers and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0e\uffa0"
    "\U000e0100-\U000e01ef]"
)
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
    "spelled": spelled,
    "counted": counted,
}


def is_unseen(character: str) -> bool:
    return not character.isprintable() or character == "\ufe0f" or bool(_BLANK.match(character))


def _visible(value: object) -> object:
    """Spell out control characters and direction overrides, which escaping leaves alone."""
    if type(value) is not str:
        return value
    return _BLANK.sub(lambda blank: ascii(blank[0])[1:-1], inert(value))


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


def board(tasks: Iterable[TaskJson]) -> dict[str, list[TaskJson]]:
    """Sort Tasks into columns, the latest first."""
    latest = sorted(tasks, key=lambda task: (task["updatedAt"], task["id"]), reverse=True)
    return {
        name: [task for task in latest if task["status"] in column]
        for name, column in _COLUMNS.items()
    }


def for_stories(gathered: Json) -> Json:
    """Turn what `actions.report.gather` returns into what stories.html needs."""
    tasks = {task["id"]: task for task in gathered["tasks"]}
    reviews = defaultdict(list)
    for review in gathered["reviews"]:
        reviews[review["taskId"]].append(review)
    titled = (*tasks.values(), *gathered["milestones"])
    return {
        **gathered,
        "board": board(tasks.values()),
        "titles": {record["id"]: record["title"] for record in titled},
        "milestones": [_milestone(milestone, tasks) for milestone in gathered["milestones"]],
        "reviews": reviews,
    }


@cache
def templates() -> Environment:
    found = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        auto_reload=False,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.globals.update(_HELPERS)
    return found


def page(gathered: Json) -> str:
    """Render the report: one page with no script, and nothing to fetch."""
    return templates().get_template("report.html").render(for_stories(gathered), records_at="#")
