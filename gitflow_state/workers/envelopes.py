"""The JSON envelope that tells a worker all it needs."""

from collections.abc import Mapping
from pathlib import Path

from gitflow_state.formats.inputs import read_text
from gitflow_state.git import patches
from gitflow_state.git.repo import Repo
from gitflow_state.model.contract import Worker, schema_for
from gitflow_state.model.task import Task
from gitflow_state.rules import cautions
from gitflow_state.values import DATA, Json
from gitflow_state.wording.cautions import shown, to_clear
from gitflow_state.wording.work import last_checks
from gitflow_state.workers import review_subject
from gitflow_state.workers.review_subject import Target

NO_CHANGE: Json = {"base": None, "head": None, "diff": "", "evidence": []}


def role(name: str) -> str:
    return Path(DATA, "roles", f"{name}.md").read_text(encoding="utf-8")


def diff(repo: Repo, base: str, head: str) -> str:
    patch = patches.between(repo, base, head)
    text = patch[: patches.MOST_REVIEWED].decode(errors="replace")
    if len(patch) > patches.MOST_REVIEWED:
        text += (
            f"\n[cut at {patches.MOST_REVIEWED >> 20} MiB; `git diff {base} {head}` has the rest]\n"
        )
    return text


def about_change(repo: Repo, base: str, head: str, task: Task | None) -> Json:
    evidence = last_checks(task.whole()) if task else []
    return {"base": base, "head": head, "diff": diff(repo, base, head), "evidence": evidence}


def about_round(repo: Repo, target: Target) -> Json:
    """Describe the open round to a reviewer.

    `findings` are the earlier ones, with their decisions.
    """
    review = target.review
    assert review
    this = review.rounds[-1]
    if this.base and this.head:
        subject = about_change(repo, this.base, this.head, target.task)
    else:
        subject = {**NO_CHANGE, "plan": read_text(str(review_subject.plan_file(repo, review)))}
    return {
        **subject,
        "scope": review.scope,
        "round": this.number,
        "files": this.files,
        "changed": this.changed,
        "note": this.note,
        "findings": [finding.dump() for finding in review.findings],
    }


def _instructions(worker: Worker, persona: str | None) -> str:
    names: list[str] = [worker]
    if worker.startswith("review-"):
        names.append("quality-contract")
    if persona:
        names.append(persona)
    return "\n".join(map(role, [*names, "worker-contract"]))


def _about_task(task: Task) -> Json:
    plan = task.plan() if task.steps else {"title": task.title}
    return {"id": task.id, **plan, "brief": task.brief.dump() if task.brief else None}


def _cautions(worker: Worker, task: Task | None) -> Json:
    """Lead with the Task's cautions. An implementer is also told what would clear each."""
    found = shown([caution.whole() for caution in cautions.standing(task)] if task else [])
    if found and worker == "implement-plan":
        return {"cautions": found, "toClear": to_clear(found)}
    return {"cautions": found}


def build(
    worker: Worker,
    persona: str | None,
    task: Task | None,
    canonical: Mapping[str, str],
    **more: object,
) -> Json:
    """Build an envelope.

    `canonical` is the Knowledge Map's canonical files, each with its category.
    """
    return {
        **_cautions(worker, task),
        "worker": worker,
        "persona": persona,
        "instructions": _instructions(worker, persona),
        "task": _about_task(task) if task else None,
        "step": None,
        "knowledge": [{"path": path, "category": category} for path, category in canonical.items()],
        "findings": [],
        **more,
        "outputSchema": schema_for(worker),
    }
