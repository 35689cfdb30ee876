"""What an agent checks before it relies on this installation."""

from gitflow_state import __version__
from gitflow_state.actions.context import Context
from gitflow_state.values import Json

PROTOCOL = 1
CAPABILITIES = (
    "task-knowledge-rebind-v1",
    "milestone-human-final-gate-v1",
    "graph-binding-v1",
    "agenda-next-v1",
)


def handshake(ctx: Context) -> Json:
    """Describe this installation. It fails on a state that it cannot read, or that pins another."""
    state = ctx.state()
    state.require_pinned_version()
    running = [
        {"id": task["id"], "step": step["id"], "branch": task["branch"], "lease": task["lease"]}
        for task in state.started_tasks()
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
