"""A Review: append-only rounds over a fixed scope."""

from typing import Literal

from pydantic import Field

from gitflow_state.model.base import Model, ObjectId, Record, Text, id_pattern

Verdict = Literal["APPROVED", "NEEDS_WORK", "REJECTED"]
Independence = Literal["isolated", "sealed", "person", "claimed", "unverified"]


class Round(Model):
    number: int
    head: ObjectId
    brief_hash: str
    plan_hash: str
    evidence_hash: str
    verdict: Verdict
    summary: Text = ""
    reviewer: str
    independence: Independence
    at: str


class Review(Record):
    PREFIX = "REV-"

    kind: Literal["review"] = "review"
    id: str = Field(pattern=id_pattern(PREFIX))
    status: Literal["open", "approved", "failed", "limit"] = "open"
    task_id: str
    max_rounds: int = 5
    rounds: list[Round] = []
