"""What `report` shows. Like every read, it takes no lock and writes nothing."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from gitflow_state.actions import history
from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput
from gitflow_state.state.reader import State
from gitflow_state.values import Json

if TYPE_CHECKING:
    from gitflow_state.state.record_types import RecordJson, TaskJson


_SHOWN = ("TASK-", "MS-", "REV-", "EXC-")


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


def gather(ctx: Context, record_id: str | None = None) -> Json:
    """Every Task, Milestone, Review and exception, or one Task or Milestone, with each record's
    events in order.
    """
    state = ctx.state()
    if record_id is None:
        records = [state.record(name) for name in state.ids() if name.startswith(_SHOWN)]
    else:
        records = _narrowed(state, state.resolve(record_id))
    events = history.events(state)
    timelines: dict[str, list[Json]] = defaultdict(list)
    for event in reversed(events):
        for named in history.all_records(state, event):
            timelines[named["id"]].append({**event, **named})
    place = ctx.repo.common_dir.removesuffix("/.git").removesuffix(".git")
    return {
        "name": place.rpartition("/")[2],
        "state": state.commit,
        "at": events[0]["at"],
        "policy": {"approval": state.settings["approval"], "base": state.settings["base"]},
        "timelines": timelines,
        **{
            f"{kind}s": [record for record in records if record["kind"] == kind]
            for kind in ("task", "milestone", "review", "exception")
        },
    }
