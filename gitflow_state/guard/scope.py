"""The one judgement of paths against a permit. Hooks, transitions and `verify` all call it.

A permit holds `paths` (patterns that may change), `forbidden` (patterns that may not) and `protected` (mapped
files that are not knowledge targets). A grant is the same with `steps`, the paths of each Step, for `paths`.
"""

from __future__ import annotations

from gitflow_state.git.patterns import any_match
from gitflow_state.values import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def judge(permit: Json, paths: Iterable[str]) -> dict[str, str]:
    """The paths that the permit does not allow, each with the reason."""
    faults = {}
    for path in paths:
        if any_match(permit["forbidden"], path):
            faults[path] = "forbidden by the Plan"
        elif not any_match(permit["paths"], path):
            faults[path] = "not among the Step's paths"
        elif path in permit["protected"]:
            faults[path] = "on the Knowledge Map, and not one of the Plan's knowledgeTargets"
    return faults


def fault_lines(faults: dict[str, str], most: int = 20) -> list[str]:
    lines = [f"{path} ({reason})" for path, reason in list(faults.items())[:most]]
    return lines + ([f"and {len(faults) - most} more"] if len(faults) > most else [])


def started_permit(task: Json) -> Json:
    """What a stored Task's commits may change: the authorized paths of all its started Steps."""
    grant = task["grant"] or {"steps": {}, "forbidden": [], "protected": []}
    started = [step for step in task["steps"] if step["since"]]
    whole = started and (task["adopted"] or any(step["repair"] for step in started))
    ids = grant["steps"] if whole else [step["id"] for step in started]
    paths = [path for step_id in ids for path in grant["steps"].get(step_id, [])]
    return {"paths": paths, "forbidden": grant["forbidden"], "protected": grant["protected"]}
