"""The result of `verify`, for people and for a spreadsheet."""

import csv
import io

from gitflow_state.values import Json, counted, inert
from gitflow_state.views.wrapping import fitted

_COLUMNS = (
    "commit",
    "date",
    "subject",
    "covered",
    "reviewed",
    "author",
    "authorizer",
    "reviewer",
    "review",
    "acceptor",
    "proof",
    "pullRequest",
    "records",
    "reason",
)


def verify_text(result: Json) -> str:
    rows, lines = result["commits"], []
    for row in rows:
        mark = "ok  " if row["covered"] and "fails" not in row else "FAIL"
        lines += [f"{mark} {row['commit'][:12]} {row['subject']}", f"     {row['reason']}"]
        if result["isAudit"]:
            lines.append(f"     {_people(row)}")
    lines += [f"FAIL {fault}" for fault in result["faults"]]
    lines += [f"warning: {warning}" for warning in result["warnings"]]
    uncovered = sum(not row["covered"] for row in rows)
    verdict = f"{uncovered} not covered" if uncovered else "all covered"
    if unreviewed := sum("fails" in row for row in rows):
        verdict += f", {unreviewed} not reviewed"
    if result["faults"] and not uncovered:
        verdict += f", but {counted(len(result['faults']), 'fault')}"
    lines.append(f"{counted(len(rows), 'commit')}, {verdict}.")
    if result["ok"]:
        lines.append(f"This shows {result['shows']}.")
    return fitted(lines + [f"hint: {hint}" for hint in result["hints"]])


def _people(row: Json) -> str:
    reviewer = row["reviewer"] and f"{row['reviewer']} ({row['review']})"
    roles = {"authorized": row["authorizer"], "reviewed": reviewer, "accepted": row["acceptor"]}
    told = [f"{deed} by {name or 'no one'}" for deed, name in roles.items() if row["records"]]
    return "; ".join([f"{row['date'][:10]}, written by {row['author']}", *told])


def _cell(value: object) -> str:
    """Keep a spreadsheet from reading a text as a formula."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = inert(" ".join(value) if isinstance(value, list) else str(value or ""))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def verify_csv(result: Json) -> str:
    out = io.StringIO()
    # Quoted throughout, since a spreadsheet may also split cells at a semicolon.
    writer = csv.writer(out, quoting=csv.QUOTE_ALL, lineterminator="\n")
    out.write(",".join(_COLUMNS) + "\n")
    writer.writerows([_cell(row[column]) for column in _COLUMNS] for row in result["commits"])
    return out.getvalue()
