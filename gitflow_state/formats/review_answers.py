"""Reads a reviewer's answer: Markdown with Russian or English headings, or a JSON block.

No verdict is guessed.
"""

import json
import re
from typing import get_args

from gitflow_state.errors import BadInput
from gitflow_state.model.review import MOST_FINDINGS, Opinion, Verdict
from gitflow_state.values import Json

END_MARK = "<!-- end of review -->"

_SECTIONS = {
    "вердикт": "verdict",
    "область ревью": "scope",
    "краткий вывод": "summary",
    "замечания": "findings",
    "verdict": "verdict",
    "scope": "scope",
    "review scope": "scope",
    "summary": "summary",
    "findings": "findings",
    "issues": "findings",
}
_LABELS = {
    "серьёзность": "severity",
    "серьезность": "severity",
    "уверенность": "confidence",
    "проблема": "problem",
    "подтверждение": "evidence",
    "влияние": "impact",
    "предложение": "suggestion",
    **{
        name: name
        for name in ("severity", "confidence", "problem", "evidence", "impact", "suggestion")
    },
}
_LONGEST_SUMMARY = 100_000
_NOTHING = ("нет", "none", "no findings")
_LABEL = re.compile(r"[-*\s]*(\w+)\**:\**(.*)")
_JSON_BLOCK = re.compile(
    r"\A(?:(?!##|```)[^\n]*\n)*```json[ \t]*\n(.*?)\n[ \t]*```", re.DOTALL | re.IGNORECASE
)


def malformed(cause: str) -> BadInput:
    return BadInput(
        "invalid_review",
        cause,
        hint="have the reviewer write it again, in the form that its round gives",
    )


def _bare(text: str) -> str:
    return text.strip().strip("*`_.:").strip()


def _parts(lines: list[str], marker: str) -> list[tuple[str, list[str]]]:
    """Each heading of one level with the lines under it.

    What stands in a code fence is no heading.
    """
    parts: list[tuple[str, list[str]]] = []
    fenced = False
    for line in lines:
        fenced ^= line.lstrip().startswith("```")
        if not fenced and line.startswith(marker + " "):
            parts.append((line.removeprefix(marker).strip(), []))
        elif parts:
            parts[-1][1].append(line)
    if fenced:
        raise malformed("a code fence is never closed")
    return parts


def _finding(title: str, lines: list[str]) -> Json:
    fields: dict[str, str] = {}
    name = None
    for line in lines:
        if (
            (found := _LABEL.fullmatch(line))
            and (label := _LABELS.get(found[1].lower()))
            and label not in fields
        ):
            name, fields[label] = label, found[2]
        elif name:
            fields[name] += "\n" + line
    if lacking := [
        label for label in dict.fromkeys(_LABELS.values()) if not fields.get(label, "").strip()
    ]:
        raise malformed(f"the finding '{title}' lacks {', '.join(lacking)}")
    title, problem = re.sub(r"^\d+[.)]\s*", "", title), fields.pop("problem").strip()
    plain = {
        "severity": _bare(fields["severity"]),
        "confidence": _bare(fields["confidence"]).rstrip("% "),
    }
    return {**fields, **plain, "summary": f"{title}\n{problem}"}


def _markdown(text: str) -> Json:
    sections: dict[str, list[str]] = {}
    for heading, lines in _parts(text.split("\n"), "##"):
        if name := _SECTIONS.get(_bare(heading).lower()):
            if sections.setdefault(name, lines) is not lines:
                raise malformed(f"it has two sections '{heading}'")
    for name in ("verdict", "findings"):
        if name not in sections:
            raise malformed(f"it has no section '## {name.title()}'")
    said = {name: "\n".join(lines).strip() for name, lines in sections.items()}
    findings = [_finding(*part) for part in _parts(sections["findings"], "###")]
    if not findings and _bare(said["findings"]).lower() not in _NOTHING:
        raise malformed("its findings are neither 'None.' nor '### 1. Title' sections")
    return {**said, "findings": findings}


def _json_finding(item: object) -> object:
    if not isinstance(item, dict):
        return item
    where = [
        str(item[key]) for key in ("evidence_path", "evidence_anchor", "evidence") if item.get(key)
    ]
    known = {
        key: item[key]
        for key in ("severity", "summary", "confidence", "impact", "suggestion")
        if item.get(key)
    }
    return {**known, **({"evidence": ": ".join(where)} if where else {})}


def _fields(text: str) -> Json:
    if text.startswith("{"):
        block, prose = text, ""
    elif (found := _JSON_BLOCK.match(text)) and found[1]:
        block, prose = found[1], text[found.end() :].strip()
    else:
        return _markdown(text)
    try:
        fields: Json = json.loads(block)
        if prose:
            fields["summary"] = f"{fields.get('summary') or ''}\n\n{prose}".strip()[
                :_LONGEST_SUMMARY
            ]
        return {**fields, "findings": [_json_finding(item) for item in fields.get("findings", [])]}
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise malformed(f"its JSON is not a whole review: {error}") from None


def parse(text: str, number: int, scope: str) -> Opinion:
    """The opinion in the answer to round `number`."""
    fields = _fields(re.sub(r"\r\n?", "\n", text).replace(END_MARK, "").strip())
    verdict = re.sub(r"[ -]", "_", _bare(str(fields.get("verdict", ""))).upper())
    if verdict not in get_args(Verdict):
        raise malformed("its verdict is not one of APPROVED, NEEDS_WORK and REJECTED")
    if str(fields.get("round", number)).upper().removeprefix("R") != str(number):
        raise malformed(f"it answers round {fields['round']}, and round {number} is open")
    if _bare(str(fields.get("scope") or scope)).lower() != scope:
        raise malformed(f"it has another scope than {scope}")
    if len(fields["findings"]) > MOST_FINDINGS:
        raise malformed(f"it has more than {MOST_FINDINGS} findings")
    opinion = Opinion.parse(
        {
            "verdict": verdict,
            "summary": fields.get("summary") or "",
            "findings": fields["findings"],
        },
        "review",
    )
    if verdict == "APPROVED" and (grave := [one for one in opinion.findings if one.is_significant]):
        raise malformed(f"it approves, yet carries a {grave[0].severity} finding")
    if verdict != "APPROVED" and not opinion.findings:
        raise malformed(f"{verdict} needs at least one finding")
    return opinion
