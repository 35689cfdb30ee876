"""What `report` shows. Like every read, it takes no lock and writes nothing."""

from collections import defaultdict

from gitflow_state.actions import history
from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput
from gitflow_state.state.reader import State
from gitflow_state.values import Json

_SHOWN = ("TASK-", "MS-", "REV-", "EXC-")


def one_task(ctx: Context, task_id: str | None = None) -> Json:
    """The Task named; else the current branch's, even if it has been merged; else the only open one."""
    state = ctx.state()
    if task_id is None and ctx.repo.branch and (owners := state.linked("branch", ctx.repo.branch)):
        task_id = owners[-1]
    return state.record(ctx.choose(state, task_id, "TASK-"))


def _narrowed(state: State, record_id: str) -> list[Json]:
    record = state.record(record_id)
    if record["kind"] not in ("task", "milestone"):
        raise BadInput(
            "wrong_kind", f"{record_id} is no Task or Milestone", hint=f"run `git workflow show {record_id}`"
        )
    records = [record, *(state.record(member["taskId"]) for member in record.get("memberships", []))]
    return records + [state.record(one["reviewId"]) for one in records if one.get("reviewId")]


def gather(ctx: Context, record_id: str | None = None) -> Json:
    """Every Task, Milestone, Review and exception, or one Task or Milestone, with each record's events in order."""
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
        "policy": {key: state.settings[key] for key in ("approval", "base")},
        "timelines": timelines,
        **{
            f"{kind}s": [record for record in records if record["kind"] == kind]
            for kind in ("task", "milestone", "review", "exception")
        },
    }
