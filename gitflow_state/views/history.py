"""`log` and `why`, for people."""

from gitflow_state.values import Json, listed
from gitflow_state.views import words
from gitflow_state.views.overview import id_cell
from gitflow_state.views.page import Cell, Page
from gitflow_state.wording import phrases

_RECORDS_SHOWN = 3


def log_text(result: Json) -> str:
    page = Page()
    rows: list[list[Cell]] = []
    for event in result["events"]:
        when, said = (words.moment(event["at"]), "quiet"), words.event_text(event)
        if result["id"]:
            [record] = event["records"]
            rows.append([when, f"r{record['revision']}", f"{said}; now {words.spaced(record['status'])}"])
        else:
            rows.append([when, (said, "bold")])
            for record in event["records"][:_RECORDS_SHOWN]:
                rows.append(["", f"{id_cell(record['id'])[0]} {record['title']}: {words.spaced(record['status'])}"])
            rows += [["", "and more"]] * (len(event["records"]) > _RECORDS_SHOWN)
        if event["reason"]:
            rows.append([*[""] * (len(rows[-1]) - 1), f"Reason: {event['reason']}"])
    if result["id"]:
        page.heading(f"{result['title']} ({result['id']})")
    page.rows(rows, 0)
    more = " `--limit N` shows earlier events." * result["more"]
    page.line(f"Newest first, in UTC.{more}", "quiet")
    return str(page)


def _task_fields(task: Json) -> list[words.Field]:
    return [
        ("Task", f"{task['id']}, {words.spaced(task['status'])}"),
        *words.fields("Milestone", task["milestoneId"]),
        *words.fields("Objective", task["objective"]),
        *(("Step", f"{step['id']} {step['title']}, within {listed(step['paths'])}") for step in task["steps"]),
        *(field for field in words.approval_fields(task) if field[0] == "Authorized"),
        *words.fields("Checked", [phrases.checked(run) for run in task["checks"]] or "no check has run"),
        *(field for field in words.approval_fields(task) if field[0] != "Authorized"),
        *words.fields("Landed", task["landing"] and words.landed(task["landing"])),
    ]


def why_text(result: Json) -> str:
    page = Page()
    if line := result["line"]:
        page.line(f"{line['path']}:{line['number']}: {line['text'].strip().expandtabs(4)[:200]}", "quiet")
    if result["commit"]:
        page.line(f"{result['commit'][:12]} {result['subject']} ({result['author']}, {result['date']})", "id")
    if task := result["task"]:
        page.section(task["title"], _task_fields(task))
    for exception in result["exceptions"]:
        allowed = [("Exception", exception["id"]), ("Allowed", phrases.approved(exception["approval"]))]
        page.section(exception["reason"], allowed)
    if not result["task"] and not result["exceptions"]:
        page.line(f"No Task: {result['reason']}.", "" if result["covered"] else "bad")
    elif result["rewritten"]:
        page.line()
        page.line("This commit was squashed or rebased. It makes the change that was accepted.", "quiet")
    return str(page)
