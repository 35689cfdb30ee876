"""The JSON envelope that tells a worker all it needs."""

from collections.abc import Mapping
from pathlib import Path

from gitflow_state.git.repo import Repo
from gitflow_state.model.contract import Worker, schema_for
from gitflow_state.model.task import Task
from gitflow_state.values import DATA, Json
from gitflow_state.wording.phrases import last_checks

_LONGEST_DIFF = 1 << 20


def role(name: str) -> str:
    return Path(DATA, "roles", f"{name}.md").read_text(encoding="utf-8")


def diff(repo: Repo, base: str, head: str) -> str:
    plain = ("--no-ext-diff", "--no-textconv", "--no-color", "--find-renames")
    patch = repo.start("-c", "core.quotePath=false", "diff-tree", "-p", *plain, base, head).succeed().out
    rest = f"\n[cut at {_LONGEST_DIFF >> 20} MiB; `git diff {base} {head}` has the rest]\n"
    return patch[:_LONGEST_DIFF].decode(errors="replace") + rest * (len(patch) > _LONGEST_DIFF)


def about_change(repo: Repo, base: str, head: str, task: Task | None) -> Json:
    evidence = last_checks(task.dump()) if task else []
    return {"base": base, "head": head, "diff": diff(repo, base, head), "evidence": evidence}


def build(worker: Worker, persona: str | None, task: Task | None, canonical: Mapping[str, str], **more: object) -> Json:
    """`canonical` is the Knowledge Map's canonical files, each with its category."""
    prompts = [worker, *(["quality-contract"] if worker.startswith("review-") else []), *filter(None, [persona])]
    described = None
    if task:
        plan = task.plan() if task.steps else {"title": task.title}
        described = {"id": task.id, **plan, "brief": task.brief.dump() if task.brief else None}
    return {
        "worker": worker,
        "persona": persona,
        "instructions": "\n".join(map(role, [*prompts, "worker-contract"])),
        "task": described,
        "step": None,
        "knowledge": [{"path": path, "category": category} for path, category in canonical.items()],
        "findings": [],
        **more,
        "outputSchema": schema_for(worker),
    }
