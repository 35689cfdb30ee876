"""The stages that a Task in a run must go through, and a person's waivers of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitflow_state.model.stage import Stage, StageName
from gitflow_state.model.task import Task
from gitflow_state.rules.world import World

if TYPE_CHECKING:
    from gitflow_state.model.run import Run


def run_of(task: Task, world: World) -> Run | None:
    if task.run_id is None:
        return None
    from gitflow_state.model.run import Run  # 2 ms, which only a Task in a run should pay

    return world.get(Run, task.run_id)


def record(task: Task, stage: Stage) -> None:
    task.stages = [*(one for one in task.stages if one.name != stage.name), stage]


def has(task: Task, name: StageName) -> bool:
    """Has this stage been passed or waived, for the Plan or the work as it stands?"""
    return any(stage.name == name for stage in task.stages)


def is_waived(task: Task, name: StageName) -> bool:
    return any(stage.name == name and stage.lasts for stage in task.stages)


def pass_over(task: Task, name: StageName, by: str, reason: str) -> None:
    """Record that a person's decision has taken the place of a stage, this once."""
    if not has(task, name):
        record(task, Stage(name=name, by=by, is_waived=True, reason=reason))


def lapse(task: Task, *names: StageName) -> None:
    """Forget how these stages ended, since what they judged will change."""
    task.stages = [stage for stage in task.stages if stage.lasts or stage.name not in names]


def is_being_planned(task: Task, world: World) -> bool:
    """Has its run a spec or a Plan still to write or to review?"""
    run = run_of(task, world)
    return bool(run and run.stage)


def needs_panel(task: Task, world: World) -> bool:
    run = run_of(task, world)
    return bool(run and run.delivers and not has(task, "panel"))


def needs_qa(task: Task, world: World) -> bool:
    run = run_of(task, world)
    return bool(run and run.delivers and not run.is_delivered and not is_waived(task, "qa"))
