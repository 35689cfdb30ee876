"""The plain words of a Task's gates, as lines. Whoever prints a line makes it inert."""

from gitflow_state.git.patterns import spelled
from gitflow_state.model.base import Approval
from gitflow_state.model.plan import Brief
from gitflow_state.model.task import ReviewOutcome, Task
from gitflow_state.values import Json, counted
from gitflow_state.wording import phrases


def approved(approval: Approval) -> str:
    return phrases.approved(approval.whole())


def check_lines(runs: list[Json]) -> list[str]:
    return [f"Checked: {phrases.checked(run)}" for run in runs]


def review_line(review: ReviewOutcome) -> str:
    return f"Reviewed: {phrases.reviewed(review.whole())}"


def setback_lines(task: Task) -> list[str]:
    return [f"{label}: {text}" for label, text in phrases.setbacks(task.whole())]


def labelled(label: str, values: list[str] | str | None) -> list[str]:
    return [f"{label}: {value}" for value in ([values] if isinstance(values, str) else values or []) if value]


def brief_lines(brief: Brief | None) -> list[str]:
    if brief is None:
        return []
    return [
        f"Goal: {brief.goal}",
        *labelled("In scope", brief.scope),
        *labelled("Out of scope", brief.out_of_scope),
        *labelled("Must hold", brief.acceptance),
        *labelled("Constraint", brief.constraints),
        *labelled("Unknown", [item.question + " (blocking)" * item.blocking for item in brief.unknowns]),
        *labelled("Success signal", brief.success_signal),
    ]


def _patterns(patterns: list[str]) -> str:
    return ", ".join(map(spelled, patterns))


def plan_lines(plan: Json) -> list[str]:
    lines = [
        f"Title: {plan['title']}",
        *labelled("Objective", plan["objective"]),
        *labelled("Done when", plan["acceptance"]),
        *labelled("Risk", plan["risks"]),
        *labelled("After", plan["dependsOn"]),
        *labelled("Priority", str(plan["priority"]) if plan["priority"] != 2 else None),
    ]
    previous: list[str] = []
    for step in plan["steps"]:
        order = "" if step["dependsOn"] == previous else f" (after {', '.join(step['dependsOn']) or 'nothing'})"
        lines += [f"Step {step['id']}: {step['title']}{order}", *labelled("  About", step["description"])]
        lines += [f"  May change: {_patterns(step['paths'])}", *labelled("  Runs", step["checks"])]
        previous = [step["id"]]
    impact = filter(None, (plan["knowledgeImpact"], plan["knowledgeImpactReason"]))
    return [
        *lines,
        *labelled("A repair may also change", _patterns(plan.get("repairPaths", []))),
        *labelled("Must not change", _patterns(plan["forbidden"])),
        *labelled("Runs at the end", plan["verify"]),
        *labelled("Knowledge impact", ", ".join(impact)),
        *labelled("Documents that must change", ", ".join(plan["knowledgeTargets"])),
        *labelled("Code graph", plan["graphUse"] if plan["graphUse"] == "code-aware" else None),
    ]


def authorization_lines(task: Task) -> list[str]:
    """The Brief and the whole Plan. After an amendment each line is marked as a diff marks it."""
    plan = plan_lines(task.plan())
    if task.previous_plan and (before := plan_lines(task.previous_plan)) != plan:
        import difflib

        marked = list(difflib.unified_diff(before, plan, n=len(before) + len(plan), lineterm=""))[3:]
        plan = ["The Plan has changed since it was authorized (- was, + is):", *(f"{m[0]} {m[1:]}" for m in marked)]
    last_yes = task.authorizations[-1].binds.get("knowledgeMapHash") if task.authorizations else None
    rebound = (
        task.knowledge_rebinds[-1].changed if task.knowledge_rebinds and last_yes != task.knowledge_map_hash else []
    )
    return [
        *brief_lines(task.brief),
        *plan,
        *labelled("Documents that may change", "" if task.targets_must_change else ", ".join(task.knowledge_targets)),
        *labelled("Documents that changed since the Plan was bound", ", ".join(rebound)),
        *labelled(f"Adopts from {task.branch}", task.adopted),
        *labelled("Already completed", ", ".join(step.id for step in task.steps if step.evidence)),
        *setback_lines(task),
    ]


def acceptance_lines(task: Task) -> list[str]:
    result = task.result
    assert result
    unlisted = result.files - len(result.stat)
    return [
        f"Title: {task.title}",
        *labelled("Objective", task.plan_objective),
        *labelled("Done when", task.acceptance_criteria),
        *labelled("Risk", task.risks),
        f"Change: {counted(len(result.commits), 'commit')} on {task.branch}, {counted(result.files, 'file')}"
        f" (git diff {result.base[:12]} {result.head[:12]})",
        *(f"  {stat.path} +{stat.added} -{stat.removed}" for stat in result.stat),
        *([f"  and {counted(unlisted, 'smaller change')}"] if unlisted else []),
        *labelled("Completed, but no change of it is left", [f"Step {name}" for name in task.lost_steps]),
        *(check_lines(phrases.last_checks(task.whole())) or ["Checked: nothing, as the Plan has no checks"]),
        *setback_lines(task),
        review_line(result.review),
    ]
