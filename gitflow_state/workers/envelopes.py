"""The JSON envelope that tells a worker all it needs."""

from collections.abc import Mapping
from pathlib import Path

from gitflow_state.formats.inputs import read_text
from gitflow_state.git import patches
from gitflow_state.git.repo import Repo
from gitflow_state.model.contract import Worker, schema_for
from gitflow_state.model.review import Review, Round
from gitflow_state.model.task import Task
from gitflow_state.rules import cautions
from gitflow_state.values import DATA, Json
from gitflow_state.wording.cautions import shown, to_clear
from gitflow_state.wording.work import last_checks
from gitflow_state.workers import review_subject
from gitflow_state.workers.review_subject import Target

_LONGEST_PLAN_TEXT = 100_000
NO_CHANGE: Json = {"base": None, "head": None, "since": None, "diff": "", "evidence": []}


def role(name: str) -> str:
    return Path(DATA, "roles", f"{name}.md").read_text(encoding="utf-8")


def diff(repo: Repo, base: str, head: str) -> str:
    text, is_whole = patches.for_reviewer(repo, base, head)
    if is_whole:
        return text
    return f"{text}\n[cut at its limit; `git diff {base} {head}` has the rest]\n"


def about_change(
    repo: Repo, base: str, head: str, task: Task | None, since: str | None = None
) -> Json:
    return {
        "base": base,
        "head": head,
        "since": since,
        "diff": diff(repo, since or base, head),
        "evidence": last_checks(task.whole()) if task else [],
    }


def _last_read(repo: Repo, review: Review, *, is_panel: bool) -> Round | None:
    """Return the round that the open one can build on.

    Reviewers as strict as these must have had all of it, on the same base and with the same Plan.
    """
    if not review.answered:
        return None
    seen, this = review.answered[-1], review.rounds[-1]
    if seen.independence != "isolated" or (is_panel and not seen.scores):
        return None
    if (seen.base, seen.brief_hash, seen.plan_hash) != (this.base, this.brief_hash, this.plan_hash):
        return None
    if not seen.base or not seen.head or not this.head or not repo.objects.id(seen.head):
        return None
    if patches.is_cut(repo, seen.base, seen.head) or patches.is_cut(repo, seen.head, this.head):
        return None
    return seen if repo.objects.tree_of(seen.head) != repo.objects.tree_of(this.head) else None


def about_round(repo: Repo, target: Target, *, is_panel: bool) -> Json:
    """Describe the open round to a reviewer.

    `findings` are the earlier ones, with their decisions. A round that builds on another gets
    only what has changed since, and the findings that are still open.
    """
    review = target.review
    assert review
    this, findings = review.rounds[-1], review.findings
    if this.base and this.head:
        seen = _last_read(repo, review, is_panel=is_panel)
        subject = about_change(repo, this.base, this.head, target.task, seen.head if seen else None)
        if seen:
            findings = [one for one in findings if one in seen.findings or one in review.rejected]
    else:
        subject = {**NO_CHANGE, "plan": read_text(str(review_subject.plan_file(repo, review)))}
    return {
        **subject,
        "scope": review.scope,
        "context": review.description,
        "focus": review.request,
        "round": this.number,
        "files": this.files,
        "changed": this.changed,
        "note": this.note,
        "findings": [finding.dump() for finding in findings],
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


def _plan_text(worker: Worker, task: Task | None) -> Json:
    """Give those who make something all the words that the Plan was read from."""
    if task and task.plan_text and worker in ("create-plan", "implement-plan"):
        return {"planText": task.plan_text[:_LONGEST_PLAN_TEXT]}
    return {}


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
        **_plan_text(worker, task),
        "knowledge": [{"path": path, "category": category} for path, category in canonical.items()],
        "findings": [],
        **more,
        "outputSchema": schema_for(worker),
    }
