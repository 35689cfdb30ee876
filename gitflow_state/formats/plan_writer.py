"""Writes a Plan as Markdown that reads back the same.

What Markdown would misread is written as a JSON string.
"""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING

from gitflow_state.formats.plan_settings import SETTINGS

if TYPE_CHECKING:
    from gitflow_state.state.record_types import CriterionJson, PlanJson, PlanStepJson


_MARKUP = re.compile(
    r"[-+*–—](?:\s|\[|$)|[-*_=\s]+$|[#>|•◦▪‣·●]|\[.?\]|```|~~~|<!--|\d+[.)](?:\s|\[|$)|\".*\\"
)
_MOST_IN_A_LINE = 3


def _literal(text: str) -> str:
    """Write a JSON string with at least one escape, which is what tells it from a quotation."""
    body = "".join(c if c.isprintable() and c not in '"\\' else json.dumps(c)[1:-1] for c in text)
    body = body.replace("\x7f", "\\u007f")
    if "\\" not in body:
        if not text[0].isascii():
            first = json.dumps(text[0])[1:-1]
        else:
            first = f"\\u{ord(text[0]):04x}"
        body = first + body[1:]
    return f'"{body}"'


def _text(text: str) -> str:
    if not text.isprintable() or _MARKUP.match(text):
        return _literal(text)
    return text


def _title(text: str) -> str:
    if text.endswith("#"):
        return _literal(text)
    return _text(text)


def _code(text: str) -> str:
    if not text.isprintable() or "``" in text or text != text.strip():
        return _literal(text)
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def _criterion(criterion: str | CriterionJson) -> str:
    if isinstance(criterion, str):
        return _text(criterion)
    return _text(f"{criterion['text']} (test: `{criterion['test']}`)")


def _paragraph(text: str | None) -> list[str]:
    if not text:
        return []
    lines = text.split("\n")
    if not all(line.isprintable() for line in lines) or text != text.strip():
        return [_literal(text)]
    if len(lines) == 1 and ":" not in text and text[0].isalpha() and "*" not in text:
        return lines
    return [f"> {line}" if line else ">" for line in lines]


def _paths(label: str, paths: list[str]) -> list[str]:
    spans = [_code(path) for path in paths]
    if len(spans) <= _MOST_IN_A_LINE and all(span.startswith("`") for span in spans):
        return [f"- {label}: {', '.join(spans)}".rstrip()]
    return [f"- {label}:", *(f"  - {span}" for span in spans)]


def _step(step: PlanStepJson, number: int, previous: list[str]) -> list[list[str]]:
    """Write one Step. `previous` is what it depends on unless it says otherwise."""
    labels = []
    if re.fullmatch(r"[SPT]\d{1,9}|\d{1,4}(?:\.\d{1,4}){1,5}", step["id"]):
        heading = f"### {step['id']}: {_title(step['title'])}"
    else:
        heading = f"### {number}. {_title(step['title'])}"
        labels.append(f"- Id: {step['id']}")
    labels += _paths("Paths", step["paths"])
    labels += [f"- Check: {_code(check)}" for check in step["checks"]]
    if step["dependsOn"] != previous:
        after = ", ".join(_code(name) if name.isalpha() else name for name in step["dependsOn"])
        labels.append(f"- Depends on: {after or 'none'}")
    return [[heading], _paragraph(step["description"]), labels]


def _settings(plan: PlanJson) -> list[str]:
    lines = []
    if plan["priority"] != 2:
        lines.append(f"- Priority: {plan['priority']}")
    if plan["dependsOn"]:
        lines.append(f"- Depends on: {', '.join(plan['dependsOn'])}")
    for setting in SETTINGS:
        value = plan.get(setting.key)
        if value and isinstance(value, list):
            lines += _paths(setting.label, value)
        elif value:
            lines.append(f"- {setting.label}: {_text(str(value))}")
    return lines


def write(plan: PlanJson) -> str:
    steps: list[list[str]] = []
    previous: list[str] = []
    for number, step in enumerate(plan["steps"], 1):
        steps += _step(step, number, previous)
        previous = [step["id"]]
    parts = [
        [f"# {_title(plan['title'])}"],
        _settings(plan),
        ["## Goal"],
        _paragraph(plan["objective"]),
        ["## Acceptance Criteria"],
        [f"- {_criterion(criterion)}" for criterion in plan["acceptance"] if criterion],
        ["## Execution Boundary"],
        ["Do not modify:"] if plan["forbidden"] else [],
        [f"- {_code(path)}" for path in plan["forbidden"]],
        ["## Implementation Order"],
        *steps,
        ["## Risks"],
        [f"- {_text(text)}" for text in plan["risks"] if text],
        ["## Verify Commands"],
        [f"- {_code(command)}" for command in plan["verify"]],
    ]
    return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"
