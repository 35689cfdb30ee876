"""Lays a Milestone's Tasks out in columns, each after all that it depends on."""

from __future__ import annotations

from collections import Counter
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from gitflow_state.values import Json

if TYPE_CHECKING:
    from gitflow_state.state.record_types import TaskJson


WIDTH, HEIGHT = 200, 76
_ACROSS, _DOWN, _MARGIN = WIDTH + 48, HEIGHT + 20, 2


def lay_out(tasks: list[TaskJson]) -> Json:
    """Each Task's corner, each dependency's SVG path, and the size of the whole."""
    members = {task["id"]: task for task in tasks}
    needs = {
        name: [other for other in task["dependsOn"] if other in members]
        for name, task in members.items()
    }
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError:  # two clones can each add one half of a cycle
        order = list(needs)
    columns: dict[str, int] = {}
    for name in order:
        columns[name] = 1 + max((columns.get(other, -1) for other in needs[name]), default=-1)
    filled: Counter[int] = Counter()
    corners: dict[str, tuple[int, int]] = {}
    for name in sorted(members, key=columns.__getitem__):
        corners[name] = (_MARGIN + columns[name] * _ACROSS, _MARGIN + filled[columns[name]] * _DOWN)
        filled[columns[name]] += 1
    return {
        "nodes": [{"task": members[name], "x": x, "y": y} for name, (x, y) in corners.items()],
        "edges": [
            _edge(corners[other], corners[name]) for name in members for other in needs[name]
        ],
        "width": max((x for x, _ in corners.values()), default=0) + WIDTH + _MARGIN,
        "height": max((y for _, y in corners.values()), default=0) + _DOWN,
    }


def _edge(start: tuple[int, int], end: tuple[int, int]) -> str:
    """Draw a dependency.

    One that skips a column runs in the gap below its row, where no box hides it.
    """
    (x, y) = (start[0] + WIDTH, start[1] + HEIGHT // 2)
    (end_x, end_y) = (end[0] - 2, end[1] + HEIGHT // 2)
    gap = _ACROSS - WIDTH
    path = f"M{x} {y}"
    if end_x - x > gap:
        lane = y + _DOWN // 2
        path += f"C{x + gap // 2} {y} {x + gap // 2} {lane} {x + gap} {lane}H{end_x - gap}"
        x, y = end_x - gap, lane
    return f"{path}C{x + gap // 2} {y} {x + gap // 3} {end_y} {end_x - 6} {end_y}H{end_x}"
