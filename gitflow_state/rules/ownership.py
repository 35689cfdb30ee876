"""Which Steps of a Plan can run at once, and whether two of them could own the same file."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from graphlib import TopologicalSorter
from itertools import combinations, product

from gitflow_state.git.patterns import literal_prefix, matches
from gitflow_state.model.plan import PlanStep
from gitflow_state.model.task import Step

Steps = Sequence[PlanStep | Step]


def _names(pattern: str) -> tuple[str, ...]:
    """A plain path without an extension may be a directory, and then owns all below it."""
    names = pattern.split("/")
    return (*names, "**") if literal_prefix(pattern) == pattern and "." not in names[-1][1:] else tuple(names)


def _names_meet(one: str, other: str) -> bool:
    if literal_prefix(one) == one or literal_prefix(other) == other:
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


def shared(one: PlanStep | Step, other: PlanStep | Step) -> tuple[str, str] | None:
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
    """Two Steps of which neither waits for the other must own different paths."""
    by_id, before = {step.id: step for step in steps}, dict[str, set[str]]()
    for name in (name for group in parallel_groups(steps) for name in group):
        before[name] = set(by_id[name].depends_on).union(*(before[other] for other in by_id[name].depends_on))
    for one, other in combinations(steps, 2):
        if one.id not in before[other.id] and other.id not in before[one.id] and (pair := shared(one, other)):
            return (
                f"the independent Steps {one.id} and {other.id} overlap in ownership ({pair[0]} and {pair[1]}):"
                " give them separate paths, or make one depend on the other"
            )
    return None
