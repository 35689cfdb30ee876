"""A Task's change, its checks and its landing."""

from __future__ import annotations

from gitflow_state.values import counted, listed
from gitflow_state.wording.labels import Field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import (
        CheckRunJson,
        FileStatJson,
        LandingJson,
        TaskJson,
        WorkJson,
    )

_LANDINGS = {"merge": "merged", "replay": "squashed or rebased", "exception": "with an exception"}
_REPORT_FAULTS = {"missing": "missing", "too_large": "too large", "malformed": "malformed"}
_MARKS = {"now_executable": "now executable", "not_executable": "no longer executable"}


def has_passed(run: CheckRunJson) -> bool:
    return not run["exitStatus"] and not (run["tests"] and run["tests"]["failed"])


def check_outcome(run: CheckRunJson) -> str:
    if run["exitStatus"]:
        outcome = f"failed with status {run['exitStatus']}"
    elif has_passed(run):
        outcome = "passed"
    else:
        outcome = "reported failed tests"
    text = f"{outcome} in {run['durationMs'] / 1000:.1f} s"
    if run["reportFault"]:
        text += f"; its JUnit report is {_REPORT_FAULTS[run['reportFault']]}, so no test is known"
    if run["failedBefore"] and has_passed(run):
        text += (
            f"; it may be flaky, after {counted(run['failedBefore'], 'failure')} on the same files"
        )
        if run["flaky"]:
            text += f" ({listed(run['flaky'], 3)})"
    return text


def checked(run: CheckRunJson) -> str:
    return f"{run['command']} {check_outcome(run)}"


def check_lines(runs: list[CheckRunJson]) -> list[str]:
    return [f"Checked: {checked(run)}" for run in runs]


def last_checks(task: TaskJson) -> list[CheckRunJson]:
    """Return the latest run of each command on the tree of the Task's work."""
    evidence = [step["evidence"] for step in task["steps"] if step["evidence"]] + task["rechecks"]
    latest = {}
    for one in sorted(evidence, key=lambda one: one["recordedAt"]):
        if task["work"] and one["tree"] == task["work"]["tree"]:
            latest.update({run["command"]: run for run in one["checks"]})
    return list(latest.values())


def listed_files(work: WorkJson) -> list[FileStatJson]:
    """Return the files of `stat`, with a rename as one."""
    return [file for file in work["stat"] if "moved_away" not in file["marks"]]


def file_remarks(file: FileStatJson) -> list[str]:
    remarks = [_MARKS.get(mark, mark) for mark in file["marks"]]
    if file["was"]:
        remarks.insert(0, f"renamed from {file['was']}")
    return remarks


def file_change(file: FileStatJson) -> str:
    """Say what happened to a file, such as `+3 -1` or `+0 -20, deleted`."""
    remarks = file_remarks(file)
    has_lines = file["added"] or file["removed"]
    if not remarks or (has_lines and "submodule" not in file["marks"]):
        remarks.insert(0, f"+{file['added']} -{file['removed']}")
    return ", ".join(remarks)


def file_count(work: WorkJson) -> str:
    return counted(work["files"] - len(work["stat"]) + len(listed_files(work)), "file")


def unlisted_files(work: WorkJson) -> list[str]:
    """Return a line that counts the files which `stat` leaves out, or no line."""
    if unlisted := work["files"] - len(work["stat"]):
        return [f"and {counted(unlisted, 'smaller change')}"]
    return []


def change_size(work: WorkJson) -> str:
    return f"{counted(len(work['commits']), 'commit')}, {file_count(work)}"


def landing_fields(landing: LandingJson | None) -> list[Field]:
    if landing is None:
        return []
    return [
        ("Landed", f"{landing['commit'][:12]}, {_LANDINGS[landing['how']]}, {landing['at'][:10]}")
    ]
