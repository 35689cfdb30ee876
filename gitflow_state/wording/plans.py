"""A Brief and a Plan."""

from __future__ import annotations

from gitflow_state.git.patterns import spelled
from gitflow_state.values import counted
from gitflow_state.wording.labels import Field, as_lines, labelled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import (
        BriefJson,
        CriterionJson,
        PlanJson,
        PlanStepJson,
        TaskJson,
        UnknownJson,
    )


USUAL_PRIORITY = 2
_LONGEST_ABOUT, _MOST_ABOUT_LINES, _OPENING = 600, 8, 160


def brief_fields(brief: BriefJson | None) -> list[Field]:
    if not brief:
        return []
    return [
        ("Goal", brief["goal"]),
        *labelled("In scope", brief["scope"]),
        *labelled("Out of scope", brief["outOfScope"]),
        *labelled("Must hold", brief["acceptance"]),
        *labelled("Constraint", brief["constraints"]),
        *labelled("Unknown", [_unknown(item) for item in brief["unknowns"]]),
        *labelled("Success signal", brief["successSignal"]),
    ]


def _unknown(item: UnknownJson) -> str:
    if item["blocking"]:
        return f"{item['question']} (blocking)"
    return item["question"]


def _patterns(patterns: list[str]) -> str:
    return ", ".join(map(spelled, patterns))


def criterion_text(criterion: str | CriterionJson) -> str:
    if isinstance(criterion, str):
        return criterion
    return f"{criterion['text']} (test: {criterion['test']})"


def aim_fields(
    objective: str | None, criteria: list[str | CriterionJson], risks: list[str]
) -> list[Field]:
    return [
        *labelled("Objective", objective),
        *labelled("Done when", [criterion_text(criterion) for criterion in criteria]),
        *labelled("Risk", risks),
    ]


def _priority_fields(priority: int) -> list[Field]:
    if priority == USUAL_PRIORITY:
        return []
    return [("Priority", str(priority))]


def _term_fields(plan: PlanJson | TaskJson) -> list[Field]:
    """Tell what holds for all Steps. The authorization gate and `show` both have it."""
    budget = plan.get("tokenBudget")
    return [
        *labelled("A repair may also change", _patterns(plan.get("repairPaths", []))),
        *labelled("Must not change", _patterns(plan["forbidden"])),
        *labelled("Runs at the end", plan["verify"]),
        *labelled("Token budget", f"{budget:,}" if budget else None),
    ]


def _opening(description: str) -> str:
    """Cut a description that runs to pages, as those of agents' plans do, to its first words."""
    if len(description) <= _LONGEST_ABOUT and description.count("\n") < _MOST_ABOUT_LINES:
        return description
    start = " ".join(description.partition("```")[0][:_OPENING].split())
    lines = counted(description.count("\n") + 1, "line")
    return f"{start}... ({lines}, which `git workflow show` has)"


def step_fields(steps: list[PlanStepJson]) -> list[Field]:
    found = []
    previous: list[str] = []
    for step in steps:
        title = step["title"]
        if step["dependsOn"] != previous:
            title += f" (after {', '.join(step['dependsOn']) or 'nothing'})"
        found.append((f"Step {step['id']}", title))
        found += labelled("  About", _opening(step["description"]))
        found.append(("  May change", _patterns(step["paths"])))
        found += labelled("  Runs", step["checks"])
        previous = [step["id"]]
    return found


def plan_lines(plan: PlanJson) -> list[str]:
    """Tell a whole Plan, as its gate shows it."""
    impact = filter(None, (plan["knowledgeImpact"], plan["knowledgeImpactReason"]))
    fields = [
        ("Title", plan["title"]),
        *aim_fields(plan["objective"], plan["acceptance"], plan["risks"]),
        *labelled("After", plan["dependsOn"]),
        *_priority_fields(plan["priority"]),
        *step_fields(plan["steps"]),
        *_term_fields(plan),
        *labelled("Knowledge impact", ", ".join(impact)),
        *labelled("Documents that must change", ", ".join(plan["knowledgeTargets"])),
    ]
    if plan["graphUse"] == "code-aware":
        fields.append(("Code graph", "code-aware"))
    return as_lines(fields)


def plan_statements(plan: PlanJson) -> list[str]:
    """Tell a Plan in lines that each stand alone, so that two Plans can be compared by line."""
    bare: PlanJson = {**plan, "steps": [], "forbidden": [], "repairPaths": []}
    fields = [
        *labelled("A repair may also change", list(map(spelled, plan.get("repairPaths", [])))),
        *labelled("Must not change", list(map(spelled, plan["forbidden"]))),
    ]
    for step in plan["steps"]:
        name = f"Step {step['id']}"
        fields += [
            (name, step["title"]),
            *labelled(f"{name} is about", step["description"]),
            *labelled(f"{name} comes after", ", ".join(step["dependsOn"])),
            *labelled(f"{name} may change", list(map(spelled, step["paths"]))),
            *labelled(f"{name} runs", step["checks"]),
        ]
    return plan_lines(bare) + as_lines(fields)


def checklist_fields(task: TaskJson) -> list[Field]:
    return labelled("Each Step may also change the file that lists it", task["checklist"])


def plan_fields(task: TaskJson) -> list[Field]:
    """Tell a Task's Brief, and its Plan without the Steps."""
    objective = task["planObjective"]
    if task["brief"] and objective == task["brief"]["goal"]:
        objective = None
    return [
        *brief_fields(task["brief"]),
        *aim_fields(objective, task["acceptanceCriteria"], task["risks"]),
        *_priority_fields(task["priority"]),
        *_term_fields(task),
        *labelled("Documents", ", ".join(task["knowledgeTargets"])),
        *labelled("Imported from", task["origin"]),
        *checklist_fields(task),
        *labelled("Its text", task["planText"] and "`git workflow task export --format text`"),
    ]
