"""How a stage of the pipeline ended for a Task."""

from typing import Literal

from gitflow_state.model.base import Model, Text

StageName = Literal["spec", "plan-review", "panel", "qa"]


class Stage(Model):
    """`by` passed it, or else waived it for `reason`. Without `by`, its time had gone."""

    name: StageName
    by: str
    is_waived: bool = False
    lasts: bool = False  # the waiver holds for later Plans and changes too
    reason: Text = ""
    independence: str | None = None
    attempt: int = 1
    score: float | None = None
    open_findings: list[str] = []  # the minor ones that came with the pass
