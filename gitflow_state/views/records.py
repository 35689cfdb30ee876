"""`show`, `status` and `task list`, for people."""

from gitflow_state.values import Json, short_id
from gitflow_state.views.answers import answer_text
from gitflow_state.views.reports import fields_text, lines_text

_LANES = {"person": "Waiting for a person", "work": "Under way or ready", "wait": "Waiting", "backlog": "Backlog"}


def _row(task: Json) -> str:
    return f"{short_id(task['id'])}  {task['status']:<32}  {task['title']}"


def list_text(result: Json) -> str:
    return lines_text([*map(_row, result["tasks"]), *(["and more"] if result["more"] else [])] or ["No Tasks."])


def status_text(result: Json) -> str:
    lines = []
    for lane, heading in _LANES.items():
        if result[lane]:
            lines += [f"{heading} ({result['counts'][lane]})", *(f"  {_row(item)}" for item in result[lane]), ""]
    return lines_text(lines) + answer_text(result["next"])


def record_text(record: Json) -> str:
    if record["kind"] != "task":
        return fields_text(record)
    lines = [f"{record['title']} ({record['id']})", f"Status: {record['status']}, revision {record['revision']}"]
    for step in record["steps"]:
        lines.append(f"Step {step['id']} {step['title']}: {step['status']}, within {', '.join(step['paths'])}")
    approvals = [*record["authorizations"], *filter(None, [record["acceptance"]])]
    return lines_text(lines + [f"{yes['kind']}: {yes['actor']}, {yes['proof']}, {yes['at']}" for yes in approvals])
