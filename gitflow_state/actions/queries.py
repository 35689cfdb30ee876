"""Reads. They write nothing, take no lock, and do not load pydantic."""

from itertools import islice

from gitflow_state.actions.context import Context
from gitflow_state.git import worktrees
from gitflow_state.guard import agenda, layout, local
from gitflow_state.values import Json

_SHOWN_PER_LANE = 8


def next_action(ctx: Context, record_id: str | None = None) -> Json:
    return agenda.ask(ctx.state(), record_id)


def show(ctx: Context, record_id: str | None = None) -> Json:
    """The record itself."""
    state = ctx.state()
    return state.record(ctx.choose(state, record_id, "" if record_id or not state.settings["approved"] else "TASK-"))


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


def status(ctx: Context) -> Json:
    """The best few of each lane, each with what it needs, and how many there are."""
    state = ctx.state()
    lanes = {
        lane: [
            {**_summary(entry), "next": agenda.answer(state, entry, named=False)}
            for entry in islice(state.lane(lane), _SHOWN_PER_LANE)
        ]
        for lane in layout.LIVE_LANES
    }
    counts = {lane: state.count(lane) for lane in layout.LANES}
    return {"branch": ctx.repo.branch, "counts": counts, **lanes, "next": agenda.next_action(state)}


def policy(ctx: Context) -> Json:
    project = ctx.state().record(layout.PROJECT_ID)
    return {**project["policy"], "projectId": project["projectId"], "proposed": project["proposed"]}


def knowledge_map(ctx: Context) -> Json:
    """The Map, and which of its files differ at HEAD."""
    record = ctx.state().record(layout.MAP_ID)
    blobs = ctx.repo.objects.blobs(ctx.repo.head(), [entry["path"] for entry in record["entries"]])
    changed = [entry["path"] for entry in record["entries"] if blobs[entry["path"]] != entry["blob"]]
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
