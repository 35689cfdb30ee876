"""Reads. They write nothing, take no lock, and do not load pydantic."""

from itertools import islice

from gitflow_state.actions.context import Context
from gitflow_state.agenda import reading
from gitflow_state.git import worktrees
from gitflow_state.state import fields, layout, local, reports
from gitflow_state.state.bases import base_tip
from gitflow_state.state.reader import State
from gitflow_state.store.reading import open_state
from gitflow_state.values import Json
from gitflow_state.wording import phrases

_SHOWN_PER_LANE = 5


def next_action(ctx: Context, record_id: str | None = None) -> Json:
    return reading.ask(ctx.state(), record_id)


def show(ctx: Context, record_id: str | None = None) -> Json:
    """The record itself, as it is stored."""
    state = ctx.state()
    name = ctx.choose(state, record_id, "" if record_id or not state.settings["approved"] else "TASK-")
    state.record(name)  # refuses a field that this version does not know
    return reports.revealed(ctx.repo, state.stored(name))


def show_in_context(ctx: Context, record_id: str | None = None) -> Json:
    """A record with what helps to read it: its Review, dependencies or members, and what it needs next."""
    record = fields.complete_record(show(ctx, record_id))
    state = open_state(ctx.repo)
    names = [*(record.get(key) for key in ("reviewId", "milestoneId", "taskId")), *record.get("dependsOn", [])]
    names += [member["taskId"] for member in record.get("memberships", [])]
    related = {name: state.record(name) for name in names if name and state.has(name)}
    upcoming = reading.next_for(state, record["id"])
    return {
        "record": record,
        "title": phrases.title(record),
        "related": reports.revealed(ctx.repo, related),
        "next": upcoming,
    }


def _summary(entry: Json) -> Json:
    return {key: entry.get(key) for key in ("id", "title", "status", "priority", "branch", "milestoneId")}


def list_tasks(ctx: Context, everything: bool = False, limit: int | None = None) -> Json:
    """The open Tasks in the order that `next` would take them, or all Tasks, oldest first."""
    state = ctx.state()
    if everything:
        found = (state.record(name) for name in state.ids() if name.startswith("TASK-"))
    else:
        found = (entry for entry in state.entries() if entry["id"].startswith("TASK-"))
    tasks = [_summary(task) for task in islice(found, limit and limit + 1)]
    return {"tasks": tasks[:limit], "more": bool(limit and len(tasks) > limit)}


def _where(state: State, entry: Json) -> Json:
    """Which Step of an entry is running, and in which worktree or clone."""
    if not entry.get("permit") or not (held := state.record(entry["id"])["lease"]):
        return {"step": None, "where": None}
    if held["clone"] != local.clone_id(state.repo):
        where = f"in {held['actor']}'s clone"
    elif held["worktree"] == state.repo.worktree_name:
        where = f"here on {entry['branch']}"
    else:
        where = "in the main worktree" if held["worktree"] == "." else f"in the worktree {held['worktree']}"
    return {"step": entry["permit"]["label"].partition(' "')[0], "where": where}


def _changed_documents(state: State, record: Json, commit: str | None) -> list[str]:
    blobs = state.repo.objects.blobs(commit, [entry["path"] for entry in record["entries"]])
    return [entry["path"] for entry in record["entries"] if blobs[entry["path"]] != entry["blob"]]


def status(ctx: Context, record_id: str | None = None) -> Json:
    """The best few of each lane, each with what it needs, and how many there are."""
    state = ctx.state()
    lanes = {
        lane: [
            {**_summary(entry), **_where(state, entry), "next": reading.answer(state, entry, named=False)}
            for entry in islice(state.lane(lane), _SHOWN_PER_LANE)
        ]
        for lane in layout.LIVE_LANES
    }
    open_milestones = state.linked("milestone")
    milestones = [
        {key: entry[key] for key in ("id", "title", "status", "progress")}
        for entry in filter(None, map(state.entry, open_milestones[:_SHOWN_PER_LANE]))
    ]
    return {
        "branch": ctx.repo.branch,
        "counts": {**{lane: state.count(lane) for lane in layout.LANES}, "milestones": len(open_milestones)},
        **lanes,
        "milestones": milestones,
        "changedDocuments": _changed_documents(state, state.record(layout.MAP_ID), base_tip(state)),
        "next": reading.ask(state, record_id),
    }


def policy(ctx: Context) -> Json:
    project = ctx.state().record(layout.PROJECT_ID)
    return {**project["policy"], "projectId": project["projectId"], "proposed": project["proposed"]}


def knowledge_map(ctx: Context) -> Json:
    """The Map, and which of its files differ at HEAD."""
    state = ctx.state()
    record = state.record(layout.MAP_ID)
    changed = _changed_documents(state, record, ctx.repo.head())
    return {**record, "stale": bool(changed), "changed": changed}


def lease(ctx: Context, task_id: str | None = None) -> Json:
    """A lease is called stale if its worktree is gone. Only `lease takeover` ends one."""
    state = ctx.state()
    task = state.record(ctx.choose(state, task_id, "TASK-", "in_progress"))
    held = task["lease"]
    ours = bool(held and held["clone"] == local.clone_id(ctx.repo))
    return {
        "id": task["id"],
        "lease": held,
        "heldHere": ours and held["worktree"] == ctx.repo.worktree_name,
        "stale": ours and not worktrees.exists(ctx.repo, held["worktree"]),
    }
