"""Finds the run that a command means, by id, name, request or plan file, or begins one."""

import os
import re
from itertools import count

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.formats import inputs
from gitflow_state.model.base import new_id
from gitflow_state.model.contract import Worker
from gitflow_state.model.plan import Plan
from gitflow_state.model.run import Mode, Run
from gitflow_state.model.task import WORKING, Task
from gitflow_state.rules import ownership, tasks
from gitflow_state.rules import runs as rules
from gitflow_state.rules.knowledge import require_approved
from gitflow_state.state import local
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import digest, listed
from gitflow_state.workspace.planning import give_plan, read_patterns

_REACH = {"spec": 0, "plan": 1, "implement": 2, "cook": 2, "debug": 0}
_LOOKS_LIKE_ID = re.compile(r"(?i)(TASK-|PIPE-)\w+|(?=.*\d)[0-9a-z]{6,26}")


def slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower())[:40].strip("-") or "run"


def _linked(world: Snapshot, kind: str, key: str, mode: Mode | None) -> list[Run]:
    found = (world.get(Run, name) for name in world.state.linked(kind, key))
    return [run for run in found if mode is None or (run.mode == "debug") == (mode == "debug")]


def _named(world: Snapshot, text: str, mode: Mode | None) -> Run | Task | None:
    name = re.sub(r"(?i)^PLAN_", "", text)
    if re.fullmatch(r"[\w-]{1,50}", name) and (found := _linked(world, "run", name.lower().replace("_", "-"), mode)):
        return found[0]
    return _by_id(world, text) if _LOOKS_LIKE_ID.fullmatch(text) else None


def _by_id(world: Snapshot, text: str) -> Run | Task:
    name = world.state.resolve(text)
    return world.get(Run, name) if name.startswith("PIPE-") else world.get(Task, world.state.resolve(name, "TASK-"))


def find(ctx: Context, world: Snapshot, text: str | None, mode: Mode | None = None) -> Run | Task:
    """What `text` names; else the current branch's run; else the only one. A Task is returned if it has no run."""
    own = world.state.branch_entry(ctx.repo.branch) if mode != "debug" else None
    here = own and world.get(Task, own["id"])
    if text is not None:
        found = _named(world, text, mode) or _by_id(world, text)
    elif here and (here.run_id or (mode == "implement" and here.status in WORKING)):
        found = here
    else:
        found = _only(ctx, world, mode)
    return world.get(Run, found.run_id) if isinstance(found, Task) and found.run_id else found


def _only(ctx: Context, world: Snapshot, mode: Mode | None) -> Run | Task:
    every = _linked(world, "run", "", mode)
    runs = [run for run in every if not run.is_delivered and run.status == "open"] or every
    if len(runs) > 1:
        names = listed((run.name for run in runs), 5)
        raise BadInput("ambiguous_id", f"this could mean the runs {names}", hint="name one with --id")
    if runs:
        return runs[0]
    if mode == "implement":
        return ctx.task(world, None, *WORKING)
    raise Refusal("nothing_open", "no run is open", hint=f'begin one with `git workflow run {mode or "cook"} "TEXT"`')


def _new(tx: Transaction, mode: Mode, request: str, task: Task | None, name: str | None) -> Run:
    stem = slug(name or (task.title if task else request))
    free = next(n for number in count(1) if not tx.state.linked("run", n := stem + f"-{number}" * (number > 1)))
    if name and free != stem:
        raise BadInput("name_taken", f"an open run is named {stem}", hint=f"resume it with --id {stem}, or rename this")
    fields = {"id": new_id("PIPE-"), "projectId": tx.project.project_id, "name": free, "request": request, "mode": mode}
    run = Run.parse(fields, "request")
    local.trust(tx.repo, run.request_hash())
    if task is None:
        run.stage = "debug-investigator"
    else:
        run.task_id, task.run_id = task.id, run.id
        needs_spec = mode == "spec" or (task.brief is None and (mode == "cook" or rules.uncovered(request)))
        run.stage = None if task.gate else "create-spec" if needs_spec else "create-plan"
    tx.add(run)
    return run


def _from_text(tx: Transaction, mode: Mode, text: str, name: str | None) -> Run | Task:
    try:
        if found := _named(tx, text, mode):
            return found
    except BadInput as error:
        if error.code != "unknown_id" or text.upper().startswith(("TASK-", "PIPE-")):
            raise
    if same := [run for run in _linked(tx, "request", digest(text), mode) if not name or run.name == slug(name)]:
        return same[0]
    if mode == "implement":
        raise BadInput(
            "unknown_run",
            f"no open run, Task or plan file is called '{text[:100]}'",
            hint="`git workflow status` lists the Tasks; `git workflow run cook TEXT` begins from a sentence",
        )
    require_approved(tx.knowledge)
    task = None if mode == "debug" else tasks.draft(text.partition("\n")[0][:100], tx)
    return _new(tx, mode, text, task, name)


def _from_file(tx: Transaction, path: str, value: object, name: str | None) -> Run | Task:
    """The run that began from this file; else the open Task with its title; else a new Task with its Plan."""
    key, plan = digest(os.path.relpath(os.path.realpath(path), tx.repo.directory)), Plan.parse(value, "Plan")
    known = [run.task_id for run in _linked(tx, "plan-file", key, "implement") if run.task_id]
    known = known or [e["id"] for e in tx.state.entries() if e["title"] == plan.title and e["id"].startswith("TASK-")]
    if len(known) > 1:
        raise BadInput("ambiguous_id", f"{path} could mean {listed(known, 3)}", hint="name one with --id")
    if known:
        task = tx.get(Task, known[0])
        if task.steps and [step.dump() for step in read_patterns(tx, task, plan).steps] != task.plan()["steps"]:
            raise Refusal(
                "plan_differs",
                f"{path} is not the Plan that {task.id} has",
                hint=f"amend it with `git workflow task plan --id {task.id} --plan FILE`, or run it by --id",
            )
        if task.steps:
            return task
    task = tx.get(Task, known[0]) if known else tasks.draft(plan.title, tx)
    if overlap := ownership.conflict(read_patterns(tx, task, plan).steps):
        raise BadInput("ownership_overlap", overlap, hint="correct the Plan, and run the command again")
    give_plan(tx, task, plan)
    run = tx.get(Run, task.run_id) if task.run_id else _new(tx, "implement", plan.title, task, name)
    run.plan_file = key
    return run


def find_or_begin(
    ctx: Context, mode: Mode, text: str | None, record_id: str | None, name: str | None, plan_file: str | None
) -> Run | Task:
    """A Task comes back only if it has no run and one would void its open gate."""
    if mode == "implement" and text and any(map(os.path.isfile, (text, os.path.join(text, "plan.md")))):
        plan_file = text
    plan = inputs.read_plan(plan_file) if plan_file else None
    with ctx.transaction("run") as tx:
        if plan_file:
            found = _from_file(tx, plan_file, plan, name)
        elif text and not record_id:
            found = _from_text(tx, mode, text, name)
        else:
            found = find(ctx, tx, record_id or name, mode)
        if isinstance(found, Task) and not found.run_id:
            tasks.require_open(found)
            if found.gate:
                return found
            found = _new(tx, mode, text or (found.brief.goal if found.brief else found.title), found, name)
        run = found if isinstance(found, Run) else tx.get(Run, found.run_id or "")
        task = rules.task_of(run, tx)
        ctx.expect(task or run)
        if text and record_id and text not in (run.request, *run.answers):  # more words for a run that exists
            run.answers.append(text[:100_000])
        if (mode == "debug") != (task is None):
            raise BadInput("wrong_mode", f"{run.name} is no run of {mode}", hint=f"use `git workflow run {run.mode}`")
        if mode == "implement" and task and task.status == "draft":
            hint = f"run `git workflow run plan --id {task.id}` first, and have its Plan authorized"
            raise Refusal("not_authorized", f"{task.id} has no authorized Plan", hint=hint)
    return run


def aim(run: Run, mode: Mode, jobs: int | None, worktree: bool, launched: list[Worker]) -> None:
    """A later command may take a run further, never back. Its options hold until another changes them."""
    run.mode = mode if _REACH[mode] > _REACH[run.mode] else run.mode
    run.most_jobs, run.worktree, run.launched = jobs or run.most_jobs, worktree or run.worktree, launched
