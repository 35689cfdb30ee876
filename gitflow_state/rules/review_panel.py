"""From contracts to a verdict. The tool computes it; no reviewer's own status can carry a panel."""

from gitflow_state.model.contract import PERSONAS, Contract
from gitflow_state.model.review import SEVERITIES, Finding, Independence, Opinion

_FAILS_UNDER, _PASSES_FROM = 6, 8
_LONGEST_REPORT = 20_000


def findings_of(name: str, contract: Contract) -> list[Finding]:
    """List a reviewer's findings. Blockers that none of them spells out count as findings too."""
    found = [
        Finding.model_validate({**one.dump(), "reportedBy": [name]}) for one in contract.findings
    ]
    if not any(finding.is_significant for finding in found):
        evidence = f"stated as a blocker by {name}"
        for blocker in contract.blockers:
            found.append(
                Finding(severity="blocker", summary=blocker, evidence=evidence, reported_by=[name])
            )
    return found


def merged(findings: list[Finding]) -> list[Finding]:
    """Merge the findings that say the same of the same file, at the highest severity; gravest
    first.
    """
    unique: dict[tuple[str, str | None], Finding] = {}
    for finding in sorted(findings, key=lambda one: SEVERITIES.index(one.severity)):
        first = unique.setdefault((finding.gist()[0], finding.cited), finding)
        first.reported_by = list(dict.fromkeys([*first.reported_by, *finding.reported_by]))
    return list(unique.values())


def ruling(
    contracts: dict[str, Contract], findings: list[Finding], score: float
) -> tuple[str, str]:
    """The published rule, in which the first match decides: the panel's status, and why."""
    severities = {finding.severity for finding in findings}
    against = [name for name, contract in contracts.items() if contract.status != "PASS"]
    if "blocker" in severities or any(contract.blockers for contract in contracts.values()):
        return "FAIL", "there is a blocker"
    if 0 < len(against) < len(contracts):
        return (
            "NEEDS_REVISION",
            f"the personas disagree, since {' and '.join(against)} did not pass it",
        )
    if score < _FAILS_UNDER:
        return "FAIL", f"the score is under {_FAILS_UNDER}"
    if score < _PASSES_FROM:
        return "NEEDS_REVISION", f"the score is under {_PASSES_FROM}"
    if "major" in severities:
        return "NEEDS_REVISION", "there is a major finding"
    if against:
        return "NEEDS_REVISION", "no persona passed it"
    return "PASS", "nothing significant was found"


def _said(contract: Contract) -> str:
    lines = [
        *(f"Blocker: {text}" for text in contract.blockers),
        *(f"Question: {text}" for text in contract.questions),
    ]
    return "\n".join([contract.report, *lines])[:_LONGEST_REPORT]


def opinion(contracts: dict[str, Contract]) -> Opinion:
    """Compute the verdict of one reviewer, or of the four personas, each under its name."""
    findings = merged(
        [finding for name, contract in contracts.items() for finding in findings_of(name, contract)]
    )
    if len(contracts) == 1:
        [only] = contracts.values()
        verdict = "APPROVED" if only.status == "PASS" else "NEEDS_WORK"
        return Opinion.model_validate(
            {"verdict": verdict, "summary": _said(only), "findings": findings, "score": only.score}
        )
    scores = {name: contracts[name].score or 0 for name in PERSONAS}
    score = round(sum(PERSONAS[name] * scores[name] for name in PERSONAS), 6)
    status, why = ruling(contracts, findings, score)
    reports = [
        f"{name} ({contracts[name].status}, {scores[name]:g}): {_said(contracts[name])}"
        for name in PERSONAS
    ]
    return Opinion(
        verdict="APPROVED" if status == "PASS" else "NEEDS_WORK",
        findings=findings,
        score=score,
        scores=scores,
        summary="\n\n".join(
            [f"The panel says {status} with a weighted score of {score:g}: {why}.", *reports]
        ),
    )


def weakest(levels: list[Independence]) -> Independence:
    return min(levels, key=("unverified", "claimed", "sealed", "isolated", "person").index)
