"""A Task's change, its checks and its landing."""

from __future__ import annotations

from gitflow_state.values import counted
from gitflow_state.wording.labels import Field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import CheckRunJson, LandingJson, TaskJson, WorkJson

_LANDINGS = {"merge": "merged", "replay": "squashed or rebased", "exception": "with an exception"}


def check_outcome(run: CheckRunJson) -> str:
    if run["exitStatus"]:
        outcome = f"failed with status {run['exitStatus']}"
    else:
        outcome = "passed"
    return f"{outcome} in {run['durationMs'] / 1000:.1f} s"


def checked(run: CheckRunJson) -> str:
    return f"{run['command']} {check_outcome(run)}"


def check_lines(runs: list[CheckRunJson]) -> list[str]:
    return [f"Checked: {checked(run)}" for run in runs]


def last_checks(task: TaskJson) -> list[CheckRunJson]:
    """Return the latest run of each command."""
    evidence = [step["evidence"] for step in task["steps"] if step["evidence"]] + task["rechecks"]
    latest = {}
    for one in sorted(evidence, key=lambda one: one["recordedAt"]):
        for run in one["checks"]:
            latest[run["command"]] = run
    return list(latest.values())


def unlisted_files(work: WorkJson) -> list[str]:
    """Return a line that counts the files which `stat` leaves out, or no line."""
    if unlisted := work["files"] - len(work["stat"]):
        return [f"and {counted(unlisted, 'smaller change')}"]
    return []


def change_size(work: WorkJson) -> str:
    return f"{counted(len(work['commits']), 'commit')}, {counted(work['files'], 'file')}"


def landing_fields(landing: LandingJson | None) -> list[Field]:
    if landing is None:
        return []
    return [
        ("Landed", f"{landing['commit'][:12]}, {_LANDINGS[landing['how']]}, {landing['at'][:10]}")
    ]
