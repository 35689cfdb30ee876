"""A Milestone, which groups Tasks under one outcome, and the Discovery that it may come from."""

from typing import Literal

from pydantic import Field

from gitflow_state.model.base import (
    Approval,
    Model,
    ObjectId,
    Question,
    Record,
    Text,
    Title,
    id_pattern,
)
from gitflow_state.model.evidence import Evidence
from gitflow_state.model.plan import Brief, Commands
from gitflow_state.values import digest

Disposition = Literal["required", "waived", "cancelled"]


class Findings(Brief):
    """What `discovery new` reads. With `tasks`, a title each, it becomes a Milestone."""

    tasks: list[Title] = Field(default=[], max_length=500)


class Discovery(Record, Findings):
    PREFIX = "DISC-"

    kind: Literal["discovery"] = "discovery"
    id: str = Field(pattern=id_pattern(PREFIX))
    status: Literal["open", "materialized", "cancelled"] = "open"
    materialized_as: str | None = None

    def brief(self) -> Brief:
        return Brief.model_validate(self.model_dump(include=set(Brief.model_fields)))


class Membership(Model):
    task_id: str
    disposition: Disposition = "required"
    reason: Text | None = None


class MilestoneResult(Model):
    head: ObjectId
    tasks: dict[str, str]  # the hash of each merged member's Result


class Milestone(Record):
    """Tasks under one outcome. It keeps each whole approval, of which a member has a share."""

    PREFIX = "MS-"

    kind: Literal["milestone"] = "milestone"
    id: str = Field(pattern=id_pattern(PREFIX))
    status: Literal[
        "draft",
        "awaiting_execution_authorization",
        "active",
        "awaiting_final_acceptance",
        "accepted",
        "cancelled",
    ] = "draft"
    title: Title
    outcome: Text | None = None
    brief: Brief | None = None
    checks: Commands = []
    unattended: bool = False
    memberships: list[Membership] = Field(max_length=500)
    membership_revision: int = 1
    authorizations: list[Approval] = []
    objection: Text | None = None  # why its last gate was rejected, or its validation failed
    rejected_hash: str | None = None  # what the rejected authorization gate bound
    validation: Evidence | None = None
    result: MilestoneResult | None = None
    evidence_hash: str | None = None
    acceptance: Approval | None = None
    accepted_head: ObjectId | None = None
    cancellation_reason: Text | None = None

    @property
    def is_closed(self) -> bool:
        return self.status in ("accepted", "cancelled")

    @property
    def required(self) -> list[str]:
        return [member.task_id for member in self.memberships if member.disposition == "required"]

    def plan_hash(self) -> str:
        members = [member.dump() for member in self.memberships]
        brief = self.brief and self.brief.dump()
        return digest(
            [
                self.project_id,
                self.id,
                self.title,
                self.outcome,
                brief,
                self.checks,
                self.unattended,
                members,
            ]
        )

    def question_again(self) -> Question | None:
        if self.status not in ("active", "awaiting_final_acceptance"):
            return None
        return self._authorization_here(
            "milestone_execution_authorization", self.authorizations, self.plan_hash()
        )
