"""The types of the stored agenda: an entry, the answer that it gives, and the facts that it
assumes.

Import them under `TYPE_CHECKING`. At run time they are plain dictionaries, and cost nothing.
"""

from typing import TYPE_CHECKING, Literal, NotRequired, TypedDict

if TYPE_CHECKING:
    from gitflow_state.state.gate_kinds import GateKind

Lane = Literal["work", "person", "backlog", "wait", "parked"]
Role = Literal["person", "planner", "worker", "reviewer", "coordinator"]
Action = Literal[
    "approve",
    "unblock",
    "resolve",
    "plan",
    "materialize",
    "commit_root",
    "start_step",
    "work",
    "respond",
    "review",
    "refresh",
    "takeover",
    "merge",
    "publish",
    "validate",
    "run",
    "dispatch",
    "wait",
    "idle",
]


class Permit(TypedDict):
    """What commits may change. `protected` has the mapped files that are no knowledge targets."""

    paths: list[str]
    forbidden: list[str]
    protected: list[str]


class StepPermit(Permit):
    """The permit of the running Steps, which `label` names.

    With `forbiddenByPlan`, a standing rule forbids the rest.
    """

    label: str
    forbiddenByPlan: NotRequired[list[str]]


class WaitingGate(TypedDict):
    kind: "GateKind"
    id: str
    confirmationCode: str


class ShownCaution(TypedDict):
    kind: str
    why: str
    paths: list[str]
    claim: NotRequired[str]


class ShownGate(WaitingGate):
    """A gate as `next` gives it. It also has each key that the gate binds, such as `head`."""

    revision: int
    cautions: list[ShownCaution]
    shows: list[str]
    reply: str
    head: NotRequired[str]
    tasks: NotRequired[dict[str, dict[str, object]]]


class StepBriefing(TypedDict):
    id: str
    title: str
    description: NotRequired[str]
    paths: list[str]
    checks: list[str]


class FindingBriefing(TypedDict):
    id: str
    severity: str
    summary: str
    evidence: str


class Details(TypedDict, total=False):
    """What only some answers have."""

    title: str
    objective: str
    step: StepBriefing
    policyChecks: list[str]
    verify: list[str]
    forbidden: list[str]
    standingRule: str
    read: list[str]
    answer: str
    knowledgeTargets: list[str]
    graphUse: str
    base: str
    head: str
    findings: list[FindingBriefing]
    worker: str
    jobs: list[dict[str, str]]
    submit: list[str]


class Answer(Details):
    """What `next` says. Only the reader adds `waitingGates` and `warnings`."""

    action: Action
    role: Role | None
    id: str | None
    why: str
    command: list[str] | None
    canProceed: bool
    requiredHumanGate: NotRequired[ShownGate]
    waitingGates: NotRequired[list[WaitingGate]]
    warnings: NotRequired[list[str]]


class Assumption(TypedDict):
    """What every fact has.

    If it does not hold, `otherwise` is the answer; for plain `next`, `unnamed` is if it is there.
    With `voids`, `approve` then refuses the record's gate too. `base` is a Task's own. With
    `onlyIn`, no other clone checks it.
    """

    otherwise: Answer | None
    unnamed: NotRequired[Answer]
    voids: NotRequired[bool]
    base: NotRequired[str]
    onlyIn: NotRequired[str]


class PlainFact(Assumption):
    fact: Literal["born", "canSwitch", "hasBase", "noReviewer"]


class BranchFact(Assumption):
    """With `butForMain`, the main worktree may act on a branch that another worktree holds."""

    fact: Literal["branch", "checkedOut", "notElsewhere"]
    branch: str
    butForMain: NotRequired[bool]


class TipFact(Assumption):
    fact: Literal["tip", "fetched"]
    branch: str
    commit: str


class BaseFact(Assumption):
    fact: Literal["base", "home"]
    commit: str | None


class CloneFact(Assumption):
    fact: Literal["clone", "ours"]
    clone: str


class WorktreeFact(Assumption):
    fact: Literal["worktree", "worktreeExists"]
    worktree: str


class TrustedFact(Assumption):
    """With `orGuest`, the answer runs no command, so it holds in a guest's clone too."""

    orGuest: NotRequired[bool]
    fact: Literal["trusted"]
    hash: str


class LandedFact(Assumption):
    fact: Literal["landed"]
    ids: list[str]


class KnowledgeFact(Assumption):
    """`files` has the bound blob of each document, and `canonical` the category of each leading
    one.
    """

    fact: Literal["knowledge"]
    branch: str | None
    files: dict[str, str | None]
    canonical: dict[str, str]


class CoveredFact(Assumption):
    fact: Literal["covered"]
    id: str
    branch: str
    judged: list[str]
    permit: Permit


class PushedFact(Assumption):
    fact: Literal["pushed"]
    ref: str
    known: list[str | None]
    commit: str


Fact = (
    PlainFact
    | BranchFact
    | TipFact
    | BaseFact
    | CloneFact
    | WorktreeFact
    | TrustedFact
    | LandedFact
    | KnowledgeFact
    | CoveredFact
    | PushedFact
)


class Unaccepted(TypedDict):
    """A started Task's first commit, if a Step has recorded one, and its bases."""

    commit: str | None
    bases: list[str]


class Progress(TypedDict):
    merged: int
    required: int


class Entry(TypedDict):
    """An open record in the agenda.

    `progress` is a Milestone's; the other optional keys a Task's.
    """

    id: str
    title: str
    status: str
    lane: Lane
    rank: str
    answer: Answer
    assumes: list[Fact]
    branch: NotRequired[str | None]
    baseBranch: NotRequired[str]
    milestoneId: NotRequired[str | None]
    priority: NotRequired[int]
    permit: NotRequired[StepPermit | None]
    unaccepted: NotRequired[Unaccepted]
    progress: NotRequired[Progress]


# For each lane, the children of one directory of the agenda: best rank, name and count, best first.
Ranking = dict[Lane, list[tuple[str, str, int]]]
