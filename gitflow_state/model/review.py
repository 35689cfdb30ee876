"""A Review: append-only rounds over a fixed scope, their findings, and a decision on each."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from gitflow_state.model.base import BranchName, Model, ObjectId, Record, Text, Via, id_pattern
from gitflow_state.model.plan import Pattern
from gitflow_state.model.tokens import Usage
from gitflow_state.state.reports import words_of
from gitflow_state.values import canonical, first_line

Verdict = Literal["APPROVED", "NEEDS_WORK", "REJECTED"]
Scope = Literal["plan-only", "production-change", "lookup-test", "architecture-check"]
Independence = Literal["isolated", "sealed", "person", "forge", "claimed", "unverified"]
Severity = Literal["blocker", "major", "minor"]
SEVERITIES: tuple[Severity, ...] = ("blocker", "major", "minor")  # gravest first
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]
MOST_FINDINGS = 200

_CITATION = re.compile(
    r"[`'\"]?(?:\./)?(?P<path>[^\s:#`'\"()]+?)[`'\"]?[,.]?"
    r"(?:(?P<line>(?::|#L|:? line )\d+)|(?P<colon>:)|[#\s]|$)"
)
_SOURCE_FILE = re.compile(
    r"\.(?:c|cc|cpp|cs|go|h|java|jsx|kt|md|php|py|rb|rs|sh|swift|toml|ts|tsx|ya?ml)$"
)


def _severity(value: object) -> object:
    if not isinstance(value, str):
        return value
    word = value.strip().lower()
    return "blocker" if word == "critical" else word


def _choice(value: object) -> object:
    if isinstance(value, str):
        return re.sub(r"[\s_-]+", " ", value.strip().upper())
    return value


def _finding_id(value: object) -> object:
    if str(value).isdigit():
        return f"F{value}"
    if isinstance(value, str):
        return value.strip().upper()
    return value


class Claim(Model):
    """A finding as a reviewer reports it."""

    severity: Annotated[
        Severity,
        BeforeValidator(
            _severity, json_schema_input_type=Literal["blocker", "critical", "major", "minor"]
        ),
    ]
    summary: Words
    evidence: Words = Field(
        description="What shows it. Starts with `PATH:` where it concerns a file."
    )
    confidence: int | None = Field(default=None, ge=0, le=100)
    impact: Text = ""
    suggestion: Text = ""

    @property
    def is_significant(self) -> bool:
        return self.severity != "minor"

    @property
    def cited(self) -> str | None:
        """The first word of the evidence, if it ends like a file's name. So does `json.load`."""
        found = _CITATION.match(self.evidence)
        path = found["path"] if found else ""
        if re.search(r"(\w\w|/.*)\.[A-Za-z]\w{0,4}$|\w\.[a-z]{2,4}$", path):
            return path
        return None

    @property
    def citation(self) -> str:
        """The start of the evidence that holds `cited`, with its punctuation and line number."""
        found = _CITATION.match(self.evidence)
        return found[0] if found and self.cited else ""

    @property
    def surely_cited(self) -> str | None:
        """`cited`, if it can only mean a file: it has a line number, or is a source file with a
        folder or a colon.
        """
        found, path = _CITATION.match(self.evidence), self.cited
        if not found or not path:
            return None
        is_source = _SOURCE_FILE.search(path) or (
            "/" in path and path.endswith((".js", ".json", ".html", ".sql"))
        )
        if found["line"] or (is_source and ("/" in path or found["colon"])):
            return path
        return None

    def gist(self) -> tuple[str, str]:
        """Its summary and evidence without case, spacing and punctuation."""
        return words_of(self.summary), words_of(self.evidence)


class Decision(Model):
    """The author's answer to one finding. `files` are where the change was made."""

    finding: Annotated[str, BeforeValidator(_finding_id, json_schema_input_type=str | int)]
    decision: Annotated[Literal["ACCEPTED", "REJECTED", "INLINE FIX"], BeforeValidator(_choice)]
    reason: Words
    files: list[str] = []


class Place(Model):
    """What a comment is about: lines of a file, a Step, or with neither the whole change."""

    path: str | None = Field(default=None, max_length=4096)
    line: int | None = Field(default=None, ge=1)
    last_line: int | None = Field(default=None, ge=1)
    is_removed: bool = False  # the lines are those of the version before
    step: str | None = Field(default=None, max_length=64)

    def words(self) -> str:
        if self.path is None:
            return f"Step {self.step}" if self.step else "the whole of it"
        if self.line is None:
            return self.path
        lines = str(self.line)
        if self.last_line not in (None, self.line):
            lines += f"-{self.last_line}"
        if self.is_removed:
            return f"{self.path}: what was removed, at line {lines} of the old version"
        return f"{self.path}:{lines}"


class Finding(Claim):
    id: str = ""
    reported_by: list[str] = []
    decision: Decision | None = None
    place: Place | None = None  # of a person's comment

    @property
    def cited(self) -> str | None:
        if self.place is None:
            return super().cited
        is_spelled_out = "\\" in (self.place.path or "")  # as a name is that is not UTF-8
        return None if is_spelled_out else self.place.path

    @property
    def told(self) -> str:
        """Its summary on one line: the first of a reviewer's, and all of a person's comment."""
        return " ".join(self.summary.split()) if self.place else first_line(self.summary)

    def line(self) -> str:
        text = f"{self.id} {self.severity}: {self.told} ({first_line(self.evidence)})".lstrip()
        return text if self.place else first_line(text)


class Opinion(Model):
    """What a reviewer, or a whole panel, said about one round."""

    verdict: Verdict
    summary: Text = ""
    findings: list[Finding] = Field(default=[], max_length=4 * MOST_FINDINGS)
    score: float | None = None
    scores: dict[str, float] = {}


class Subject(Model):
    """Exactly what a round looks at: the commits `base..head`, or a plan file by its hash."""

    base: ObjectId | None = None
    head: ObjectId | None = None
    plan_file_hash: str | None = None
    brief_hash: str | None = None
    plan_hash: str | None = None
    evidence_hash: str | None = None
    change_hash: str | None = None


class Fault(Model):
    """An attempt that gave no verdict."""

    reviewer: str
    cause: Text
    at: str


class Round(Subject):
    """One request for a review, and its answer.

    Without a verdict it is open if it is the last; otherwise its subject changed before an answer.
    """

    number: int
    opened_at: str
    files: list[str] = []
    changed: list[str] = []
    note: Text = ""
    faults: list[Fault] = []
    verdict: Verdict | None = None
    summary: Text = ""
    findings: list[Finding] = []
    score: float | None = None
    scores: dict[str, float] = {}
    reviewer: str | None = None
    via: Via | None = None  # of a claimed review
    independence: Independence | None = None
    is_self: bool = False  # the Task's author handed it in
    signature: str | None = None
    at: str | None = None

    def subject(self) -> Subject:
        return Subject.model_validate(self.model_dump(include=set(Subject.model_fields)))

    def opinion(self) -> Opinion:
        """Return the answer as it was given, before its findings got ids and decisions."""
        given = Opinion.model_validate(self.model_dump(include=set(Opinion.model_fields)))
        for finding in given.findings:
            finding.id, finding.decision = "", None
        return given


class Review(Record):
    """Of a Task, of `planFile`, of `paths` as they are in a work tree, or else of a range of
    commits that ends at `branch`.
    """

    PREFIX = "REV-"

    kind: Literal["review"] = "review"
    id: str = Field(pattern=id_pattern(PREFIX))
    status: Literal["open", "approved", "failed", "limit", "cancelled"] = "open"
    task_id: str | None = None
    plan_file: Pattern | None = None
    branch: BranchName | None = None
    paths: list[str] = []
    worktree: str | None = None  # the one in `home` that has `planFile` or `paths`
    title: Text = ""
    description: Text = ""  # the initiator's: what the work is, and what it should achieve
    request: Text = ""  # and what the reviewer is to check
    scope: Scope = "production-change"
    max_rounds: int = Field(default=5, ge=1, le=20)
    through_files: bool = False
    usage: list[Usage] = []  # of one without a Task
    rounds: list[Round] = []
    reason: Text | None = None  # why it ended without approval

    def statement(self, subject: Subject, opinion: Opinion) -> bytes:
        """Return what the signature of a verdict covers."""
        about = self.task_id or self.id
        return canonical([self.project_id, "review", about, subject.dump(), opinion.dump()])

    @property
    def worker(self) -> Literal["review-plan", "review-implement"]:
        return "review-plan" if self.plan_file else "review-implement"

    @property
    def answered(self) -> list[Round]:
        return [one for one in self.rounds if one.verdict]

    @property
    def open_round(self) -> Round | None:
        if self.status == "open" and self.rounds and not self.rounds[-1].verdict:
            return self.rounds[-1]
        return None

    @property
    def findings(self) -> list[Finding]:
        return [finding for one in self.rounds for finding in one.findings]

    @property
    def undecided(self) -> list[Finding]:
        """What stands between an open Review and its next round."""
        if self.status != "open" or not self.answered:
            return []
        return [finding for finding in self.answered[-1].findings if not finding.decision]

    @property
    def rejected(self) -> list[Finding]:
        return [
            finding
            for finding in self.findings
            if finding.decision and finding.decision.decision == "REJECTED"
        ]

    @property
    def open_fault(self) -> Fault | None:
        """The latest unverified attempt that no sound review has followed."""
        for one in reversed(self.rounds):
            if one.verdict and one.independence != "claimed":
                break
            if one.faults:
                return one.faults[-1]
        return None
