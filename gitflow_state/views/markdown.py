"""One Task as Markdown, for a pull request. Whatever a person or an agent wrote stays text."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from gitflow_state.state import fields
from gitflow_state.values import inert
from gitflow_state.wording.cautions import caution_fields
from gitflow_state.wording.decisions import decision_fields
from gitflow_state.wording.labels import Field, spaced
from gitflow_state.wording.plans import criterion_text
from gitflow_state.wording.questioning import questioning_fields
from gitflow_state.wording.records import fate_fields, objective, summary_fields
from gitflow_state.wording.work import (
    check_outcome,
    file_change,
    last_checks,
    listed_files,
    unlisted_files,
)

if TYPE_CHECKING:
    from gitflow_state.state.record_types import FileStatJson, StepJson, WorkJson


_BEGIN, _END = "<!-- git workflow -->", "<!-- end of git workflow -->"
_LONGEST_STORY = 50_000  # GitHub takes 65,536 characters
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#]|^[-+=/]")  # GitLab runs a line such as /merge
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


def _change(file: FileStatJson) -> str:
    return escaped(file_change(file)).replace("\\+", "+", 1)


def _labelled(fields: list[Field]) -> list[str]:
    return [f"**{label.strip()}:** {escaped(text)}" for label, text in fields]


def _files(work: WorkJson | None) -> list[str]:
    if work is None:
        return []
    rows = [f"{code(file['path'])} {_change(file)}" for file in listed_files(work)]
    return rows + unlisted_files(work)


def needs_markdown(who: list[str]) -> str:
    return "\n".join(["", *_section("Needs the approval of", list(map(escaped, who)))])


def with_story(text: str, story: str) -> str:
    """Put a Task's story into a pull request's text, and keep what people have written there."""
    if len(story) > _LONGEST_STORY:
        story = (
            story[:_LONGEST_STORY].rpartition("\n")[0] + "\n\n`git workflow show` has the rest.\n"
        )
    before, _, rest = text.partition(_BEGIN)
    ours = f"{_BEGIN}\n{story}{_END}"
    return "\n\n".join(filter(None, [before.strip(), ours, rest.partition(_END)[2].strip()]))


def note_comment(commit: str, note: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", note))])
    return f"{note_heading(commit)}\n\n{fence}text\n{note.rstrip()}\n{fence}\n"


def note_heading(commit: str) -> str:
    return f"The note that `git workflow` wrote on {commit}:"


def task_markdown(stored: Mapping[str, object]) -> str:
    """Render a Task, given as it is stored."""
    task = fields.complete_record(stored)
    assert task["kind"] == "task"
    lines = [f"## {escaped(task['title'])}", ""]
    lines += _section("Cautions", _labelled(caution_fields(task["cautions"])))
    if goal := objective(task):
        lines += [escaped(goal), ""]
    for line in _labelled(summary_fields(task) + fate_fields(task)):
        lines += [line, ""]
    checks = [f"{code(run['command'])} {escaped(check_outcome(run))}" for run in last_checks(task)]
    checks += _labelled(questioning_fields(task))
    tense = "was" if task["status"].startswith("awaiting") else "is"  # it will be read later
    criteria = [escaped(criterion_text(item)) for item in task["acceptanceCriteria"]]
    lines += [
        *_section("Done when", criteria),
        *_section("Steps", [_step(step) for step in task["steps"]]),
        *_section("Risks", [escaped(item) for item in task["risks"]]),
        *_section("Changes", _files(task["work"])),
        *_section("Checks", checks or ["None has run."]),
        *_section("Decisions", _labelled(decision_fields(task))),
        (
            f"{code(task['id'])} {tense} {spaced(task['status'])}, at revision {task['revision']}."
            " `git workflow verify --accepted` checks the commits against its record."
        ),
    ]
    return "\n".join(lines) + "\n"
