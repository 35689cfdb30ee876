"""Discovery: finding out what is wanted before anything is planned."""

from gitflow_state.errors import BadInput, Refusal
from gitflow_state.model.base import new_id
from gitflow_state.model.milestone import Discovery, Findings, Milestone
from gitflow_state.model.task import Task
from gitflow_state.rules import milestones, tasks
from gitflow_state.rules.world import World
from gitflow_state.values import Json

_LONGEST_TITLE = 200


def create(findings: Findings, world: World) -> Discovery:
    record = Discovery.model_validate(
        {**findings.dump(), "id": new_id("DISC-"), "projectId": world.project.project_id}
    )
    record.home = world.clone
    world.add(record)
    return record


def _require_open(record: Discovery) -> None:
    if record.status != "open":
        if record.materialized_as:
            what = f"has become {record.materialized_as}"
        else:
            what = "is cancelled"
        raise Refusal(
            "discovery_closed",
            f"{record.id} {what}",
            hint="start another: `git workflow discovery new`",
        )


def update(record: Discovery, changes: object) -> None:
    """Replace the fields that `changes` has, and keep the others."""
    _require_open(record)
    current = record.model_dump(include=set(Findings.model_fields))
    findings = Findings.parse(
        {**current, **changes} if isinstance(changes, dict) else changes, "Discovery"
    )
    for name in Findings.model_fields:
        setattr(record, name, getattr(findings, name))


def cancel(record: Discovery) -> None:
    _require_open(record)
    record.status = "cancelled"


def blocking_questions(record: Discovery) -> list[str]:
    return [unknown.question for unknown in record.unknowns if unknown.blocking]


def title_from(text: str) -> str:
    if text:
        return text.splitlines()[0][:_LONGEST_TITLE]
    return text


def materialize(
    record: Discovery, into: str | None, titles: list[str], fields: Json, world: World
) -> Task | Milestone:
    """One Task that still needs a Plan, or a Milestone with such a Task for each title."""
    _require_open(record)
    if questions := blocking_questions(record):
        raise Refusal(
            "blocking_unknowns",
            f"{record.id} has unknowns that block it",
            lines=questions,
            hint=(
                "find the answers, and record them with `git workflow discovery update --file FILE`"
            ),
        )
    title, brief = fields.pop("title", None) or title_from(record.goal), record.brief()
    made: Task | Milestone
    if into == "milestone" or (into is None and (titles or record.tasks or fields)):
        names = titles or record.tasks or [title_from(item) for item in record.scope] or [title]
        thin = [tasks.draft(name, world, planObjective=record.goal) for name in names]
        made = milestones.create(
            {"title": title, "outcome": record.success_signal, "brief": brief, **fields},
            thin,
            world,
        )
    elif titles or fields:
        raise BadInput(
            "usage",
            "--task, --check and --unattended are for a Milestone",
            hint="use --into milestone",
        )
    else:
        made = tasks.draft(
            title,
            world,
            brief=brief,
            planObjective=record.goal,
            acceptanceCriteria=record.acceptance,
        )
    record.status, record.materialized_as = "materialized", made.id
    return made
