"""The words of a note: `Key: value` lines that someone who has never seen the tool can read in `git log`."""

from gitflow_state.model.base import Record
from gitflow_state.model.task import Step, Task
from gitflow_state.model.words import approved, check_lines, labelled, review_line, setback_lines
from gitflow_state.wording import phrases


def notes_of(record: Record) -> dict[str, list[str]]:
    """The lines for each commit that a record tells of. The store ends each note with `Record:`."""
    if record.id.startswith("EXC-") and (allowed := record.dump())["approval"]:
        lines = [f"Exception: {allowed['reason']} ({record.id})", f"Allowed: {phrases.approved(allowed['approval'])}"]
        return dict.fromkeys(allowed["commits"], lines)
    if not isinstance(record, Task) or record.work is None:
        return {}
    notes = dict.fromkeys(record.work.commits, story(record, [step for step in record.steps if step.evidence]))
    for step in record.steps:
        if step.evidence:
            notes.update(dict.fromkeys(step.evidence.commits, story(record, [step])))
    if record.result and record.status in ("accepted", "merged"):
        last = [record.work.head, *([record.landing.commit] if record.landing else [])]
        notes.update(dict.fromkeys(last, story(record, record.steps, whole=True)))
    return notes


def story(task: Task, steps: list[Step], whole: bool = False) -> list[str]:
    runs = [run.whole() for step in steps if step.evidence for run in step.evidence.checks]
    lines = [f"Task: {task.title} ({task.id})"]
    lines += labelled("Objective", task.plan_objective if whole else None)
    lines += [f"Step: {step.id} {step.title}, within {', '.join(step.paths)}" for step in steps]
    for yes in task.authorizations[-1:]:
        bound = f"plan {yes.binds['planHash'][:8]}, knowledge map {yes.binds['knowledgeMapRevision']}"
        lines.append(f"Authorized: {approved(yes)} ({bound})")
    lines += check_lines(phrases.last_checks(task.whole()) if whole else runs)
    if whole and task.result:
        lines += [*setback_lines(task), review_line(task.result.review)]
        waiting = f"not yet; merged unattended under {task.milestone_id}"
        lines.append(f"Accepted: {approved(task.acceptance) if task.acceptance else waiting}")
        if task.landing and task.landing.how == "exception":
            lines.append(f"Landed: as {task.landing.commit[:12]}, with a difference that a person allowed")
    return lines
