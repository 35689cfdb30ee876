"""Doing without one member of a Milestone, at either of its gates."""

from gitflow_state.actions import gates, milestones, revert
from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.model.base import Proof
from gitflow_state.model.milestone import Disposition, Milestone
from gitflow_state.model.task import Task
from gitflow_state.rules import policy
from gitflow_state.values import Json, listed

_REASON = "Dropped at the Milestone's gate"


def drop(ctx: Context, code: str, task_ids: list[str], proof: Proof) -> tuple[Json, str | None]:
    """Take members out of the gate with this code, for a door that has a yes with that `proof`.

    Before the authorization they are waived, and the gate for the rest opens at once. Return the
    outcome, and that gate's code. Merged ones get a revert, after which acceptance is asked again.
    """
    snapshot = ctx.snapshot()
    gate = gates.find(snapshot.state, code)["requiredHumanGate"]
    milestone = snapshot.record(gate["id"])
    if not isinstance(milestone, Milestone) or not milestone.gate:
        hint = "answer it without --drop"
        raise BadInput("usage", f"{code} is no gate of a Milestone", hint=hint)
    policy.require_proof(snapshot.project, milestone.gate.kind, proof, gate["confirmationCode"])
    names = list(dict.fromkeys(snapshot.state.resolve(name, Task.PREFIX) for name in task_ids))
    if strangers := [name for name in names if name not in milestone.required]:
        hint = f"see `git workflow show {milestone.id}`"
        raise BadInput("not_a_member", f"{strangers[0]} is not in {milestone.id}", hint=hint)
    if milestone.gate.kind == "milestone_final_acceptance":
        outcome = revert.revert_each(ctx, names, _REASON)
        later = f"{milestone.id} is not accepted yet: it asks again once the revert has landed"
        return {**outcome, "done": [*outcome.get("done", []), later]}, None
    rest = [snapshot.get(Task, name) for name in milestone.required if name not in names]
    if needing := [task.id for task in rest if set(task.depends_on) & set(names)]:
        message = f"{listed(needing)} cannot do without what you drop"
        raise Refusal("dependency_unmet", message, hint="drop that too, or amend its Plan")
    if not rest:
        raise BadInput("usage", "that drops every Task", hint=f"to say no, reject {code}")
    waived: list[tuple[str, Disposition]] = [(name, "waived") for name in names]
    outcome = milestones.amend(ctx, _REASON, waived, milestone.id)
    # Only a gate that binds the same Plans is one that the person has read.
    now, before = outcome["next"].get("requiredHumanGate", {}), milestone.gate.binds["tasks"]
    if now and all(before.get(name) == binds for name, binds in now.get("tasks", {}).items()):
        return outcome, now["confirmationCode"]
    return outcome, None
