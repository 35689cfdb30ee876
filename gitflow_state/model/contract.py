"""The contract that a worker prints, and what each worker's must hold."""

from functools import cache
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, StringConstraints

from gitflow_state.model.base import Model
from gitflow_state.model.plan import Brief, Plan
from gitflow_state.model.review import MOST_FINDINGS, Claim, Decision, Words
from gitflow_state.values import Json

Worker = Literal[
    "create-spec", "review-spec", "create-plan", "review-plan",
    "implement-plan", "review-implement", "qa-automation", "debug-investigator",
]  # fmt: skip
PERSONAS = {"senior_developer": 0.3, "system_architecture": 0.3, "senior_pm": 0.2, "senior_uiux_designer": 0.2}
MOST_BYTES = 256 << 10

_COMMON = ("status", "report", "blockers", "questions", "criticalImpact", "uncertain", "scopeViolation")
_OWN: dict[str, tuple[str, ...]] = {
    "create-spec": ("spec",), "create-plan": ("plan",), "implement-plan": ("decisions",),
    "qa-automation": ("findings",), "debug-investigator": ("findings", "fixScope"),
}  # fmt: skip


class Reported(Claim):
    model_config = ConfigDict(extra="ignore")


class Contract(Model):
    """What a worker answers. FAIL needs a blocker, and WAITING_USER a question."""

    model_config = ConfigDict(extra="ignore")

    status: Literal["PASS", "FAIL", "NEEDS_REVISION", "WAITING_USER"]
    report: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] = Field(
        description="Markdown for people."
    )
    blockers: list[Words] = Field(default=[], max_length=100)
    questions: list[Words] = Field(default=[], max_length=100)
    critical_impact: bool = Field(default=False, description="The design of the Plan itself is affected.")
    uncertain: bool = Field(default=False, description="A person should choose between the ways forward.")
    scope_violation: bool = Field(default=False, description="The work needs, or made, a change outside its paths.")
    spec: Brief | None = None
    plan: Plan | None = None
    score: float | None = Field(default=None, ge=0, le=10, allow_inf_nan=False)
    findings: list[Reported] = Field(default=[], max_length=MOST_FINDINGS)
    decisions: list[Decision] = Field(default=[], max_length=4 * MOST_FINDINGS)
    fix_scope: str | None = Field(default=None, max_length=1000, description="The fix, as one sentence to plan from.")

    def fault(self, worker: Worker, persona: str | None) -> str | None:
        """What the schema cannot say: why this is no contract of that worker."""
        reviews = worker.startswith("review-")
        significant = [finding for finding in self.findings if finding.is_significant]
        if self.status == "FAIL" and not self.blockers and not significant:
            return "FAIL needs a blocker"
        if self.status == "WAITING_USER":
            return None if self.questions else "WAITING_USER needs a question"
        if self.status == "PASS" and (significant or self.blockers) and reviews:
            return f"it approves, yet carries a {significant[0].severity + ' finding' if significant else 'blocker'}"
        if persona and self.score is None:
            return "a persona's contract needs a score"
        product = worker.removeprefix("create-")
        if self.status == "PASS" and product != worker and getattr(self, product) is None:
            return f"a PASS of {worker} needs `{product}`"
        return None


@cache
def schema_for(worker: Worker) -> Json:
    """The published schema of a contract, cut down to the fields that this worker fills in."""
    whole = Contract.model_json_schema()
    own = {name: whole["properties"][name] for name in (*_COMMON, *_OWN.get(worker, ("score", "findings")))}
    used: Json = {}
    while more := {n: d for n, d in whole["$defs"].items() if n not in used and f"/{n}'" in repr([own, used])}:
        used |= more
    return {**whole, "properties": own, "$defs": used}
