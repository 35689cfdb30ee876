"""`show`, for people."""

from collections.abc import Callable

from gitflow_state.values import Json, counted, listed, short_id
from gitflow_state.views import words
from gitflow_state.views.overview import id_cell, what_next
from gitflow_state.views.page import Cell, Page, status_cell
from gitflow_state.views.words import fields
from gitflow_state.wording import phrases

_Related = dict[str, Json]
_FRAME = ("id", "kind", "status", "revision", "schemaVersion", "projectId", "createdAt", "updatedAt", "gate")


def _named(related: _Related, record_id: str | None) -> str | None:
    if record := related.get(record_id or ""):
        return f"{short_id(record['id'])} {record['title']} ({words.spaced(record['status'])})"
    return record_id


def _check_fields(runs: list[Json]) -> list[tuple[str, Cell]]:
    return [("Checked", (phrases.checked(run), "bad" if run["exitStatus"] else "")) for run in runs]


def _step(page: Page, step: Json) -> None:
    page.rows([[(step["id"], "bold"), (words.spaced(step["status"]), words.tone(step["status"])), step["title"]]])
    evidence = step["evidence"]
    rows: list[tuple[str, Cell]] = [*fields("About", step["description"]), ("May change", ", ".join(step["paths"]))]
    if evidence:
        made = f"{counted(len(evidence['commits']), 'commit')} up to {evidence['commit'][:12]}"
        rows += [
            ("Done", f"{made}, by {phrases.who(evidence['actor'], evidence['via'])}"),
            *_check_fields(evidence["checks"]),
        ]
    else:
        rows += [*fields("Runs", step["checks"]), *fields("After", ", ".join(step["dependsOn"]))]
    page.fields(rows, indent=6)


def _change(page: Page, work: Json) -> None:
    page.heading(f"Change: {words.change(work)} (git diff {work['base'][:12]} {work['head'][:12]})")
    page.rows([[(f"+{s['added']}", "good"), (f"-{s['removed']}", "bad"), s["path"]] for s in work["stat"]])
    if unlisted := work["files"] - len(work["stat"]):
        page.line(f"  and {counted(unlisted, 'smaller change')}", "quiet")


def _rounds(page: Page, review: Json) -> None:
    for round_ in review["rounds"]:
        page.section(words.round_title(round_), words.round_fields(round_))


def _task(page: Page, task: Json, related: _Related) -> None:
    page.section(
        "Plan",
        [
            *fields("Reason", task["reason"]),
            *fields("Milestone", _named(related, task["milestoneId"])),
            *fields("Pipeline run", task["runId"]),
            *(("After", str(_named(related, name))) for name in task["dependsOn"]),
            *words.plan_fields(task),
        ],
    )
    if task["steps"]:
        page.heading("Steps")
    for step in task["steps"]:
        _step(page, step)
    if task["work"] and task["work"]["files"]:
        _change(page, task["work"])
    page.section(
        "Checked again on a new base", _check_fields(task["rechecks"][-1]["checks"]) if task["rechecks"] else []
    )
    if review := related.get(task["reviewId"]):
        _rounds(page, review)
    landing = task["landing"] and words.landed(task["landing"])
    page.section("Decisions", [*words.approval_fields(task), *fields("Landed", landing)])


def _milestone(page: Page, milestone: Json, related: _Related) -> None:
    page.section("Plan", words.milestone_fields(milestone))
    members = [(member, related[member["taskId"]]) for member in milestone["memberships"]]
    required = [task for member, task in members if member["disposition"] == "required"]
    page.heading(f"Tasks: {sum(task['status'] == 'merged' for task in required)} of {len(required)} merged")
    rows: list[list[Cell]] = []
    for member, task in members:
        status = task["status"] if member["disposition"] == "required" else member["disposition"]
        after = f" (after {listed(map(short_id, task['dependsOn']), 3)})" * bool(task["dependsOn"])
        reason = f": {member['reason']}" if member["reason"] else ""
        rows.append([id_cell(task["id"]), status_cell(status), task["title"] + after + reason])
    page.rows(rows)
    if validation := milestone["validation"]:
        page.section(f"Validated at {validation['commit'][:12]}", _check_fields(validation["checks"]))
    page.section("Decisions", words.approval_fields(milestone))


def _review(page: Page, review: Json, related: _Related) -> None:
    subject = [*fields("Task", _named(related, review["taskId"])), *fields("Plan file", review["planFile"])]
    page.section("Subject", [*subject, ("Scope", review["scope"]), *fields("Ended", review["reason"])])
    _rounds(page, review)


def _discovery(page: Page, discovery: Json, related: _Related) -> None:
    page.section("Brief", [*words.brief_fields(discovery), *fields("Became", discovery["materializedAs"])])


def _exception(page: Page, exception: Json, related: _Related) -> None:
    page.heading("Changes")
    page.rows([[words.edit_kind(edit), edit["path"]] for edit in exception["changes"]])
    allowed = exception["approval"] and phrases.approved(exception["approval"])
    page.section("Decision", [*fields("Allowed", allowed), *fields("Commit", exception["commits"])])


def _knowledge_map(page: Page, knowledge: Json, related: _Related) -> None:
    for heading, entries in (("Documents", knowledge["entries"]), ("Proposed", knowledge["proposed"])):
        if entries:
            page.heading(heading)
            page.rows([[entry["category"], entry["role"], entry["path"]] for entry in entries])
    conflicts = [f"{item['category']}: {', '.join(item['paths'])}" for item in knowledge["conflicts"]]
    approved = knowledge["approval"] and phrases.approved(knowledge["approval"])
    gaps = fields("No document for", ", ".join(knowledge["gaps"]))
    page.section("State", [*gaps, *fields("Conflict", conflicts), *fields("Approved", approved)])


def _flattened(label: str, value: object) -> list[words.Field]:
    if isinstance(value, dict):
        if "channel" in value and "proof" in value:
            return [(label, phrases.approved(value))]
        return [field for key, item in value.items() for field in _flattened(f"{label}.{key}".lstrip("."), item)]
    if isinstance(value, list):
        return [field for item in value for field in _flattened(label, item)]
    return [] if value in (None, "") else [(label, str(value))]


def _job_row(job: Json) -> list[Cell]:
    outcome = words.spaced(job["contract"]["status"]) if job["contract"] else job["status"]
    what = " ".join(filter(None, (job["worker"], job["persona"], job["step"])))
    took = "" if job["durationMs"] is None else f" in {job['durationMs'] / 1000:.1f} s"
    cause = f": {job['cause']}" if job["cause"] else ""
    return [job["id"], (outcome, words.tone(outcome)), f"{what}, attempt {job['attempt']}{took}{cause}"]


def _run(page: Page, run: Json, related: _Related) -> None:
    page.section(
        f"Pipeline: {run['mode']}",
        [
            *fields("Request", run["request"]),
            *fields("Task", _named(related, run["taskId"])),
            *fields("Stopped", run["reason"]),
            *fields("Question", run["questions"]),
            *fields("Answer", run["answers"]),
            *fields("Repair rounds", ", ".join(f"{phase} {count}" for phase, count in run["repairs"].items())),
        ],
    )
    if run["jobs"]:
        page.heading("Jobs")
        page.rows([_job_row(job) for job in run["jobs"]])
    if last := next((job for job in reversed(run["jobs"]) if job["contract"]), None):
        page.section(f"Latest report, from {last['worker']}", fields("Report", last["contract"]["report"]))


def _divergence(page: Page, divergence: Json, related: _Related) -> None:
    """Only what differs between the two versions."""
    taken = divergence["taken"] and f"{divergence['taken']}, by {divergence['resolvedBy']}"
    page.section("Two versions", [("Of", divergence["recordId"]), *fields("Taken", taken)])
    in_force, set_aside = (_flattened("", divergence[side]) for side in ("inForce", "setAside"))
    for heading, own, other in (("In force", in_force, set(set_aside)), ("Set aside", set_aside, set(in_force))):
        page.section(heading, [field for field in own if field not in other and not field[0].startswith("gate.")])


def _other(page: Page, record: Json, related: _Related) -> None:
    page.section("Fields", _flattened("", {key: value for key, value in record.items() if key not in _FRAME}))


_KINDS: dict[str, Callable[[Page, Json, _Related], None]] = {
    "task": _task, "milestone": _milestone, "review": _review, "discovery": _discovery, "exception": _exception,
    "knowledge_map": _knowledge_map, "divergence": _divergence, "run": _run,
}  # fmt: skip


def record_text(result: Json) -> str:
    """`result` is what `queries.show_in_context` returns."""
    record, page = result["record"], Page()
    page.heading(result["title"])
    status = f"{words.spaced(record['status'])}, last changed {words.moment(record['updatedAt'])} UTC"
    page.fields(
        [
            ("Id", f"{record['id']}, revision {record['revision']}"),
            ("Status", (status, words.tone(record["status"]))),
            *fields("Branch", record.get("branch")),
        ]
    )
    _KINDS.get(record["kind"], _other)(page, record, result["related"])
    if result["next"]["action"] != "idle":
        what_next(page, result["next"])
    return str(page)
