"""Writes a Plan as Markdown that reads back the same. What Markdown would misread is written as a JSON string."""

import json
import re

from gitflow_state.values import Json

_MARKUP = re.compile(r"[-+*–—](?:\s|\[|$)|[-*_=\s]+$|[#>|•◦▪‣·●]|\[.?\]|```|~~~|<!--|\d+[.)](?:\s|\[|$)|\".*\\")
_SETTINGS = {
    "knowledgeImpact": "Knowledge impact",
    "knowledgeImpactReason": "Knowledge impact reason",
    "graphUse": "Graph use",
}
_MOST_IN_A_LINE = 3


def _literal(text: str) -> str:
    """With at least one escape, which is what tells it from a quotation."""
    body = "".join(c if c.isprintable() and c not in '"\\' else json.dumps(c)[1:-1] for c in text)
    body = body.replace("\x7f", "\\u007f")
    if "\\" not in body:
        first = json.dumps(text[0])[1:-1] if not text[0].isascii() else f"\\u{ord(text[0]):04x}"
        body = first + body[1:]
    return f'"{body}"'


def _text(text: str) -> str:
    return _literal(text) if not text.isprintable() or _MARKUP.match(text) else text


def _title(text: str) -> str:
    return _literal(text) if text.endswith("#") else _text(text)


def _code(text: str) -> str:
    if not text.isprintable() or "``" in text or text != text.strip():
        return _literal(text)
    return f"`` {text} ``" if "`" in text else f"`{text}`"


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


def _step(step: Json, previous: list[str]) -> list[list[str]]:
    usual_id = re.fullmatch(r"[SPT]\d{1,9}|\d{1,4}(?:\.\d{1,4}){1,5}", step["id"])
    after = ", ".join(_code(name) if name.isalpha() else name for name in step["dependsOn"])
    labels = [
        *([] if usual_id else [f"- Id: {step['id']}"]),
        *_paths("Paths", step["paths"]),
        *(f"- Check: {_code(check)}" for check in step["checks"]),
        *([f"- Depends on: {after or 'none'}"] if step["dependsOn"] != previous else []),
    ]
    name = step["id"] if usual_id else step["number"]
    return [[f"### {name}{':' if usual_id else '.'} {_title(step['title'])}"], _paragraph(step["description"]), labels]


def write(plan: Json) -> str:
    """`plan` has every field, as `Task.plan()` gives it."""
    settings = [
        *([f"- Priority: {plan['priority']}"] if plan["priority"] != 2 else []),
        *([f"- Depends on: {', '.join(plan['dependsOn'])}"] if plan["dependsOn"] else []),
        *(f"- {label}: {_text(plan[key])}" for key, label in _SETTINGS.items() if plan[key]),
        *(_paths("Knowledge targets", plan["knowledgeTargets"]) if plan["knowledgeTargets"] else []),
        *(_paths("Repair paths", plan["repairPaths"]) if plan.get("repairPaths") else []),
    ]
    steps: list[list[str]] = []
    previous: list[str] = []
    for number, step in enumerate(plan["steps"], 1):
        steps += _step({**step, "number": number}, previous)
        previous = [step["id"]]
    parts = [
        [f"# {_title(plan['title'])}"],
        settings,
        ["## Goal"],
        _paragraph(plan["objective"]),
        ["## Acceptance Criteria"],
        [f"- {_text(text)}" for text in plan["acceptance"] if text],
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
