"""What all records share: field conventions, ids, gates and approvals."""

import hashlib
import json
import operator
import os
import re
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)
from pydantic.alias_generators import to_camel
from ulid import ULID

from gitflow_state.errors import BadInput
from gitflow_state.state import fields
from gitflow_state.state.gate_kinds import GATE_KINDS
from gitflow_state.state.layout import CROCKFORD
from gitflow_state.values import Json, canonical, digest

if TYPE_CHECKING:
    from gitflow_state.state.gate_kinds import GateKind
else:  # pydantic needs it at run time, where `gate_kinds` must not import `typing`
    GateKind = Literal[tuple(GATE_KINDS)]

Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100_000)]


def _object_id(value: str) -> str:
    """Refuse all but an object id, since a fetched record's ids reach Git's command line."""
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", value):
        raise ValueError("should be a Git object id")
    return value


def _branch_name(value: str) -> str:
    if not value or re.search(
        r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/.]|/\.|[/.]$|\.lock(/|$)", value
    ):
        raise ValueError("should be a branch name")
    return value


ObjectId = Annotated[str, AfterValidator(_object_id)]
BranchName = Annotated[str, AfterValidator(_branch_name)]

Level = Literal["relayed", "witnessed", "signed"]  # the least proof that a policy can ask for
Proof = Literal["relayed", "witnessed", "forge", "signed"]
PROOFS: tuple[Proof, ...] = ("relayed", "witnessed", "forge", "signed")  # weakest first
Channel = Literal["command", "terminal", "chat", "elicitation", "inbox", "ssh", "passkey", "forge"]
# where a command came from
Via = Literal["terminal", "chat", "elicitation", "inbox", "agent", "script"]


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def new_id(prefix: str) -> str:
    return f"{prefix}{ULID()}"


# The fields that each model had in format 1. Signatures bind hashes over exactly these, so the file
# never changes.
with open(os.path.join(os.path.dirname(__file__), "format_1.json"), "rb") as _file:
    _FORMAT_1: dict[str, list[str]] = json.load(_file)


class Model(BaseModel):
    """A field that format 1 lacked is left out of the stored and the hashed form while it holds its
    default.
    """

    # A command touches few kinds of record, so each validator is built only when it is first used.
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="forbid",
        defer_build=True,
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **options: object) -> None:
        first = {name for base in cls.__mro__ for name in _FORMAT_1.get(base.__name__, ())}
        for name, field in cls.model_fields.items():
            if name not in first and name != "kind" and not field.is_required():
                assert field.default_factory is None, f"the default of {name} must be a constant"
                field.exclude_if = partial(operator.eq, field.default)

    def dump(self) -> Json:
        """Return the form that is stored and hashed."""
        return self.model_dump()

    def whole(self) -> Any:
        """Return the same with every field: this model's type in `state.record_types`."""
        return fields.complete(self.dump(), type(self).__name__, type(self).__name__)

    def fits_format_1(self) -> bool:
        """Is every later field at its default, at every depth?"""
        for name, field in type(self).model_fields.items():
            value = getattr(self, name)
            if field.exclude_if and not field.exclude_if(value):
                return False
            items = value if isinstance(value, list) else [value]
            if not all(item.fits_format_1() for item in items if isinstance(item, Model)):
                return False
        return True

    def hash(self) -> str:
        return digest(self.dump())

    @classmethod
    def parse(cls, value: object, what: str) -> Self:
        """Validate a person's or an agent's input. The error names each wrong field."""
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            first, *more = problems(error)
            raise BadInput(
                f"invalid_{what.lower().replace(' ', '_')}",
                f"the {what} is not valid: {first}",
                lines=more[:10],
                hint=f"correct the {what} and run the command again; nothing has changed",
            ) from None


_PLAIN_PROBLEMS = {
    "extra_forbidden": "is not a known field",
    "missing": "is required",
    "model_type": "should be an object",
}


def problems(error: ValidationError) -> list[str]:
    """List what is wrong, each with the place of its field."""
    found = []
    for item in error.errors():
        parts = [f"[{part}]" if isinstance(part, int) else f".{part}" for part in item["loc"]]
        where = "".join(parts).lstrip(".")
        message = _PLAIN_PROBLEMS.get(item["type"], item["msg"].removeprefix("Value error, "))
        found.append(f"{where}: {message}" if where else message)
    return found


class Cosigner(Model):
    """A yes that was not yet enough. It was given to the same gate, at an earlier `revision`."""

    actor: str
    at: str
    revision: int
    signature: str | None


class Gate(Model):
    """A question for a person. Its code hashes the record's revision, so a change voids it."""

    kind: GateKind
    binds: Json
    nonce: str = Field(default_factory=lambda: os.urandom(12).hex())
    cosigners: list[Cosigner] = Field(default=[], max_length=100)


class Question(Gate):
    """A gate as it stands on one revision of one record: all that a code names and a signature
    covers.
    """

    project_id: str
    id: str
    revision: int

    def statement(self) -> bytes:
        return canonical(
            [self.project_id, self.kind, self.id, self.revision, self.binds, self.nonce]
        )

    def code(self) -> str:
        """Return the kind's prefix, and 40 bits of the statement's hash in Crockford's base 32."""
        number = int.from_bytes(hashlib.sha256(self.statement()).digest()[:5])
        digits = "".join(CROCKFORD[(number >> shift) & 31] for shift in range(35, -1, -5))
        return f"{GATE_KINDS[self.kind].prefix}-{digits}"


class Approval(Question):
    actor: str
    at: str
    proof: Proof
    channel: Channel
    signature: str | None = None
    superseded_at: str | None = None
    rule: str | None = None  # of a Task's share in the approval of this standing rule
    pull_request: str | None = None  # the address at which the forge was given it
    owning_authors: list[str] = []  # there, the owners who had a hand in the work

    @property
    def actors(self) -> list[str]:
        """All who said yes, the last one last."""
        return [*(one.actor for one in self.cosigners), self.actor]

    def parts(self) -> list["Approval"]:
        """Return each person's yes as an approval of its own."""
        alone = self.model_copy(update={"cosigners": []})
        return [*(alone.model_copy(update=dict(one)) for one in self.cosigners), alone]


class Record(Model):
    """The store sets `revision` and `updatedAt`. A subclass adds `kind` and `status`."""

    PREFIX: ClassVar[str] = ""

    schema_version: Literal[1] = 1
    revision: int = Field(default=1, ge=1)
    id: str
    project_id: str = Field(pattern=r"^[a-f0-9]{24}$")
    status: str
    created_at: str = Field(default_factory=now)
    updated_at: str = ""
    gate: Gate | None = None
    home: str | None = None  # the clone that made it, or last took it over

    def question(self) -> Question | None:
        """Return the open gate, as it stands on this revision."""
        if self.gate is None:
            return None
        return Question(
            kind=self.gate.kind,
            binds=self.gate.binds,
            nonce=self.gate.nonce,
            cosigners=self.gate.cosigners,
            project_id=self.project_id,
            id=self.id,
            revision=self.revision,
        )

    def question_again(self) -> Question | None:
        """Return the gate for a clone in which the record's commands were not authorized."""
        return None

    def _authorization_here(
        self, kind: GateKind, authorizations: list[Approval], definition_hash: str
    ) -> Question:
        """Build that gate. Its code holds for as long as the latest authorization does."""
        return Question(
            kind=kind,
            binds={"definitionHash": definition_hash, "inThisClone": True},
            nonce=authorizations[-1].nonce,
            project_id=self.project_id,
            id=self.id,
            revision=len(authorizations),
        )


def id_pattern(prefix: str) -> str:
    return f"^{prefix}[0-9A-HJKMNP-TV-Z]{{26}}$"
