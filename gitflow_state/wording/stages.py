"""How the stages of a run ended."""

from __future__ import annotations

from gitflow_state.wording.labels import Field, labelled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import StageJson, TaskJson

LABELS = {"spec": "Spec", "plan-review": "Plan review", "panel": "Panel", "qa": "QA"}


def _outcome(stage: StageJson) -> str:
    if not stage["by"]:
        return f"NONE: {stage['reason']}"
    if stage["isWaived"]:
        return f"WAIVED by {stage['by']}: {stage['reason']}"
    words = f"passed by {stage['by']}"
    if stage["independence"] == "claimed":
        words += ", only claimed"
    if stage["attempt"] > 1:
        words += f", in attempt {stage['attempt']}"
    if stage["score"] is not None:
        words += f", score {stage['score']:g}"
    return words


def stage_fields(stages: list[StageJson]) -> list[Field]:
    found = []
    for name, label in LABELS.items():
        for stage in stages:
            if stage["name"] == name:
                found.append((label, _outcome(stage)))
                found += labelled(f"{label} remarks", stage["openFindings"])
    return found


def result_stage_fields(stages: list[StageJson]) -> list[Field]:
    """Tell QA's verdict and each waiver. The panel's pass stands under `Reviewed`."""
    return stage_fields([stage for stage in stages if stage["isWaived"] or stage["name"] == "qa"])


def plan_stage_fields(task: TaskJson) -> list[Field]:
    """Tell a gate's reader what has reviewed the Plan of a run, and what a yes would waive."""
    fields = stage_fields(task["stages"])
    if task["runId"] and not any(stage["name"] == "plan-review" for stage in task["stages"]):
        fields.append(
            (LABELS["plan-review"], "none on record for this version. Your yes waives it")
        )
    return fields
