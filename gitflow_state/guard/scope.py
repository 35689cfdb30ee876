"""The one judgement of paths against a permit. Hooks, transitions and `verify` all call it."""

from __future__ import annotations

from gitflow_state.git.patterns import any_match

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitflow_state.state.agenda_types import Permit
    from gitflow_state.state.record_types import TaskJson


FORBIDDEN = "forbidden by the Plan"


def judge(permit: Permit, paths: Iterable[str]) -> dict[str, str]:
    """The paths that the permit does not allow, each with the reason."""
    faults = {}
    for path in paths:
        if any_match(permit["forbidden"], path):
            faults[path] = FORBIDDEN
        elif not any_match(permit["paths"], path):
            faults[path] = "not among the Step's paths"
        elif path in permit["protected"]:
            faults[path] = "on the Knowledge Map, and not one of the Plan's knowledgeTargets"
    return faults


def fault_lines(faults: dict[str, str], most: int = 20) -> list[str]:
    lines = [f"{path} ({reason})" for path, reason in list(faults.items())[:most]]
    if len(faults) > most:
        lines.append(f"and {len(faults) - most} more")
    return lines


def whole_permit(task: TaskJson) -> Permit:
    """Return what all of an authorized Task's Steps may change."""
    grant = task["grant"]
    assert grant
    paths = [path for paths in grant["steps"].values() for path in paths]
    return {"paths": paths, "forbidden": grant["forbidden"], "protected": grant["protected"]}


def started_permit(task: TaskJson) -> Permit:
    """Return what a Task's commits may change: the authorized paths of all its started Steps.

    A repair Step, and any Step of an adopted branch, may change all of the Plan's paths.
    """
    grant = task["grant"]
    if grant is None:
        return {"paths": [], "forbidden": [], "protected": []}
    started = [step for step in task["steps"] if step["since"]]
    if started and (task["adopted"] or any(step["repair"] for step in started)):
        return whole_permit(task)
    paths = [path for step in started for path in grant["steps"].get(step["id"], [])]
    return {"paths": paths, "forbidden": grant["forbidden"], "protected": grant["protected"]}
