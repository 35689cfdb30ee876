"""Writes a Task's Plan and its workers' reports and contracts as a folder of files."""

import json
from pathlib import Path

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput
from gitflow_state.formats import plan_writer
from gitflow_state.git.repo import Repo
from gitflow_state.model.contract import PERSONAS, Contract, Worker
from gitflow_state.model.run import Job, Run
from gitflow_state.model.task import Step, Task
from gitflow_state.pipeline.lookup import run_name
from gitflow_state.rules import ownership, review_panel
from gitflow_state.state import reports
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json, inert

_NUMBERS: dict[Worker, int] = {
    "create-spec": 0,
    "review-spec": 0,
    "create-plan": 1,
    "review-plan": 2,
    "implement-plan": 3,
    "review-implement": 4,
    "qa-automation": 5,
}
_WORST_FIRST = ("FAIL", "WAITING_USER", "NEEDS_REVISION", "PASS")


def _phase(number: int, step: Step) -> str:
    parts = [f"# Phase {number}: {inert(step.title)}\n\n"]
    if step.description:
        parts.append(f"{step.description}\n\n")
    sections = []
    for name, items in (
        ("Depends on", step.depends_on),
        ("Owned files", step.paths),
        ("Checks", step.checks),
    ):
        if items:
            sections.append(
                f"## {name}\n\n" + "".join(f"- `` {inert(item)} ``\n" for item in items)
            )
    return "".join(parts) + "\n".join(sections)


def _manifests(task: Task, run: Run | None) -> dict[str, Json]:
    steps, jobs = task.planned_steps, run.jobs if run else []
    measured = {"id", "worker", "persona", "step", "attempt", "status", "cause", "duration_ms"}
    return {
        "ownership": {step.id: step.paths for step in steps},
        "dependency-graph": {
            "nodes": [step.id for step in steps],
            "edges": [[before, step.id] for step in steps for before in step.depends_on],
            "parallel_groups": ownership.parallel_groups(steps),
        },
        "benchmark": {
            "jobs": [job.model_dump(include=measured) for job in jobs],
            "workerMs": sum(job.duration_ms or 0 for job in jobs),
            "checks": [
                check.dump()
                for step in task.steps
                if step.evidence
                for check in step.evidence.checks
            ],
            "repairs": run.repairs if run else {},
        },
    }


def _as_one(parts: dict[str, Contract]) -> Json:
    """Join a worker's contracts.

    A panel's is the tool's ruling; several Steps' has the worst status.
    """
    dumps = {name: contract.model_dump(exclude_none=True) for name, contract in parts.items()}
    if len(parts) == 1:
        return next(iter(dumps.values()))
    joined = {
        key: [item for dump in dumps.values() for item in dump[key]]
        for key in ("blockers", "questions")
    }
    if parts.keys() != PERSONAS.keys():
        status = min((contract.status for contract in parts.values()), key=_WORST_FIRST.index)
        report = "\n\n".join(f"## {name}\n\n{contract.report}" for name, contract in parts.items())
        return {"status": status, "report": report, **joined, "parts": dumps}
    opinion = review_panel.opinion(parts)
    ruled = {
        "status": review_panel.ruling(parts, opinion.findings, opinion.score or 0)[0],
        "report": opinion.summary,
    }
    return {**ruled, **joined, **opinion.model_dump(include={"score", "findings"}), "parts": dumps}


def _outputs(repo: Repo, jobs: list[Job]) -> dict[str, str]:
    """The latest report and contract of each worker."""
    files = {}
    for worker, number in _NUMBERS.items():
        parts = {
            job.persona or job.step or "": job.contract
            for job in jobs
            if job.worker == worker and job.contract
        }
        if parts:
            contract = reports.revealed(repo, _as_one(parts))
            files[f"{number:02}-{worker}.output.md"] = contract["report"] + "\n"
            files[f"{number:02}-{worker}.output.contract.json"] = (
                json.dumps(contract, indent=2) + "\n"
            )
    return files


def export(ctx: Context, task_id: str | None, directory: str) -> Json:
    """Write the files. Those of the same names are replaced, and all others are left alone."""
    world = Snapshot(ctx.state())
    task = ctx.task(world, task_id)
    run = world.get(Run, task.run_id) if task.run_id else None
    name = "PLAN_" + run_name(run.name if run else task.title).upper().replace("-", "_")
    files = {
        f"pipeline/{name}/{file}": text
        for file, text in _outputs(ctx.repo, run.jobs if run else []).items()
    }
    if task.steps:
        files |= {
            f"plans/{name}/plan.md": plan_writer.write(task.plan()),
            "active-plan": f"plans/{name}\n",
        }
        for number, step in enumerate(task.planned_steps, 1):
            files[f"plans/{name}/phase-{number:02}-{run_name(step.title)}.md"] = _phase(
                number, step
            )
        for manifest, value in _manifests(task, run).items():
            files[f"plans/{name}/manifests/{manifest}.json"] = json.dumps(value, indent=2) + "\n"
    try:
        for path, text in files.items():
            Path(directory, path).parent.mkdir(parents=True, exist_ok=True)
            Path(directory, path).write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        cause = f"cannot write in {directory}: {error.strerror}"
        raise BadInput(
            "file_unwritable", cause, hint="name a folder that you may write in"
        ) from None
    return {
        "id": task.id,
        "directory": directory,
        "files": [str(Path(directory, path)) for path in sorted(files)],
    }
