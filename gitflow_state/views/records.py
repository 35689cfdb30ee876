"""`show`, for people."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, cast

from gitflow_state.values import Json, counted, listed, short_id
from gitflow_state.views.overview import id_cell, what_next
from gitflow_state.views.page import Cell, Page, status_cell
from gitflow_state.wording.cautions import caution_fields
from gitflow_state.wording.decisions import approval_fields, decision_fields, who
from gitflow_state.wording.labels import Field, labelled, moment, spaced
from gitflow_state.wording.plans import brief_fields, plan_fields
from gitflow_state.wording.project_gates import redaction_lines
from gitflow_state.wording.questioning import questioning_fields
from gitflow_state.wording.records import (
    edit_kind,
    fate_fields,
    milestone_fields,
    round_fields,
    round_title,
    summary_fields,
    title,
)
from gitflow_state.wording.stages import stage_fields
from gitflow_state.wording.statuses import is_delivered, tone
from gitflow_state.wording.tokens import usage_fields
from gitflow_state.wording.work import (
    change_size,
    checked,
    file_remarks,
    has_passed,
    landing_fields,
    listed_files,
    unlisted_files,
)

if TYPE_CHECKING:
    from gitflow_state.state.record_types import (
        ApprovalJson,
        CheckRunJson,
        DivergenceJson,
        ExemptionJson,
        FileStatJson,
        JobJson,
        KnowledgeMapJson,
        MembershipJson,
        MilestoneJson,
        RecordJson,
        ReviewJson,
        RunJson,
        StepJson,
        TaskJson,
        WorkJson,
    )


_Related = Mapping[str, "RecordJson"]
_FRAME = (
    "id",
    "kind",
    "status",
    "revision",
    "schemaVersion",
    "projectId",
    "createdAt",
    "updatedAt",
    "gate",
)


def record_text(result: Json) -> str:
    """Render what `queries.show_in_context` returns."""
    record: RecordJson = result["record"]
    page = Page()
    page.heading(result["title"])
    status = f"{spaced(record['status'])}, last changed {moment(record['updatedAt'])} UTC"
    head: list[tuple[str, Cell]] = [
        ("Id", f"{record['id']}, revision {record['revision']}"),
        ("Status", (status, tone(record["status"]))),
    ]
    if record["kind"] == "task" or record["kind"] == "review":
        head += labelled("Branch", record["branch"])
    page.fields(head)
    _body(page, record, result["related"])
    if gate := record["gate"]:
        bound = [(key, value) for key, value in gate["binds"].items() if isinstance(value, str)]
        page.section("Its gate binds", [(key, value[:12]) for key, value in bound])
    if result["next"]["action"] != "idle":
        what_next(page, result["next"])
    return str(page)


def _body(page: Page, record: RecordJson, related: _Related) -> None:
    match record["kind"]:
        case "task":
            _task(page, record, related)
        case "milestone":
            _milestone(page, record, related)
        case "review":
            _review(page, record, related)
        case "discovery":
            page.section(
                "Brief", [*brief_fields(record), *labelled("Became", record["materializedAs"])]
            )
        case "exception":
            _exception(page, record)
        case "knowledge_map":
            _knowledge_map(page, record)
        case "redaction":
            page.section("Redaction", approval_fields("Approved", record["approval"]))
            for line in redaction_lines(record):
                page.line(line)
        case "divergence":
            _divergence(page, record)
        case "run":
            _run(page, record, related)
        case _:
            page.section(
                "Fields",
                _flattened("", {key: value for key, value in record.items() if key not in _FRAME}),
            )


def _named(label: str, record_id: str | None, related: _Related) -> list[Field]:
    if record := related.get(record_id or ""):
        return [(label, f"{short_id(record['id'])} {title(record)} ({spaced(record['status'])})")]
    return labelled(label, record_id)


def _check_fields(runs: list[CheckRunJson]) -> list[tuple[str, Cell]]:
    return [("Checked", (checked(run), "" if has_passed(run) else "bad")) for run in runs]


def _step(page: Page, step: StepJson) -> None:
    page.rows(
        [[(step["id"], "bold"), (spaced(step["status"]), tone(step["status"])), step["title"]]]
    )
    rows: list[tuple[str, Cell]] = [
        *labelled("About", step["description"]),
        ("May change", ", ".join(step["paths"])),
    ]
    if evidence := step["evidence"]:
        made = f"{counted(len(evidence['commits']), 'commit')} up to {evidence['commit'][:12]}"
        rows.append(("Done", f"{made}, by {who(evidence['actor'], evidence['via'])}"))
        rows += _check_fields(evidence["checks"])
    else:
        rows += labelled("Runs", step["checks"])
        rows += labelled("After", ", ".join(step["dependsOn"]))
    page.fields(rows, indent=6)


def _file_row(file: FileStatJson) -> list[Cell]:
    name = file["path"]
    if remarks := file_remarks(file):
        name += f" ({', '.join(remarks)})"
    if remarks and not file["added"] and not file["removed"]:
        return ["", "", name]
    return [(f"+{file['added']}", "good"), (f"-{file['removed']}", "bad"), name]


def _change(page: Page, work: WorkJson) -> None:
    page.heading(f"Change: {change_size(work)} (git diff {work['base'][:12]} {work['head'][:12]})")
    page.rows([_file_row(file) for file in listed_files(work)])
    for line in unlisted_files(work):
        page.line(f"  {line}", "quiet")


def _rounds(page: Page, review: ReviewJson) -> None:
    for round_ in review["rounds"]:
        page.section(round_title(round_), round_fields(round_))


def _task(page: Page, task: TaskJson, related: _Related) -> None:
    plan = [
        *labelled("Reason", task["reason"]),
        *fate_fields(task),
        *summary_fields(task),
        *_named("Milestone", task["milestoneId"], related),
        *labelled("Pipeline run", task["runId"]),
        *(field for name in task["dependsOn"] for field in _named("After", name, related)),
        *plan_fields(task),
    ]
    page.section("Cautions", caution_fields(task["cautions"]))
    page.section("Plan", plan)
    if task["steps"]:
        page.heading("Steps")
    for step in task["steps"]:
        _step(page, step)
    if task["work"] and task["work"]["files"]:
        _change(page, task["work"])
    page.section("What the checks show", questioning_fields(task))
    if task["rechecks"]:
        page.section("Checked again on a new base", _check_fields(task["rechecks"][-1]["checks"]))
    review = related.get(task["reviewId"] or "")
    if review and review["kind"] == "review":
        _rounds(page, review)
    page.section("Stages", stage_fields(task["stages"]))
    page.section("Cost", usage_fields(task["usage"]))
    page.section("Decisions", [*decision_fields(task), *landing_fields(task["landing"])])


def _member_row(member: MembershipJson, task: TaskJson) -> list[Cell]:
    status: str = member["disposition"]
    if status == "required":
        status = "reverted" if task["isReverted"] else task["status"]
    text = task["title"]
    if task["dependsOn"]:
        text += f" (after {listed(map(short_id, task['dependsOn']), 3)})"
    if member["reason"]:
        text += f": {member['reason']}"
    return [id_cell(task["id"]), status_cell(status), text]


def _milestone(page: Page, milestone: MilestoneJson, related: _Related) -> None:
    page.section("Plan", milestone_fields(milestone))
    tasks = {name: record for name, record in related.items() if record["kind"] == "task"}
    members = [(member, tasks[member["taskId"]]) for member in milestone["memberships"]]
    required = [task for member, task in members if member["disposition"] == "required"]
    merged = sum(map(is_delivered, required))
    page.heading(f"Tasks: {merged} of {len(required)} merged")
    page.rows([_member_row(member, task) for member, task in members])
    if validation := milestone["validation"]:
        page.section(
            f"Validated at {validation['commit'][:12]}", _check_fields(validation["checks"])
        )
    page.section("Decisions", decision_fields(milestone))


def _review(page: Page, review: ReviewJson, related: _Related) -> None:
    subject = [
        *_named("Task", review["taskId"], related),
        *labelled("Plan file", review["planFile"]),
        *labelled("Files", ", ".join(review["paths"])),
        *labelled("Context", review["description"]),
        *labelled("To check", review["request"]),
    ]
    page.section(
        "Subject", [*subject, ("Scope", review["scope"]), *labelled("Ended", review["reason"])]
    )
    _rounds(page, review)
    page.section("Cost", usage_fields(review["usage"]))


def _exception(page: Page, exception: ExemptionJson) -> None:
    page.heading("Changes")
    page.rows([[edit_kind(edit), edit["path"]] for edit in exception["changes"]])
    allowed = approval_fields("Allowed", exception["approval"])
    page.section("Decision", [*allowed, *labelled("Commit", exception["commits"])])


def _knowledge_map(page: Page, knowledge: KnowledgeMapJson) -> None:
    for heading, entries in (
        ("Documents", knowledge["entries"]),
        ("Proposed", knowledge["proposed"]),
    ):
        if entries:
            page.heading(heading)
            page.rows([[entry["category"], entry["role"], entry["path"]] for entry in entries])
    conflicts = [
        f"{item['category']}: {', '.join(item['paths'])}" for item in knowledge["conflicts"]
    ]
    fields = [
        *labelled("No document for", ", ".join(knowledge["gaps"])),
        *labelled("Conflict", conflicts),
        *approval_fields("Approved", knowledge["approval"]),
    ]
    page.section("State", fields)


def _flattened(label: str, value: object) -> list[Field]:
    """List the values within any JSON, each under its dotted path."""
    if isinstance(value, dict):
        if "channel" in value and "proof" in value:
            return approval_fields(label, cast("ApprovalJson", value))
        return [
            field
            for key, item in value.items()
            for field in _flattened(f"{label}.{key}".lstrip("."), item)
        ]
    if isinstance(value, list):
        return [field for item in value for field in _flattened(label, item)]
    if value is None:
        return []
    return labelled(label, str(value))


def _job_row(job: JobJson) -> list[Cell]:
    if job["contract"]:
        outcome = spaced(job["contract"]["status"])
    else:
        outcome = job["status"]
    text = " ".join(filter(None, (job["worker"], job["persona"], job["step"])))
    text += f", attempt {job['attempt']}"
    if job["durationMs"] is not None:
        text += f" in {job['durationMs'] / 1000:.1f} s"
    if tokens := job["tokens"]:
        text += f", {tokens['input'] + tokens['output']:,} tokens"
    if job["cause"]:
        text += f": {job['cause']}"
    return [job["id"], (outcome, tone(outcome)), text]


def _run(page: Page, run: RunJson, related: _Related) -> None:
    fields = [
        *labelled("Request", run["request"]),
        *_named("Task", run["taskId"], related),
        *labelled("Stopped", run["reason"]),
        *labelled("Question", run["questions"]),
        *labelled("Answer", run["answers"]),
        *labelled(
            "Repair rounds",
            ", ".join(f"{phase} {count}" for phase, count in run["repairs"].items()),
        ),
    ]
    page.section(f"Pipeline: {run['mode']}", fields)
    if run["jobs"]:
        page.heading("Jobs")
        page.rows([_job_row(job) for job in run["jobs"]])
    for job in reversed(run["jobs"]):
        if job["contract"]:
            page.section(
                f"Latest report, from {job['worker']}",
                labelled("Report", job["contract"]["report"]),
            )
            break


def _divergence(page: Page, divergence: DivergenceJson) -> None:
    """Show only what differs between the two versions."""
    about = [("Of", divergence["recordId"])]
    if divergence["taken"]:
        about.append(("Taken", f"{divergence['taken']}, by {divergence['resolvedBy']}"))
    page.section("Two versions", about)
    in_force = _flattened("", divergence["inForce"])
    set_aside = _flattened("", divergence["setAside"])
    page.section("In force", _only_in(in_force, set(set_aside)))
    page.section("Set aside", _only_in(set_aside, set(in_force)))


def _only_in(fields: list[Field], others: set[Field]) -> list[Field]:
    return [
        (label, text)
        for label, text in fields
        if (label, text) not in others and not label.startswith("gate.")
    ]
