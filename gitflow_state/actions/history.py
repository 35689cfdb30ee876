"""The event log: the chain of commits on the state ref, read back as events."""

from __future__ import annotations

import json
import time

from gitflow_state.actions.context import Context
from gitflow_state.git.batch import read_many
from gitflow_state.state import layout
from gitflow_state.state.reader import State
from gitflow_state.values import Json
from gitflow_state.wording import records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import ReviewJson, TaskJson

_PLAIN = (
    "--no-show-signature",
    "--no-notes",
    "--no-color",
    "--no-follow",
    "--no-mailmap",
    "--encoding=UTF-8",
)


def _event(text: str) -> Json:
    commit, seconds, actor, event, *lines = text.split("\n")
    trailers = [line.partition(": ") for line in lines]
    named = [value.split(" ", 2) for key, _, value in trailers if key == "Record"]
    return {
        "commit": commit,
        "at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(int(seconds or 0))),
        "actor": actor,
        "via": next((value for key, _, value in trailers if key == "Via"), None),
        "event": event,
        "reason": next((value for key, _, value in trailers if key == "Reason"), None),
        "records": [
            {"id": parts[0], "revision": int(parts[1]), "status": parts[2]}
            for parts in named
            if len(parts) == 3 and parts[1].isdecimal()
        ],
    }


def events(state: State, record_id: str | None = None, most: int | None = None) -> list[Json]:
    """List the events of one record, or of all, newest first."""
    options = ["-z", *_PLAIN, "--date-order", "--format=%H%n%at%n%an%n%B%n"]
    if most:
        options.append(f"--max-count={most}")
    paths = []
    if record_id:  # by path, since a message names only the first records of a large transition
        options.append("--full-history")
        paths.append(":(top)" + layout.record_path(record_id))
    output = state.repo.git("log", *options, state.commit, "--", *paths)
    found = [_event(text) for text in output.split("\0") if text]
    if not record_id:
        return found
    for event in found:
        event["records"] = _standing_after(state, event, record_id)
    return [event for event in found if event["records"]]


def _standing_after(state: State, event: Json, record_id: str) -> list[Json]:
    """Give a record's revision and status after an event, if it existed then."""
    if named := [record for record in event["records"] if record["id"] == record_id]:
        return named
    then = State(state.repo, event["commit"])
    if not then.has(record_id):
        return []
    record = then.record(record_id)
    return [{"id": record_id, "revision": record["revision"], "status": record["status"]}]


def all_records(state: State, event: Json) -> list[Json]:
    """The records that an event changed, also those that the message of a large transition leaves
    out.
    """
    if len(event["records"]) < layout.MOST_NAMED:
        return list(event["records"])
    repo, commit = state.repo, event["commit"]
    before = repo.objects.id(f"{commit}^:records")
    changed = repo.objects.differences(before, repo.objects.id(f"{commit}:records"), 3)
    versions = (
        json.loads(data) for data in read_many(repo, [blob for _, blob in changed if blob]).values()
    )
    return [{key: version[key] for key in ("id", "revision", "status")} for version in versions]


def log(ctx: Context, record_id: str | None = None, limit: int | None = None) -> Json:
    """What happened to one record, or to the whole project, newest first."""
    state = ctx.state()
    record_id = None if record_id is None else state.resolve(record_id)
    found = events(state, record_id, limit and limit + 1)
    titles: dict[str, str] = {}
    for record in (record for event in found[:limit] for record in event["records"]):
        if (name := record["id"]) not in titles:
            if state.has(name):
                titles[name] = records.title(state.record(name))
            else:
                titles[name] = ""
        record["title"] = titles[name]
    more = bool(limit and len(found) > limit)
    return {
        "id": record_id,
        "title": titles.get(record_id or ""),
        "events": found[:limit],
        "more": more,
    }


def reviews_of(state: State, task: TaskJson) -> list[ReviewJson]:
    """List each Review that a Task has had, oldest first. The Task itself names only the last."""
    earlier = (State(state.repo, event["commit"]) for event in events(state, task["id"]))
    names = {then.stored(task["id"]).get("reviewId") for then in earlier} | {task["reviewId"]}
    found = (state.record(name) for name in sorted(filter(None, names)) if state.has(name))
    return [one for one in found if one["kind"] == "review"]
