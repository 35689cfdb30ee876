"""What an agent checks before it relies on this installation."""

from gitflow_state import __version__
from gitflow_state.actions.context import Context
from gitflow_state.values import Json

PROTOCOL = 1
CAPABILITIES = ("task-knowledge-rebind-v1", "milestone-human-final-gate-v1", "graph-binding-v1", "agenda-next-v1")


def handshake(ctx: Context) -> Json:
    """Fails on a state that this version cannot read, or if the policy pins another version."""
    state = ctx.state()
    state.require_pinned_version()
    running = [
        {"id": task["id"], "step": step["id"], "branch": task["branch"], "lease": task["lease"]}
        for task in map(state.record, state.linked("started"))
        for step in task["steps"]
        if step["status"] == "in_progress"
    ]
    return {
        "packageName": "gitflow-state",
        "packageVersion": __version__,
        "protocolVersion": PROTOCOL,
        "stateSchemaVersion": state.format,
        "projectId": state.settings["projectId"],
        "pinnedVersion": state.settings["toolVersion"],
        "runningSteps": running,
        "capabilities": list(CAPABILITIES),
    }
