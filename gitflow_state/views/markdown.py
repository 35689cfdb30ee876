"""One Task as Markdown, for a pull request. Whatever a person or an agent wrote stays text."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from gitflow_state.state import fields
from gitflow_state.values import inert
from gitflow_state.wording.decisions import decision_fields
from gitflow_state.wording.labels import spaced
from gitflow_state.wording.records import objective
from gitflow_state.wording.work import check_outcome, last_checks, unlisted_files

if TYPE_CHECKING:
    from gitflow_state.state.record_types import StepJson, WorkJson


_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#]|^[-+=]")
_NUMBERED = re.compile(r"^(\d+)([.)])")
# A forge acts on these even after a backslash: it notifies the name, or closes the issue.
_REFERENCE = re.compile(r"((?<!\w)@\w[\w/-]*|#\d+)")


def code(text: str) -> str:
    text = inert(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    if "`" in text:
        return f"{fence} {text} {fence}"
    return f"`{text}`"


def escaped(text: str) -> str:
    parts = _REFERENCE.split(inert(" ".join(text.split())))
    plain = [_NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", part)) for part in parts]
    # The space keeps two code spans that meet from reading as one.
    return "".join(code(part) if n % 2 else plain[n] or " " for n, part in enumerate(parts)).strip()


def _section(title: str, items: list[str]) -> list[str]:
    if not items:
        return []
    return [f"### {title}", "", *(f"- {item}" for item in items), ""]


def _step(step: StepJson) -> str:
    mark = "x" if step["status"] == "completed" else " "
    return (
        f"[{mark}] {escaped(step['id'])}: {escaped(step['title'])}, within"
        f" {', '.join(map(code, step['paths']))}"
    )


def _files(work: WorkJson | None) -> list[str]:
    if work is None:
        return []
    rows = [f"{code(stat['path'])} +{stat['added']} -{stat['removed']}" for stat in work["stat"]]
    return rows + unlisted_files(work)


def task_markdown(stored: Mapping[str, object]) -> str:
    """Render a Task, given as it is stored."""
    task = fields.complete_record(stored)
    assert task["kind"] == "task"
    lines = [f"## {escaped(task['title'])}", ""]
    if goal := objective(task):
        lines += [escaped(goal), ""]
    checks = [f"{code(run['command'])} {check_outcome(run)}" for run in last_checks(task)]
    lines += [
        *_section("Done when", [escaped(item) for item in task["acceptanceCriteria"]]),
        *_section("Steps", [_step(step) for step in task["steps"]]),
        *_section("Risks", [escaped(item) for item in task["risks"]]),
        *_section("Changes", _files(task["work"])),
        *_section("Checks", checks or ["None has run."]),
        *_section(
            "Decisions", [f"**{label}:** {escaped(text)}" for label, text in decision_fields(task)]
        ),
        (
            f"{code(task['id'])} is {spaced(task['status'])}, at revision {task['revision']}."
            " `git workflow verify --accepted` checks the commits against its record."
        ),
    ]
    return "\n".join(lines) + "\n"
