"""The events of the log."""

from gitflow_state.state.gate_kinds import GATE_KINDS
from gitflow_state.values import Json
from gitflow_state.wording.decisions import VIAS

_EVENTS = {
    "init": "set the project up",
    "allow": "asked for an exception",
    "task new": "created the Task",
    "task plan": "gave the Task a Plan",
    "task knowledge-rebind": "bound the Plan to newer documents",
    "task block": "blocked the Task",
    "task unblock": "unblocked the Task",
    "task cancel": "cancelled the Task",
    "task reopen": "reopened the Task",
    "task explain": "gave a reason for a caution",
    "task merge": "ran the merge",
    "task revert": "asked for a revert",
    "task backport": "asked for a backport",
    "task summary": "summed the work up",
    "spike conclude": "ended the spike with a finding",
    "rule outgrown": "found that the work has outgrown its rule",
    "policy standing add": "proposed a standing rule",
    "policy standing remove": "proposed to end a standing rule",
    "pull request": "recorded what was said on the pull request",
    "record landings": "recorded what has reached a base",
    "task publish": "published the Task",
    "milestone new": "created the Milestone",
    "milestone amend": "amended the Milestone",
    "milestone validate": "ran the Milestone's checks",
    "milestone cancel": "cancelled the Milestone",
    "step start": "started a Step",
    "step start --worktree": "started a Step in a new worktree",
    "step pause": "paused a Step",
    "step complete": "ran a Step's checks",
    "review submit": "submitted a review",
    "request changes": "requested changes",
    "review open": "opened a review round",
    "review verdict": "recorded a verdict of the reviewer",
    "keep the files of exceptions": "shared the files of committed exceptions",
    "review respond": "answered the findings",
    "review unverified": "recorded an unverified review",
    "review cancel": "cancelled the Review",
    "run": "started the pipeline",
    "run settle": "moved the pipeline on",
    "job start": "started a worker's job",
    "job submit": "handed in a worker's job",
    "redact": "asked for a redaction",
    "sync": "synced the state",
    "import": "imported Tasks",
    "lease takeover": "took over the lease",
    "policy set": "proposed a policy",
    "refresh": "caught up with Git",
}


def deed(event: str) -> str:
    """Say what the actor of an event did."""
    verb, _, rest = event.partition(" ")
    kind, _, proof = rest.partition(" ")
    if verb == "upgrade":
        return f"upgraded the state {rest}"
    gate = next((names for known, names in GATE_KINDS.items() if known == kind), None)
    if gate and verb == "approve":
        return f"{gate.verb} {gate.noun} {proof}"
    if gate and verb == "cosign":
        return f"signed for {gate.noun}, which needs more signatures"
    if gate and verb == "reject":
        return f"rejected {gate.noun}"
    return _EVENTS.get(event) or f"ran {event}"


def event_text(event: Json) -> str:
    said = f"{event['actor']} {deed(event['event'])}"
    if where := VIAS.get(event["via"]):
        return f"{where[0].upper()}{where[1:]}, {said}"
    return said
