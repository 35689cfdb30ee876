"""Finds the run that a command means, by id, name, request or plan file, or begins one."""

import os
import re
from contextlib import nullcontext

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.formats import inputs
from gitflow_state.formats.inputs import Written
from gitflow_state.model.run import Mode, Run
from gitflow_state.model.task import WORKING, Task
from gitflow_state.rules import runs as run_rules
from gitflow_state.rules import stages, tasks
from gitflow_state.rules.knowledge import require_approved
from gitflow_state.state import local
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import digest, listed, numbered, slug
from gitflow_state.workspace import written_plans
from gitflow_state.workspace.planning import offer_plan, read_patterns

_LOOKS_LIKE_ID = re.compile(r"(?i)(TASK-|PIPE-)\w+|(?=.*\d)[0-9a-z]{6,26}")


def _linked(world: Snapshot, kind: str, key: str, mode: Mode | None) -> list[Run]:
    """List the runs with a link that this mode could mean: investigations are apart."""
    found = world.linked(Run, kind, key)
    return [run for run in found if mode is None or (run.mode == "debug") == (mode == "debug")]


def run_name(text: str) -> str:
    return slug(text) or "run"


def _named(world: Snapshot, text: str, mode: Mode | None) -> Run | Task | None:
    name = re.sub(r"(?i)^PLAN_", "", text)
    if re.fullmatch(r"[\w-]{1,50}", name) and (
        found := _linked(world, "run", name.lower().replace("_", "-"), mode)
    ):
        return found[0]
    if _LOOKS_LIKE_ID.fullmatch(text):
        return _by_id(world, text)
    return None


def _by_id(world: Snapshot, text: str) -> Run | Task:
    name = world.state.resolve(text)
    if name.startswith("PIPE-"):
        return world.get(Run, name)
    return world.get(Task, world.state.resolve(name, "TASK-"))


def find(ctx: Context, world: Snapshot, text: str | None, mode: Mode | None = None) -> Run | Task:
    """What `text` names; else the current branch's run; else the only one.

    A Task is returned if it has no run.
    """
    own = world.state.branch_entry(ctx.repo.branch) if mode != "debug" else None
    here = own and world.get(Task, own["id"])
    if text is not None:
        found = _named(world, text, mode) or _by_id(world, text)
    elif here and (here.run_id or (mode == "implement" and here.status in WORKING)):
        found = here
    else:
        found = _only(ctx, world, mode)
    if isinstance(found, Task) and found.run_id:
        return world.get(Run, found.run_id)
    return found


def _only(ctx: Context, world: Snapshot, mode: Mode | None) -> Run | Task:
    every = _linked(world, "run", "", mode)
    runs = [run for run in every if not run.is_delivered and run.status == "open"] or every
    if len(runs) > 1:
        names = listed((run.name for run in runs), 5)
        raise BadInput(
            "ambiguous_id", f"this could mean the runs {names}", hint="name one with --id"
        )
    if runs:
        return runs[0]
    if mode == "implement":
        return ctx.task(world, None, *WORKING)
    raise Refusal(
        "nothing_open",
        "no run is open",
        hint=f'begin one with `git workflow run {mode or "cook"} "TEXT"`',
    )


def _begin(tx: Transaction, mode: Mode, request: str, task: Task | None, name: str | None) -> Run:
    wanted = run_name(name or (task.title if task else request))
    free = next(
        candidate for candidate in numbered(wanted) if not tx.state.linked("run", candidate)
    )
    if name and free != wanted:
        raise BadInput(
            "name_taken",
            f"an open run is named {wanted}",
            hint=f"resume it with --id {wanted}, or rename this",
        )
    run = run_rules.begin(free, mode, request, task, tx)
    local.trust(tx.repo, run.request_hash())
    return run


def _from_text(tx: Transaction, mode: Mode, text: str, name: str | None) -> Run | Task:
    try:
        if found := _named(tx, text, mode):
            return found
    except BadInput as error:
        if error.code != "unknown_id" or text.upper().startswith(("TASK-", "PIPE-")):
            raise
    if same := [
        run
        for run in _linked(tx, "request", digest(text), mode)
        if not name or run.name == run_name(name)
    ]:
        return same[0]
    if mode == "implement":
        raise BadInput(
            "unknown_run",
            f"no open run, Task or plan file is called '{text[:100]}'",
            hint=(
                "`git workflow status` lists the Tasks; `git workflow run cook TEXT` begins from a"
                " sentence"
            ),
        )
    require_approved(tx.knowledge)
    if mode == "debug":
        task = None
    else:
        task = tasks.draft(text.partition("\n")[0][:100], tx)
    return _begin(tx, mode, text, task, name)


def _from_file(tx: Transaction, path: str, written: Written, name: str | None) -> Run | Task:
    """Find the run that began from this file; else the open Task with its title; else begin a run,
    whose panel reviews the file's Plan. If that lacks paths, the planner completes it first.
    """
    key = digest(os.path.relpath(os.path.realpath(path), tx.repo.directory))
    plan, lacking = written_plans.parsed(written)
    task = _task_of_file(tx, path, key, plan.title) or tasks.draft(plan.title, tx)
    run = stages.run_of(task, tx)
    if not run and task.gate and task.steps and not task.authorizations:
        tasks.withdraw_plan(task, tx)  # the panel comes before the first authorization
    if run and run.offered and run.offered.dump() == plan.dump():
        return run
    if written.text and task.plan_text == written.text and (run or task.status != "draft"):
        return task
    if task.knowledge_map_hash and task.status != "draft":
        steps = read_patterns(tx, task, plan).steps
        if [step.dump() for step in steps] != task.plan()["steps"]:
            raise Refusal(
                "plan_differs",
                f"{path} is not the Plan that {task.id} has",
                hint=(
                    f"amend it with `git workflow task plan --id {task.id} --plan FILE`, or run it"
                    " by --id"
                ),
            )
        return task
    require_approved(tx.knowledge)
    run = run or _begin(tx, "implement", plan.title, task, name)
    written_plans.keep_text(tx, task, written)
    if not written_plans.hold_if_incomplete(tx, task, written, plan, lacking):
        offer_plan(tx, task, plan)
    run_rules.name_plan_file(run, key)
    return run


def _task_of_file(tx: Transaction, path: str, key: str, title: str) -> Task | None:
    known = [run.task_id for run in _linked(tx, "plan-file", key, "implement") if run.task_id]
    if not known:
        titled = (entry["id"] for entry in tx.state.entries() if entry["title"] == title)
        known = [name for name in titled if name.startswith("TASK-")]
    if len(known) > 1:
        raise BadInput(
            "ambiguous_id", f"{path} could mean {listed(known, 3)}", hint="name one with --id"
        )
    return tx.get(Task, known[0]) if known else None


def find_or_begin(
    ctx: Context,
    mode: Mode,
    text: str | None,
    record_id: str | None,
    name: str | None,
    plan_file: str | None,
) -> Run | Task:
    """Return the run that a command means.

    A Task comes back only if a new run would void its open gate.
    """
    if (
        mode == "implement"
        and text
        and (os.path.isfile(text) or os.path.isfile(os.path.join(text, "plan.md")))
    ):
        plan_file = text
    reading = inputs.plan_from(plan_file) if plan_file else nullcontext()
    with reading as written, ctx.transaction("run") as tx:
        if plan_file and written:
            found = _from_file(tx, plan_file, written, name)
        elif text and not record_id:
            found = _from_text(tx, mode, text, name)
        else:
            found = find(ctx, tx, record_id or name, mode)
        if isinstance(found, Run):
            run = found
        elif found.run_id:
            run = tx.get(Run, found.run_id)
        else:
            tasks.require_open(found)
            if found.gate:
                return found
            goal = found.brief.goal if found.brief else found.title
            run = _begin(tx, mode, text or goal, found, name)
        task = run_rules.task_of(run, tx)
        ctx.expect(task or run)
        if text and record_id:
            run_rules.add_words(run, text)
        _require_mode(run, task, mode)
    return run


def _require_mode(run: Run, task: Task | None, mode: Mode) -> None:
    if (mode == "debug") != (task is None):
        raise BadInput(
            "wrong_mode",
            f"{run.name} is no run of {mode}",
            hint=f"use `git workflow run {run.mode}`",
        )
    has_plan = run.offered or run.plan_file or (task and task.authorizations)
    if mode == "implement" and task and task.status == "draft" and not has_plan:
        hint = f"run `git workflow run plan --id {task.id}` first, and have its Plan authorized"
        raise Refusal("not_authorized", f"{task.id} has no authorized Plan", hint=hint)
