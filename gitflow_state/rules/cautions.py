"""The cautions that follow from a Task's record alone, and the agent's reasons for any."""

from typing import get_args

from gitflow_state.errors import BadInput
from gitflow_state.git.patterns import matches
from gitflow_state.model.evidence import Caution, CautionKind
from gitflow_state.model.project import StandingRule
from gitflow_state.model.task import Task
from gitflow_state.values import listed

KINDS: tuple[CautionKind, ...] = get_args(CautionKind)
_ANY_PATHS = ("a", "b/c.d", ".e/f/g.h")  # a pattern that matches these is taken to match all


def _wide(patterns: list[str]) -> list[str]:
    return [one for one in patterns if all(matches(one, path) for path in _ANY_PATHS)]


def of_rules(rules: list[StandingRule]) -> list[Caution]:
    """Name each standing rule under which anything may land with no one asked."""
    return [
        Caution(
            kind="wide_scope",
            why=f"under the rule {rule.name}, a change to nearly any file lands with no one asked",
            paths=wide,
        )
        for rule in rules
        if rule.accept == "automatic" and (wide := _wide(rule.paths))
    ]


def of_plan(task: Task) -> list[Caution]:
    if not (wide := _wide(task.all_paths())):
        return []
    why = "the Plan may change every file"
    if task.forbidden:
        why += f" but {listed(task.forbidden, 5)}"
    return [Caution(kind="wide_scope", why=why, paths=wide)]


def _disputed(task: Task) -> list[Caution]:
    points: dict[str, str] = {}
    for incident in task.history:
        finding = incident.text.partition(" (")[0]
        if incident.kind == "dispute" and incident.is_major:
            points[finding] = f"the author rejected the major finding {incident.text}"
        elif incident.kind == "concession":
            points.pop(finding, None)
        elif incident.kind == "unanswered" and incident.is_major:
            points[finding] = f"no one answered the finding {incident.text}"
        elif incident.change and task.work and incident.change == task.work.identity:
            points[finding] = f"nothing has changed since {incident.by} rejected {incident.text}"
    found = list(points.values())
    if task.review:
        found += [f"the approval left the finding {line}" for line in task.review.open_findings]
    if not found:
        return []
    return [Caution(kind="disputed", why="; ".join(found), paths=[])]


def standing(task: Task) -> list[Caution]:
    """List all of a Task's cautions as it stands, gravest first, each with the agent's claim."""
    return _completed(task, task.cautions)


def _completed(task: Task, found: list[Caution]) -> list[Caution]:
    """Add the record's own cautions, and sort. A claim holds while its caution says the same."""
    measured = [one for one in found if one.kind not in ("disputed", "wide_scope")]
    cautions = [*measured, *_disputed(task), *of_plan(task)]
    claims = {(one.kind, one.why): one.claim for one in task.cautions}
    return [
        one.model_copy(update={"claim": claims.get((one.kind, one.why), "")})
        for one in sorted(cautions, key=lambda one: KINDS.index(one.kind))
    ]


def record(task: Task, measured: list[Caution]) -> None:
    """Take what was found in the Task's work, in place of what was found before."""
    task.cautions = _completed(task, measured)


def explain(task: Task, kind: str, claim: str) -> None:
    """Put the agent's reason beside a caution."""
    task.cautions = standing(task)
    for caution in task.cautions:
        if caution.kind == kind:
            caution.claim = claim
            return
    kinds = listed(caution.kind for caution in task.cautions) or "none"
    raise BadInput("no_such_caution", f"the Task has no caution {kind}", hint=f"it has {kinds}")
