"""The words of a Review: its protocol files, and the summaries of a round and of the end."""

from gitflow_state.formats.review_answers import END_MARK
from gitflow_state.model.review import Finding, Review, Round
from gitflow_state.values import counted, inert

FOLDER = ".dual-review"


def _section(heading: str, lines: list[str], bullet: str = "- ") -> str:
    return (
        f"## {heading}\n"
        + "".join(f"{bullet}{inert(line)}\n" for line in lines or ["None."])
        + "\n"
    )


def _title(finding: Finding) -> str:
    return finding.summary.partition("\n")[0]


def _decided(finding: Finding) -> str:
    assert finding.decision
    where = ""
    if finding.decision.files:
        where = f" [{', '.join(finding.decision.files)}]"
    return (
        f"{finding.id} {finding.decision.decision}: {_title(finding)}. Reason:"
        f" {finding.decision.reason}{where}"
    )


def _job(review: Review, this: Round) -> str:
    if review.plan_file:
        return f"Review the plan in {review.plan_file}."
    if review.paths:
        job = "Review the files that are listed below, as they are in the work tree."
    else:
        job = f"Review the commits {this.base}..{this.head}."
    if review.through_files:
        return f"{job} Their diff is in R{this.number}-01-changes.diff."
    if review.paths:
        return f"{job} Their diff: git diff {this.base} {this.head}"
    return job


def round_start(review: Review, this: Round, context: list[str], quality: str) -> str:
    """`context` is what a Task says of the work, and `quality` is the quality contract."""
    context = [*review.description.splitlines(), *(f"- {line}" for line in context)]
    earlier = [f for one in review.rounds[: this.number - 1] for f in one.findings if f.decision]
    rejected = [finding for finding in earlier if finding in review.rejected]
    text = (
        f"# Round {this.number}\n\n"
        + _section("Scope", [review.scope], "")
        + _section("Context", context or [review.title], "")
    )
    jobs = [_job(review, this), *review.request.splitlines()]
    if this.number > 1:
        text += _section("Changed since the last round", this.changed)
        text += _section(
            "Accepted Issues", [_decided(finding) for finding in earlier if finding not in rejected]
        )
        text += _section("Rejected Issues", [_decided(finding) for finding in rejected])
        jobs.append(
            "Review it again as it now stands. Raise a closed finding only with new evidence."
        )
    text += _section("Task", jobs, "") + f"#{quality.strip()}\n\n" + _section("Files", this.files)
    return text + _section("Notes", this.note.splitlines(), "").rstrip() + "\n"


def reviewer_prompt(review: Review) -> str:
    return f"""You review someone else's work, in rounds.
All that follows happens in the folder that holds this file.
Only ever add files there. Change no other file, in that folder or in the repository.

1. If final.md exists, the review is over: stop.
2. Take the highest N for which R<N>-01-round-start.md exists. If you have answered that round,
   wait for the next one or for final.md, and begin again at 1.
3. Create the empty file R<N>-02-codex-claimed.flg.
4. Read the round's file, then the real files that it lists.
   Keep to its scope and its quality contract.
5. Write R<N>-03-codex-review.md in one go, in the form below, with the end mark as its last line.
   APPROVED has no findings. NEEDS_WORK has at least one.
   REJECTED says that the whole approach is wrong, has a finding too, and ends the review.
   To correct an answer that was refused, add R<N>-03-corrected-review.md.
6. Begin again at 1.

# Review

## Verdict
APPROVED, NEEDS_WORK or REJECTED

## Scope
{review.scope}

## Summary
A few sentences.

## Findings
Either the one word "None." or, for each finding:

### 1. A short title
Severity: critical, major or minor
Confidence: 75 to 100
Problem: what is wrong
Evidence: path/to/file: the function or lines that show it
Impact: what goes wrong for whom
Suggestion: the smallest change that would do

{END_MARK}
"""


def final(review: Review) -> str:
    return (
        "# Dual Review Result\n\n"
        + _section("Status", [review.status], "")
        + _section("Summary", ending(review))
    )


def round_summary(this: Round) -> list[str]:
    """The verdict and its main points."""
    lines = [f"Round {this.number}: {this.verdict} ({this.reviewer}, {this.independence})"]
    if this.is_self:
        lines[0] += ", self-reviewed"
    lines += this.summary.splitlines()[:1]
    for finding in this.findings:
        if finding.decision:
            lines.append(_decided(finding))
        else:
            lines.append(f"{finding.id} {finding.severity}: {_title(finding)} ({finding.evidence})")
    return lines


def ending(review: Review) -> list[str]:
    decided = [finding for finding in review.findings if finding.decision]
    tally = f"{len(decided) - len(review.rejected)} fixed, {len(review.rejected)} rejected"
    lines = [
        f"The review ended {review.status} after {counted(len(review.answered), 'round')},"
        f" with {counted(len(review.findings), 'finding')}: {tally}"
    ]
    if review.status == "cancelled":
        return [*lines, review.reason or ""]
    disputed = review.answered[-1].findings if review.status != "approved" else []
    return lines + [f"Still disputed: {finding.id} {_title(finding)}" for finding in disputed]
