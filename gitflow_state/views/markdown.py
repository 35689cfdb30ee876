"""One Task as Markdown, for a pull request. Whatever a person or an agent wrote stays text."""

import re

from gitflow_state.state import fields
from gitflow_state.values import Json, counted, inert
from gitflow_state.views import words
from gitflow_state.wording import phrases

_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#]|^[-+=]")
_NUMBERED = re.compile(r"^(\d+)([.)])")
# A forge acts on these even after a backslash: it notifies the name, or closes the issue.
_REFERENCE = re.compile(r"((?<!\w)@\w[\w/-]*|#\d+)")


def code(text: str) -> str:
    text = inert(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def escaped(text: str) -> str:
    parts = _REFERENCE.split(inert(" ".join(text.split())))
    plain = [_NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", part)) for part in parts]
    # The space keeps two code spans that meet from reading as one.
    return "".join(code(part) if n % 2 else plain[n] or " " for n, part in enumerate(parts)).strip()


def _section(title: str, items: list[str]) -> list[str]:
    return [f"### {title}", "", *(f"- {item}" for item in items), ""] if items else []


def _step(step: Json) -> str:
    mark = "x" if step["status"] == "completed" else " "
    return f"[{mark}] {escaped(step['id'])}: {escaped(step['title'])}, within {', '.join(map(code, step['paths']))}"


def _files(work: Json | None) -> list[str]:
    if not work:
        return []
    rows = [f"{code(stat['path'])} +{stat['added']} -{stat['removed']}" for stat in work["stat"]]
    unlisted = work["files"] - len(rows)
    return rows + [f"and {counted(unlisted, 'smaller change')}"] * bool(unlisted)


def task_markdown(task: Json) -> str:
    """`task` is the stored record."""
    task = fields.complete_record(task)
    goal = phrases.objective(task)
    checks = [f"{code(run['command'])} {phrases.check_outcome(run)}" for run in phrases.last_checks(task)]
    lines = [
        f"## {escaped(task['title'])}",
        "",
        *([escaped(goal), ""] if goal else []),
        *_section("Done when", [escaped(item) for item in task["acceptanceCriteria"]]),
        *_section("Steps", [_step(step) for step in task["steps"]]),
        *_section("Risks", [escaped(item) for item in task["risks"]]),
        *_section("Changes", _files(task["work"])),
        *_section("Checks", checks or ["None has run."]),
        *_section("Decisions", [f"**{label}:** {escaped(value)}" for label, value in words.approval_fields(task)]),
        f"{code(task['id'])} is {words.spaced(task['status'])}, at revision {task['revision']}."
        " `git workflow verify --accepted` checks the commits against its record.",
    ]
    return "\n".join(lines) + "\n"
