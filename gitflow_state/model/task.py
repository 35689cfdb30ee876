"""A Task: its Plan, its Steps and their evidence, and each decision on it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, cast

from pydantic import Field

from gitflow_state.git.patterns import any_match
from gitflow_state.model.base import (
    Approval,
    BranchName,
    Model,
    ObjectId,
    Question,
    Record,
    Text,
    Title,
    Via,
    id_pattern,
)
from gitflow_state.model.evidence import Caution, Evidence
from gitflow_state.model.plan import Brief, Criterion, GraphUse, KnowledgeImpact, Plan, PlanStep
from gitflow_state.model.project import StandingRule
from gitflow_state.model.stage import Stage
from gitflow_state.model.tokens import Usage
from gitflow_state.values import Json, digest

if TYPE_CHECKING:
    from gitflow_state.state.record_types import PlanJson, PlanStepJson, TaskJson


TaskStatus = Literal[
    "draft",
    "awaiting_execution_authorization",
    "authorized",
    "in_progress",
    "awaiting_review",
    "awaiting_final_acceptance",
    "accepted",
    "merged",
    "blocked",
    "cancelled",
    "concluded",
]
IncidentKind = Literal[
    "block", "answer", "rejection", "reopening", "dispute", "concession", "unanswered"
]
WORKING: tuple[TaskStatus, ...] = ("authorized", "in_progress")
FINISHING: tuple[TaskStatus, ...] = ("awaiting_review", "awaiting_final_acceptance", "accepted")
STRICT = ("isolated", "person", "forge")  # the reviews that count under `review: strict`
CLOSED: tuple[TaskStatus, ...] = ("merged", "cancelled", "concluded")
DONE: tuple[TaskStatus, ...] = ("merged", "concluded")  # a spike is concluded, and never merged


class Step(Model):
    id: str
    title: str
    description: str = ""
    paths: list[str]
    checks: list[str] = []
    depends_on: list[str] = []
    repair: bool = False
    status: Literal["pending", "in_progress", "paused", "completed"] = "pending"
    since: ObjectId | None = None  # the Task's last judged commit when the Step first started
    merges: ObjectId | None = None  # the base commit whose conflict a repair Step must resolve
    evidence: Evidence | None = None

    def definition(self) -> PlanStepJson:
        return cast("PlanStepJson", self.model_dump(include=set(PlanStep.model_fields)))


class Lease(Model):
    clone: str
    worktree: str
    epoch: int
    actor: str
    acquired_at: str
    is_resumed: bool = False  # the tool took it up again after an amendment, unasked
    head: ObjectId | None = None  # where the branch then was


class Grant(Model):
    """What the latest authorization lets the Task's commits change.

    It outlives an amendment until the next one.
    """

    steps: dict[str, list[str]]
    forbidden: list[str]
    protected: list[str]


FileMark = Literal[
    "deleted", "moved_away", "binary", "symlink", "submodule", "now_executable", "not_executable"
]


class FileStat(Model):
    """One changed path. Of a rename, the new path has `was`, and the old one is `moved_away`."""

    path: str
    added: int
    removed: int
    marks: list[FileMark] = []
    was: str | None = None


class Work(Model):
    """The Task's change as it was last judged: `base..head`, made by `commits`.

    `stat` has the largest files, and each that is marked, sensitive, or a test that lost lines.
    """

    base: ObjectId
    head: ObjectId
    tree: ObjectId
    commits: list[ObjectId]
    paths_hash: str
    changes_hash: str
    print: str | None = Field(default=None, pattern=r"^[0-9a-f]{1,16}$")  # see `guard.prints`
    files: int
    stat: list[FileStat]
    stacked_on: list[str] = []  # the unmerged Tasks whose commits `base` is among
    is_exact_revert: bool = False  # of the Task that this one `reverts`
    is_exact_backport: bool = False  # of the Task that this one `backports`
    authors: list[str] = []  # the names and addresses that the commits give
    # For each of the policy's `owners`, a path of theirs that a commit changes.
    owned: list[str] = []

    def change_hash(self) -> str:
        """Name all by which commits are later taken to be this change."""
        return digest([self.base, self.head, self.tree, self.commits, self.changes_hash])

    @property
    def identity(self) -> str:
        """Name the change in a way that a rebase leaves alone."""
        return self.print or self.changes_hash


class ReviewOutcome(Model):
    id: str
    reviewer: str
    via: Via | None = None  # of a claimed review
    independence: str
    rounds: int
    is_self: bool = False
    is_signed: bool = False
    rejected_findings: list[str] = []
    open_findings: list[str] = []  # the major ones that came with the approval


class Incident(Model):
    """Something that stopped the Task or sent it back, or the answer to that."""

    kind: IncidentKind
    text: str
    by: str
    via: Via | None = None
    at: str
    is_major: bool = False  # of a finding
    change: str | None = None  # of a rejected Result: its `identity`


class Result(Work):
    """What a person accepts."""

    plan_hash: str
    grant_hash: str
    evidence_hash: str
    review: ReviewOutcome
    history: list[Incident] = []
    cautions: list[Caution] = []
    summary: str | None = None
    stages: list[Stage] = []


class Seen(Model):
    """The change in the last Result that a person decided on."""

    base: ObjectId
    head: ObjectId
    decision: Literal["accepted", "rejected"]


class Rebind(Model):
    recorded_at: str
    from_knowledge_map_revision: int
    from_knowledge_map_hash: str
    to_knowledge_map_revision: int
    to_knowledge_map_hash: str
    previous_plan_hash: str
    rebound_plan_hash: str
    changed: list[str]


class Landing(Model):
    commit: ObjectId
    how: Literal["merge", "replay", "exception"]
    at: str


class Publication(Model):
    remote: str
    head: ObjectId
    home_seen: ObjectId | None  # the home base when a landing was last looked for
    # what others had pushed to the branch when it was last taken in here
    taken: ObjectId | None = None
    number: int | None = None  # of its pull request
    is_early: bool = False  # the Task was not accepted yet, so its text does not say so


class Task(Record):
    PREFIX = "TASK-"

    kind: Literal["task"] = "task"
    id: str = Field(pattern=id_pattern(PREFIX))
    status: TaskStatus = "draft"
    reason: Text | None = None  # why it is blocked, cancelled or a draft again
    origin: str | None = None  # the item that it was imported from
    plan_text: str = ""  # the Markdown that its Plan was read from. No approval binds it.
    checklist: str | None = None  # the file in which its work is ticked off
    is_spike: bool = False
    reverts: str | None = None  # the merged Task that this one undoes
    revert_id: str | None = None  # the Task that undoes this one, open or merged
    is_reverted: bool = False  # that Task has landed
    backports: str | None = None  # the merged Task whose change this one repeats on its own base
    base_branch: BranchName | None = None  # where it lands, if not on the policy's base
    milestone_id: str | None = None
    run_id: str | None = None
    stages: list[Stage] = []  # of its run
    usage: list[Usage] = []
    budget_start: int = 0  # the tokens that were used when a person last renewed the budget
    brief: Brief | None = None
    brief_approval: Approval | None = None

    title: Title
    plan_objective: Text | None = None
    acceptance_criteria: list[str | Criterion] = []
    risks: list[str] = []
    priority: int = Field(default=2, ge=0, le=4)
    depends_on: list[str] = []
    forbidden: list[str] = []
    repair_paths: list[str] = []
    verify: list[str] = []
    graph_use: GraphUse | None = None
    token_budget: int | None = None
    steps: list[Step] = []
    previous_plan: Json | None = None  # the Plan as last authorized, while an amendment waits
    plan_reason: Text | None = None  # the agent's, for that amendment
    added_paths: list[str] = []  # by the last amendment, until a Step is completed
    outgrown: str | None = None  # how the work has left its rule, while a person is asked

    knowledge_impact: KnowledgeImpact | None = None
    knowledge_impact_reason: Text | None = None
    knowledge_targets: list[str] = []
    targets_must_change: bool = False
    knowledge_map_revision: int | None = None
    knowledge_map_hash: str | None = None
    knowledge_files: dict[str, ObjectId | None] = {}
    canonical_files: dict[str, str] = {}
    knowledge_rebinds: list[Rebind] = []

    authorizations: list[Approval] = []
    grant: Grant | None = None
    rule: StandingRule | None = None  # the one that `authorization` rests on
    signed_at_home: str | None = None  # an approver who is taken to be its author
    needs_person: bool = False  # no rule may give the next authorization
    start_when_authorized: bool = False
    resumes: bool = False  # its work goes on as soon as it is authorized again
    branch: BranchName | None = None
    adopted: list[str] = []  # the commits that the branch came with, as the gate shows them
    bases: list[ObjectId] = []
    lease: Lease | None = None
    lease_epoch: int = 0
    work: Work | None = None
    lost_steps: list[str] = []  # the completed Steps of which no change is left in `work`
    rechecks: list[Evidence] = []
    cautions: list[Caution] = []  # about `work`
    summary: str | None = None  # the agent's words on `work`; of a spike, its finding
    seen: Seen | None = None

    history: list[Incident] = []
    earlier_rounds: int = 0  # of the Reviews that a block ended
    was_accepted: bool = False  # a person accepted a Result that has since been withdrawn
    follow_up: str | None = None  # the Task that mends what merged unattended and was then rejected

    review_id: str | None = None
    review: ReviewOutcome | None = None
    result: Result | None = None
    acceptance: Approval | None = None
    publication: Publication | None = None
    landing: Landing | None = None

    @property
    def original(self) -> str | None:
        """The merged Task of which this one is the revert or the backport."""
        return self.reverts or self.backports

    @property
    def planned_steps(self) -> list[Step]:
        return [step for step in self.steps if not step.repair]

    @property
    def running_steps(self) -> list[Step]:
        return [step for step in self.steps if step.status == "in_progress"]

    @property
    def unfinished_steps(self) -> list[Step]:
        return [step for step in self.steps if step.status != "completed"]

    @property
    def is_started(self) -> bool:
        return any(step.since for step in self.steps)

    @property
    def authorization(self) -> Approval | None:
        """The latest authorization, unless it has lapsed."""
        if self.authorizations and not self.authorizations[-1].superseded_at:
            return self.authorizations[-1]
        return None

    @property
    def has_been_accepted(self) -> bool:
        """Has a person accepted this Result, or an earlier one?"""
        return self.was_accepted or bool(self.acceptance and not self.acceptance.rule)

    def question_again(self) -> Question | None:
        if self.authorization is None or self.status in CLOSED:
            return None
        return self._authorization_here(
            "task_execution_authorization", self.authorizations, self.definition_hash()
        )

    def whole(self) -> TaskJson:
        whole: TaskJson = super().whole()
        return whole

    def required_targets(self) -> list[str]:
        """The documents that the Plan itself lists as having to change."""
        if not self.targets_must_change:
            return []
        return self.knowledge_targets

    def loose_targets(self) -> list[str]:
        """What any Step may change: the checklist, and the required targets that no Step holds."""
        checklist = [self.checklist] if self.checklist else []
        return checklist + [
            path
            for path in self.required_targets()
            if not any(any_match(step.paths, path) for step in self.planned_steps)
        ]

    def paths_of(self, *steps: Step) -> list[str]:
        own = [path for step in steps for path in step.paths]
        return list(dict.fromkeys(own + self.loose_targets()))

    def all_paths(self) -> list[str]:
        return list(dict.fromkeys([*self.paths_of(*self.planned_steps), *self.repair_paths]))

    def all_checks(self) -> list[str]:
        checks = [check for step in self.planned_steps for check in step.checks]
        return list(dict.fromkeys(checks + self.verify))

    def passed_checks(self) -> set[str]:
        """The commands that have passed on the tree of `work`."""
        evidence = [step.evidence for step in self.steps if step.evidence] + self.rechecks
        current = [one for one in evidence if self.work and one.tree == self.work.tree]
        return {run.command for one in current for run in one.checks if run.passed}

    def plan(self) -> PlanJson:
        """Return the Plan, in the shape that `--plan` reads.

        It is hashed, so a field that format 1 lacked is there only if it is set.
        """
        plan: PlanJson = {
            "title": self.title,
            "objective": self.plan_objective,
            "acceptance": [
                criterion if isinstance(criterion, str) else criterion.whole()
                for criterion in self.acceptance_criteria
            ],
            "risks": self.risks,
            "priority": self.priority,
            "dependsOn": self.depends_on,
            "knowledgeImpact": self.knowledge_impact,
            "knowledgeImpactReason": self.knowledge_impact_reason,
            "knowledgeTargets": self.required_targets(),
            "graphUse": self.graph_use,
            "forbidden": self.forbidden,
            "verify": self.verify,
            "steps": [step.definition() for step in self.planned_steps],
        }
        if self.repair_paths:
            plan["repairPaths"] = self.repair_paths
        if self.token_budget:
            plan["tokenBudget"] = self.token_budget
        return plan

    def take_plan(self, plan: Plan, steps: list[Step]) -> None:
        self.title = plan.title
        self.plan_objective = plan.objective
        self.acceptance_criteria = plan.acceptance
        self.risks = plan.risks
        self.priority = plan.priority
        self.depends_on = plan.depends_on
        self.knowledge_impact = plan.knowledge_impact
        self.knowledge_impact_reason = plan.knowledge_impact_reason
        self.knowledge_targets = plan.knowledge_targets
        self.targets_must_change = bool(plan.knowledge_targets)
        self.graph_use = plan.graph_use
        self.forbidden = plan.forbidden
        self.repair_paths = plan.repair_paths
        self.token_budget = plan.token_budget
        self.verify = plan.verify
        self.steps = steps

    def wanted_grant(self) -> Grant:
        """Return what an authorization of the Plan, as it is now, would grant."""
        loose = self.loose_targets()
        steps = {step.id: step.paths + loose for step in self.planned_steps}
        if self.repair_paths:
            steps["+repair"] = self.repair_paths  # no Step can have that id
        return Grant(
            steps=steps,
            forbidden=self.forbidden + self._ruled_out(),
            protected=sorted(self.knowledge_files.keys() - self.knowledge_targets),
        )

    def _ruled_out(self) -> list[str]:
        if self.rule is None:
            return []
        return self.rule.forbids(self.all_paths())

    def brief_hash(self) -> str:
        return digest(self.brief and self.brief.dump())

    def definition_hash(self, plan: Json | None = None) -> str:
        """Name the Plan, or an earlier one, with its commands but not its knowledge."""
        parts: list[object] = [self.project_id, self.id, plan or self.plan()]
        parts += [self.brief_hash(), self.adopted]
        if self.is_spike or self.reverts:
            parts.append({"isSpike": self.is_spike, "reverts": self.reverts})
        if self.base_branch or self.backports:
            parts.append({"baseBranch": self.base_branch, "backports": self.backports})
        return digest(parts)

    def plan_hash(self) -> str:
        """Name the Plan together with the knowledge that it is bound to."""
        return digest(
            [self.definition_hash(), self.knowledge_map_revision, self.knowledge_map_hash]
        )

    def evidence_hash(self) -> str:
        return digest([[step.id, step.evidence.dump()] for step in self.steps if step.evidence])

    def authorization_binds(self) -> Json:
        return {
            "planHash": self.plan_hash(),
            "definitionHash": self.definition_hash(),
            "grantHash": self.wanted_grant().hash(),
            "knowledgeMapRevision": self.knowledge_map_revision,
            "knowledgeMapHash": self.knowledge_map_hash,
        }

    def acceptance_binds(self) -> Json:
        assert self.result
        return {
            "planHash": self.result.plan_hash,
            "resultHash": self.result.hash(),
            "evidenceHash": self.result.evidence_hash,
            "head": self.result.head,
        }
