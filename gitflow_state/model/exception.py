"""A change that a person let through without a Task."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from gitflow_state.model.base import Approval, Model, ObjectId, Record, Title, id_pattern
from gitflow_state.model.task import ReviewOutcome
from gitflow_state.values import digest

Version = Annotated[str, StringConstraints(pattern=r"^(merged|[0-7]{6} [0-9a-f]{40,64})$")]


class Edit(Model):
    path: str
    old: Version | None
    new: Version | None


def edits_in(changed: Iterable[Mapping[str, tuple[str | None, str | None]]]) -> list[Edit]:
    """List the edits of several commits, each given as the old and the new version by path."""
    return [
        Edit(path=path, old=old, new=new)
        for changes in changed
        for path, (old, new) in changes.items()
    ]


class Exemption(Record):
    """The record of an exception. Python has taken the plain name."""

    PREFIX = "EXC-"

    kind: Literal["exception"] = "exception"
    id: str = Field(pattern=id_pattern(PREFIX))
    status: Literal["awaiting_approval", "approved", "rejected", "withdrawn"] = "awaiting_approval"
    reason: Title
    head: ObjectId | None  # the commit that the change was made on
    commits: list[ObjectId] = []
    changes: list[Edit]
    lands: str | None = None  # the accepted Task that these commits landed, with a difference
    difference: list[str] = []
    approval: Approval | None = None
    authors: list[str] = []  # the names and addresses of those who wrote the change
    landed: list[ObjectId] = []  # the commits of a base that it was found to cover
    review: ReviewOutcome | None = None  # on the pull request by which it landed

    def content_hash(self) -> str:
        edits = [edit.dump() for edit in self.changes]
        return digest([self.reason, self.head, self.commits, edits, self.lands, self.difference])
