"""What `report` shows. Like every read, it takes no lock and writes nothing."""

from __future__ import annotations

import json
from collections import defaultdict
from itertools import islice
from typing import TYPE_CHECKING

from gitflow_state.actions import history
from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput
from gitflow_state.state import layout
from gitflow_state.state.reader import State
from gitflow_state.values import Json

if TYPE_CHECKING:
    from gitflow_state.state.record_types import RecordJson, TaskJson


_SHOWN = ("TASK-", "MS-", "REV-", "EXC-")
_MOST_ON_BOARD, _LATEST, _MOST_FOUND = 40, 200, 50
_UNSEARCHED = ("kind", "knowledgeFiles", "canonicalFiles", "grant", "gate")


def one_task(ctx: Context, task_id: str | None = None) -> TaskJson:
    """The Task named; else the current branch's, even if it has been merged; else the only open
    one.
    """
    state = ctx.state()
    if task_id is None and ctx.repo.branch and (owners := state.linked("branch", ctx.repo.branch)):
        task_id = owners[-1]
    return state.task(ctx.choose(state, task_id, "TASK-"))


def _narrowed(state: State, record_id: str) -> list[RecordJson]:
    """List a Task or a Milestone with its members, and their Reviews."""
    record = state.record(record_id)
    if record["kind"] == "task":
        found, tasks = [], [record]
    elif record["kind"] == "milestone":
        found, tasks = [record], [state.task(member["taskId"]) for member in record["memberships"]]
    else:
        raise BadInput(
            "wrong_kind",
            f"{record_id} is no Task or Milestone",
            hint=f"run `git workflow show {record_id}`",
        )
    return [*found, *tasks, *(state.record(task["reviewId"]) for task in tasks if task["reviewId"])]


def project_name(ctx: Context) -> str:
    return ctx.repo.common_dir.removesuffix("/.git").removesuffix(".git").rpartition("/")[2]


def board(ctx: Context) -> Json:
    """The first open Tasks of each lane, the latest closed ones, and the open Milestones."""
    state = ctx.state()
    lanes = (islice(state.lane(lane), _MOST_ON_BOARD) for lane in layout.LANES)
    names = [entry["id"] for lane in lanes for entry in lane]
    names += [
        record["id"] for event in history.events(state, most=_LATEST) for record in event["records"]
    ]
    names += state.linked("milestone")[:_MOST_ON_BOARD]
    found = [state.record(name) for name in dict.fromkeys(names) if state.has(name)]
    return {
        "tasks": [record for record in found if record["kind"] == "task"],
        "milestones": [record for record in found if record["kind"] == "milestone"],
        "isCut": any(state.count(lane) > _MOST_ON_BOARD for lane in layout.LANES),
    }


def search(ctx: Context, text: str) -> list[RecordJson]:
    """Find the latest records whose words, paths or id hold each word of `text`."""
    state, words = ctx.state(), text.casefold().split()[:10]
    if not words:
        return []
    # Records are stored in ASCII, where Git cannot fold the case of other letters.
    plain = [word for word in words if word.isascii()]
    spellings = plain[:1] or [words[0], words[0].capitalize(), words[0].upper()]
    patterns = [part for word in spellings for part in ("-e", json.dumps(word)[1:-1])]
    listing = ctx.repo.run(
        "grep", "-l", "-z", "-i", "-F", *patterns, f"{state.tree}:records", "--", ":/"
    )
    names = [path.rpartition("/")[2] for path in listing.text.split("\0")]
    latest = sorted((name for name in names if name.startswith(_SHOWN)), key=_rank, reverse=True)
    found = (state.record(name) for name in latest)
    holding = (one for one in found if all(word in _words_of(one) for word in words))
    first = {one["id"]: one for one in islice(holding, _MOST_FOUND)}
    return [one for one in first.values() if one.get("taskId") not in first]


def _rank(record_id: str) -> tuple[bool, str]:
    """Rank by age, with Reviews last: each has the title of its Task."""
    return not record_id.startswith("REV-"), record_id[-26:]


def _words_of(value: object) -> str:
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in _UNSEARCHED]
    if isinstance(value, list):
        return "\n".join(map(_words_of, value))
    return value.casefold() if isinstance(value, str) else ""


def about(ctx: Context, record_id: str) -> Json:
    """Any one record, as `gather` gives it, with its own events alone."""
    state = ctx.state()
    record = state.record(state.resolve(record_id))
    records = [record]
    if record["kind"] == "task":
        records += history.reviews_of(state, record)
    elif record["kind"] == "milestone":
        records = _narrowed(state, record["id"])
    return {**_gathered(ctx, state, records, record["id"]), "record": record}


def gather(ctx: Context, record_id: str | None = None) -> Json:
    """Every Task, Milestone, Review and exception, or one Task or Milestone, with each record's
    events in order.
    """
    state = ctx.state()
    if record_id is None:
        records = [state.record(name) for name in state.ids() if name.startswith(_SHOWN)]
    else:
        records = _narrowed(state, state.resolve(record_id))
    return _gathered(ctx, state, records, None)


def _gathered(ctx: Context, state: State, records: list[RecordJson], only: str | None) -> Json:
    events = history.events(state, only)
    timelines: dict[str, list[Json]] = defaultdict(list)
    for event in reversed(events):
        for named in history.all_records(state, event):
            timelines[named["id"]].append({**event, **named})
    return {
        "name": project_name(ctx),
        "state": state.commit,
        "at": events[0]["at"] if events else None,
        "policy": {"approval": state.settings["approval"], "base": state.settings["base"]},
        "timelines": timelines,
        **{
            f"{kind}s": [record for record in records if record["kind"] == kind]
            for kind in ("task", "milestone", "review", "exception")
        },
    }
