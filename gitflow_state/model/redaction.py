"""The removal of a text, or of a file that an exception stored, from the state and its history."""

from typing import Literal

from pydantic import Field

from gitflow_state.model.base import Approval, Model, ObjectId, Record, id_pattern
from gitflow_state.values import digest

SHORTEST, MOST_LINES = 6, 200


class Fingerprint(Model):
    """What lets a clone that has a text find it, without the text being stored."""

    length: int = Field(ge=SHORTEST)
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")


class Redaction(Record):
    """Its approver vouches that `signatures` were genuine before what they cover changed."""

    PREFIX = "RED-"

    kind: Literal["redaction"] = "redaction"
    id: str = Field(pattern=id_pattern(PREFIX))
    status: Literal["awaiting_approval", "approved", "rejected"] = "awaiting_approval"
    salt: str
    texts: list[Fingerprint] = Field(max_length=MOST_LINES)
    blobs: list[ObjectId]
    state: ObjectId  # the old tip
    records: list[str]  # those that change
    signatures: list[str]
    approval: Approval | None = None

    @property
    def removes(self) -> bool:
        """Otherwise it only vouches for work that a clone had not synced at an earlier one."""
        return bool(self.texts or self.blobs)

    def content_hash(self) -> str:
        bound = {"salt", "texts", "blobs", "state", "records", "signatures"}
        return digest(self.model_dump(include=bound))
