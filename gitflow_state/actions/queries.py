"""Reads. They write nothing, take no lock, and do not load pydantic."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

from gitflow_state.actions.context import Context
from gitflow_state.agenda import facts, gate_diff, reading
from gitflow_state.errors import Refusal
from gitflow_state.git import worktrees
from gitflow_state.state import fields, layout, local, reports
from gitflow_state.state.bases import base_tip
from gitflow_state.state.gate_kinds import tidy_code
from gitflow_state.state.pins import pin_of
from gitflow_state.state.reader import State
from gitflow_state.store.reading import open_state
from gitflow_state.values import Json
from gitflow_state.wording import records

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer, Entry
    from gitflow_state.state.record_types import KnowledgeMapJson, RecordJson, TaskJson


_SHOWN_PER_LANE = 5


def next_action(ctx: Context, record_id: str | None = None) -> Answer:
    return reading.ask(ctx.state(), record_id)


def show(ctx: Context, record_id: str | None = None) -> Json:
    """Return the record itself, as it is stored."""
    state = ctx.state()
    if record_id and (gates := state.linked("code", tidy_code(record_id))):
        record_id = gates[0]
    means_a_task = not record_id and state.settings["approved"]
    name = ctx.choose(state, record_id, "TASK-" if means_a_task else "")
    state.record(name)  # refuses a field that this version does not know
    return reports.revealed(ctx.repo, state.stored(name))


def diff(ctx: Context, record_id: str | None = None) -> Json:
    """Return the whole diff of a Task, a Milestone's Result or an exception."""
    name = show(ctx, record_id)["id"]
    state = open_state(ctx.repo)
    if not gate_diff.exists(state, name):
        hint = "a Task has one once a Step is completed; until then, use `git diff`"
        raise Refusal("no_diff", f"{name} has no recorded change", hint=hint)
    return {"id": name, "diff": gate_diff.diff(state, name)}


def show_in_context(ctx: Context, record_id: str | None = None) -> Json:
    """Return a record with what helps to read it: its Review, dependencies or members, and what it
    needs next.
    """
    record = fields.complete_record(show(ctx, record_id))
    state = open_state(ctx.repo)
    related = {
        name: state.record(name) for name in _related_ids(record) if name and state.has(name)
    }
    return {
        "record": record,
        "title": records.title(record),
        "related": reports.revealed(ctx.repo, related),
        "next": reading.next_for(state, record["id"]),
    }


def _related_ids(record: RecordJson) -> list[str | None]:
    if record["kind"] == "task":
        return [record["reviewId"], record["milestoneId"], *record["dependsOn"]]
    if record["kind"] == "milestone":
        return [member["taskId"] for member in record["memberships"]]
    if record["kind"] == "review" or record["kind"] == "run":
        return [record["taskId"]]
    return []


def _summary(entry: Entry | TaskJson) -> Json:
    found = {
        key: entry.get(key)
        for key in ("id", "title", "status", "priority", "branch", "milestoneId")
    }
    if entry.get("isReverted"):
        found["revertedBy"] = entry.get("revertId")
    return found


def list_tasks(ctx: Context, everything: bool = False, limit: int | None = None) -> Json:
    """List the open Tasks in the order that `next` would take them, or all Tasks, oldest first."""
    state = ctx.state()
    if everything:
        found = (_summary(state.task(name)) for name in state.ids() if name.startswith("TASK-"))
    else:
        found = (_summary(entry) for entry in state.entries() if entry["id"].startswith("TASK-"))
    tasks = list(islice(found, limit and limit + 1))
    return {"tasks": tasks[:limit], "more": bool(limit and len(tasks) > limit)}


def where(state: State, entry: Entry) -> Json:
    """Say which Step of an entry is running, and in which worktree or clone."""
    task = state.task(entry["id"]) if entry.get("permit") else None
    if not task or not (lease := task["lease"]):
        return {"step": None, "where": None}
    if lease["clone"] != local.clone_id(state.repo):
        place = f"in {lease['actor']}'s clone"
    elif lease["worktree"] == state.repo.worktree_name:
        place = f"here on {entry['branch']}"
    elif lease["worktree"] == ".":
        place = "in the main worktree"
    else:
        place = f"in the worktree {lease['worktree']}"
    step = next(step for step in task["steps"] if step["status"] == "in_progress")
    return {"step": f"Step {step['id']}", "where": place}


def _changed_documents(state: State, record: KnowledgeMapJson, commit: str | None) -> list[str]:
    blobs = state.repo.objects.blobs(commit, [entry["path"] for entry in record["entries"]])
    return [entry["path"] for entry in record["entries"] if blobs[entry["path"]] != entry["blob"]]


def need(state: State, entry: Entry) -> Answer:
    """Say what a record needs here. A teammate's gate can be answered from any clone."""
    answer = reading.answer_now(state, entry, named=False)
    if entry["lane"] == "person" and facts.is_left_to_another(state, entry):
        named = reading.answer_now(state, entry, named=True)
        return named if "requiredHumanGate" in named else answer
    return answer


def status(ctx: Context, record_id: str | None = None) -> Json:
    """List the best few of each lane, each with what it needs, and count them all."""
    state = ctx.state()
    lanes: dict[str, list[Json]] = {}
    for lane in layout.LIVE_LANES:
        lanes[lane] = [
            {
                **_summary(entry),
                **where(state, entry),
                "next": need(state, entry),
            }
            for entry in islice(state.lane(lane), _SHOWN_PER_LANE)
        ]
    open_milestones = state.linked("milestone")
    milestones = [
        {
            "id": entry["id"],
            "title": entry["title"],
            "status": entry["status"],
            "progress": entry["progress"],
        }
        for entry in filter(None, map(state.entry, open_milestones[:_SHOWN_PER_LANE]))
    ]
    counts: dict[str, int] = {lane: state.count(lane) for lane in layout.LANES}
    return {
        "branch": ctx.repo.branch,
        "counts": {**counts, "milestones": len(open_milestones)},
        **lanes,
        "milestones": milestones,
        "changedDocuments": _changed_documents(state, state.knowledge_map(), base_tip(state)),
        "next": reading.ask(state, record_id),
    }


def policy(ctx: Context) -> Json:
    project = ctx.state().project()
    about = {"projectId": project["projectId"], "proposed": project["proposed"]}
    pin = pin_of(ctx.state().stored(project["id"])["policy"])
    return {**project["policy"], **about, "pin": pin}


def knowledge_map(ctx: Context) -> Json:
    """The Map, and which of its files differ at HEAD."""
    state = ctx.state()
    record = state.knowledge_map()
    changed = _changed_documents(state, record, ctx.repo.head())
    return {**record, "stale": bool(changed), "changed": changed}


def lease(ctx: Context, task_id: str | None = None) -> Json:
    """Show who holds a Task.

    A lease is stale if its worktree is gone; only `lease takeover` ends one.
    """
    state, repo = ctx.state(), ctx.repo
    task = state.task(ctx.choose(state, task_id, "TASK-", "in_progress"))
    held = task["lease"]
    answer = {"id": task["id"], "lease": held, "heldHere": False, "stale": False}
    if held and held["clone"] == local.clone_id(repo):
        answer["heldHere"] = held["worktree"] == repo.worktree_name
        answer["stale"] = not worktrees.exists(repo, held["worktree"])
    return answer
