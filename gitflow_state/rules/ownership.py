"""Which Steps of a Plan can run at once, and whether two of them could own the same file."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from graphlib import TopologicalSorter
from itertools import combinations, product

from gitflow_state.git.patterns import is_literal, literal_prefix, matches
from gitflow_state.model.plan import PlanStep
from gitflow_state.model.task import Step

Steps = Sequence[PlanStep | Step]


def _names(pattern: str) -> tuple[str, ...]:
    """Split a pattern at its slashes. A plain path without an extension may be a directory."""
    names = pattern.split("/")
    if is_literal(pattern) and "." not in names[-1][1:]:
        return (*names, "**")
    return tuple(names)


def _names_meet(one: str, other: str) -> bool:
    if is_literal(one) or is_literal(other):
        return fnmatchcase(one, other) or fnmatchcase(other, one)
    starts = sorted(map(literal_prefix, (one, other)), key=len)
    ends = sorted((re.split(r"[*?\]\\]", name)[-1] for name in (one, other)), key=len)
    return starts[1].startswith(starts[0]) and ends[1].endswith(ends[0])


def may_overlap(one: str, other: str) -> bool:
    """Could one path match both patterns? Between two globs it errs towards yes."""
    left, right = _names(one), _names(other)

    @cache
    def meet(i: int, j: int) -> bool:
        if i == len(left) or j == len(right):
            return i == len(left) and j == len(right)
        if "**" in (left[i], right[j]):
            return meet(i + 1, j) or meet(i, j + 1) or meet(i + 1, j + 1)
        return _names_meet(left[i], right[j]) and meet(i + 1, j + 1)

    return matches(one, other) or matches(other, one) or meet(0, 0)


def shared_patterns(one: PlanStep | Step, other: PlanStep | Step) -> tuple[str, str] | None:
    return next((pair for pair in product(one.paths, other.paths) if may_overlap(*pair)), None)


def parallel_groups(steps: Steps) -> list[list[str]]:
    """The Steps' ids in waves: each wave needs only those before it."""
    order = TopologicalSorter({step.id: step.depends_on for step in steps})
    order.prepare()
    groups = []
    while ready := order.get_ready():
        groups.append(list(ready))
        order.done(*ready)
    return groups


def conflict(steps: Steps) -> str | None:
    """Describe two Steps that may own the same file, although neither waits for the other."""
    depends_on = {step.id: step.depends_on for step in steps}
    before: dict[str, set[str]] = {}
    for name in TopologicalSorter(depends_on).static_order():
        before[name] = set(depends_on[name]).union(*(before[other] for other in depends_on[name]))
    for one, other in combinations(steps, 2):
        is_ordered = one.id in before[other.id] or other.id in before[one.id]
        if not is_ordered and (pair := shared_patterns(one, other)):
            return (
                f"the independent Steps {one.id} and {other.id} overlap in ownership ({pair[0]} and"
                f" {pair[1]}): give them separate paths, or make one depend on the other"
            )
    return None
