"""Titles, and the fields of Milestones, Reviews and exceptions."""

from __future__ import annotations

from gitflow_state.values import inert
from gitflow_state.wording.decisions import who
from gitflow_state.wording.labels import Field, as_lines, labelled, spaced
from gitflow_state.wording.plans import brief_fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import (
        EditJson,
        FindingJson,
        MilestoneJson,
        RecordJson,
        RoundJson,
        TaskJson,
    )


def objective(task: TaskJson) -> str | None:
    """Return a Task's objective, or else the goal of its Brief."""
    if not task["planObjective"] and task["brief"]:
        return task["brief"]["goal"]
    return task["planObjective"] or None


def summary_fields(task: TaskJson) -> list[Field]:
    """Tell the agent's own words on its work, as just that."""
    if task["isSpike"]:
        return labelled("Finding", task["summary"])
    return labelled("The agent's summary", (task["result"] or task)["summary"])


def origin_fields(task: TaskJson) -> list[Field]:
    """Name its own base, and the Task that it undoes or backports, and whether exactly so."""
    original, work = task["reverts"] or task["backports"], task["result"] or task["work"]
    if original and work and work["commits"]:
        is_exact = work["isExactRevert"] or work["isExactBackport"]
        original += ", exactly" if is_exact else ", with changes by hand: read the diff"
    label = "Reverts" if task["reverts"] else "Backports"
    return labelled(label, original) + labelled("Base", task["baseBranch"])


def fate_fields(task: TaskJson) -> list[Field]:
    """Say which Task this one undoes, and which undoes it."""
    if task["isReverted"]:
        return [("Reverted", f"by {task['revertId']}, so its work is gone"), *origin_fields(task)]
    return labelled("Being reverted by", task["revertId"]) + origin_fields(task)


def title(record: RecordJson) -> str:
    """Name any record in a few words."""
    if record["kind"] == "exception":
        return record["reason"]
    named = record.get("title") or record.get("goal") or record.get("name")
    return str(named or record["kind"].replace("_", " ").title())


def milestone_fields(milestone: MilestoneJson) -> list[Field]:
    found = [
        *labelled("Outcome", milestone["outcome"]),
        *brief_fields(milestone["brief"]),
        *labelled("Runs at the end", milestone["checks"]),
    ]
    if milestone["unattended"]:
        found.append(("Unattended", "its Tasks merge before a person accepts them"))
    found += labelled("Objection", milestone["objection"])
    found += labelled("Cancelled", milestone["cancellationReason"])
    return found


def round_title(round_: RoundJson) -> str:
    return f"Review round {round_['number']}: {spaced(round_['verdict'] or 'no verdict')}"


def _finding(finding: FindingJson) -> Field:
    fields = [
        ("Evidence", finding["evidence"]),
        *labelled("Impact", finding["impact"]),
        *labelled("Suggestion", finding["suggestion"]),
    ]
    if decision := finding["decision"]:
        fields.append((decision["decision"].capitalize(), decision["reason"]))
    lines = [finding["summary"], *as_lines(fields)]
    return f"{finding['id']} {finding['severity']}", "\n".join(map(inert, lines))


def round_fields(round_: RoundJson) -> list[Field]:
    if round_["verdict"] and round_["reviewer"] and round_["at"]:
        reviewer = who(round_["reviewer"], round_["via"])
        words = f"{reviewer}, {round_['independence']}, {round_['at'][:10]}"
        found = [("By", f"{words}, self-reviewed" if round_["isSelf"] else words)]
    else:
        found = [("Opened", round_["openedAt"][:10])]
    if round_["head"]:
        found.append(("Of commit", round_["head"][:12]))
    found += [
        ("Unverified", f"{fault['reviewer']}: {fault['cause']}") for fault in round_["faults"]
    ]
    if round_["score"] is not None:
        found.append(("Score", f"{round_['score']:g}"))
    found += labelled("Summary", round_["summary"])
    return found + [_finding(finding) for finding in round_["findings"]]


def edit_kind(edit: EditJson) -> str:
    if edit["old"] is None:
        return "added"
    if edit["new"] is None:
        return "deleted"
    return "changed"


def edit_text(edit: EditJson) -> str:
    """Name a path, what happens to it, and its new mode unless that is a plain file's."""
    mode = (edit["new"] or "").partition(" ")[0]
    sort = {"100755": ", executable", "120000": ", symlink", "160000": ", submodule"}.get(mode, "")
    return f"{edit['path']} ({edit_kind(edit)}{sort})"
