"""The contract of a reviewer in the LP pipeline, which keeps its report in a file of its own."""

from gitflow_state.formats.source import string, strings
from gitflow_state.values import Json


def _part(holder: Json, key: str) -> Json:
    part = holder.get(key)
    return part if isinstance(part, dict) else {}


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _finding(finding: object) -> object:
    if not isinstance(finding, dict):
        return finding
    severity = string(finding.get("severity")).lower()
    return {
        "severity": "minor" if severity == "info" else severity,
        "summary": finding.get("summary"),
        "evidence": "; ".join(strings(finding.get("evidence"))),
        "impact": string(finding.get("validation_note")),
    }


def as_ours(contract: Json) -> Json:
    """Add what it says under our names, so that no finding or question in it is passed over."""
    summary, validation = _part(contract, "review_summary"), _part(contract, "finding_validation")
    found = dict(contract)
    if findings := _listed(validation.get("validated_findings")):
        found["findings"] = _listed(contract.get("findings")) + list(map(_finding, findings))
    objections = _listed(summary.get("scope_violations"))
    objections += _listed(validation.get("unresolved_conflicts"))
    if objections:
        found["blockers"] = _listed(contract.get("blockers")) + list(map(str, objections))
    if questions := strings(_part(contract, "pending_questions").get("questions")):
        found.setdefault("questions", questions)
    if "weighted_score" in summary:
        found.setdefault("score", summary["weighted_score"])
    said = string(contract.get("summary")) or string(_part(contract, "next").get("handoff_note"))
    if len(contract) > 1:  # a status alone is no review
        found.setdefault("report", said or f"{string(contract.get('status'))}, without a report")
    return found
