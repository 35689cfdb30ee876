"""The contract that a worker prints, and what each worker's must hold."""

import json
from functools import cache
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, StringConstraints

from gitflow_state.model.base import Model
from gitflow_state.model.plan import Brief, Plan
from gitflow_state.model.review import MOST_FINDINGS, Claim, Decision, Words
from gitflow_state.model.tokens import Tokens
from gitflow_state.values import Json

Worker = Literal[
    "create-spec",
    "review-spec",
    "create-plan",
    "review-plan",
    "implement-plan",
    "review-implement",
    "qa-automation",
    "debug-investigator",
]
PERSONAS = {
    "senior_developer": 0.3,
    "system_architecture": 0.3,
    "senior_pm": 0.2,
    "senior_uiux_designer": 0.2,
}
MOST_BYTES = 256 << 10

_COMMON = (
    "status",
    "report",
    "blockers",
    "questions",
    "criticalImpact",
    "uncertain",
    "scopeViolation",
)
_OWN: dict[str, tuple[str, ...]] = {
    "create-spec": ("spec",),
    "create-plan": ("plan",),
    "implement-plan": ("decisions",),
    "qa-automation": ("findings",),
    "debug-investigator": ("findings", "fixScope"),
}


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
    critical_impact: bool = Field(
        default=False, description="The design of the Plan itself is affected."
    )
    uncertain: bool = Field(
        default=False, description="A person should choose between the ways forward."
    )
    scope_violation: bool = Field(
        default=False, description="The work needs, or made, a change outside its paths."
    )
    spec: Brief | None = None
    plan: Plan | None = None
    score: float | None = Field(default=None, ge=0, le=10, allow_inf_nan=False)
    findings: list[Reported] = Field(default=[], max_length=MOST_FINDINGS)
    decisions: list[Decision] = Field(default=[], max_length=4 * MOST_FINDINGS)
    fix_scope: str | None = Field(
        default=None, max_length=1000, description="The fix, as one sentence to plan from."
    )

    tokens: Tokens | None = Field(default=None, description="What a runner command has used.")

    def fault(self, worker: Worker, persona: str | None) -> str | None:
        """Say why this is no contract of that worker, where the schema cannot."""
        significant = [finding for finding in self.findings if finding.is_significant]
        if self.status == "FAIL" and not self.blockers and not significant:
            return "FAIL needs a blocker"
        if self.status == "WAITING_USER":
            if self.questions:
                return None
            return "WAITING_USER needs a question"
        if self.status == "PASS" and worker.startswith("review-"):
            if significant:
                return f"it approves, yet carries a {significant[0].severity} finding"
            if self.blockers:
                return "it approves, yet carries a blocker"
        if persona and self.score is None:
            return "a persona's contract needs a score"
        if self.status == "PASS" and worker == "create-spec" and self.spec is None:
            return "a PASS of create-spec needs `spec`"
        if self.status == "PASS" and worker == "create-plan":
            if self.plan is None:
                return "a PASS of create-plan needs `plan`"
            if lacking := _lacking(self.plan):
                return f"its plan lacks {', '.join(lacking)}"
        return None


def _lacking(plan: Plan) -> list[str]:
    """List what a planner's Plan must have, although one that is written by hand need not."""
    parts = {
        "`objective`": plan.objective,
        "`acceptance`": any(plan.acceptance),
        "`risks`": any(plan.risks),
        "`verify` or a Step's `checks`": plan.verify or any(step.checks for step in plan.steps),
    }
    return [name for name, given in parts.items() if not given]


@cache
def schema_for(worker: Worker) -> Json:
    """Cut the published schema of a contract down to the fields that this worker fills in."""
    whole = Contract.model_json_schema()
    names = (*_COMMON, *_OWN.get(worker, ("score", "findings")))
    properties = {name: whole["properties"][name] for name in names}
    return {**whole, "properties": properties, "$defs": _referenced(properties, whole["$defs"])}


def _referenced(schema: Json, definitions: Json) -> Json:
    """Keep the definitions that a schema refers to, directly or through others."""
    used: Json = {}
    while True:
        text = json.dumps([schema, used])
        more = {
            name: one
            for name, one in definitions.items()
            if name not in used and f'"#/$defs/{name}"' in text
        }
        if not more:
            return used
        used |= more
