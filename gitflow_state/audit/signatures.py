"""The signatures that a record holds, and who made each."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime

from gitflow_state.audit import signing
from gitflow_state.model.base import Approval, Model, Record
from gitflow_state.model.review import Review, Round
from gitflow_state.values import digest


@dataclass(frozen=True)
class Signed:
    """A signature, with what it is said to cover, and by whom and when it is said to be made."""

    statement: bytes
    signature: str
    actor: str
    at: str

    def hash(self) -> str:
        return digest([self.statement.decode(), self.signature])

    def is_of(self, kind: str) -> bool:
        """Is it over that kind of gate?"""
        return bool(json.loads(self.statement)[1] == kind)

    def time(self) -> float | None:
        try:
            return datetime.fromisoformat(self.at).timestamp()
        except (ValueError, OverflowError):
            return None


def of_approval(approval: Approval) -> Signed:
    return Signed(approval.statement(), approval.signature or "", approval.actor, approval.at)


def of_round(review: Review, answered: Round) -> Signed:
    statement = review.statement(answered.subject(), answered.opinion())
    return Signed(statement, answered.signature or "", answered.reviewer or "", answered.at or "")


def on_gate(record: Record) -> list[Signed]:
    """List the signatures that an open gate has gathered."""
    found = []
    if question := record.question():
        for one in question.cosigners:
            statement = question.model_copy(update={"revision": one.revision}).statement()
            found.append(Signed(statement, one.signature or "", one.actor, one.at))
    return found


def _approvals_in(value: object) -> Iterator[Approval]:
    if isinstance(value, Approval):
        yield from value.parts()
    elif isinstance(value, Model | list):
        for item in value if isinstance(value, list) else dict(value).values():
            yield from _approvals_in(item)


def of_record(record: Record) -> list[Signed]:
    """List every signature that a record holds."""
    found = [*map(of_approval, _approvals_in(record)), *on_gate(record)]
    if isinstance(record, Review):
        found += [of_round(record, answered) for answered in record.answered]
    return [one for one in found if one.signature]


class Signers:
    """Asks `ssh-keygen` each question once.

    `is_vouched` tells a signature that was genuine before a redaction changed what it covers.
    """

    def __init__(self, is_vouched: Callable[[Signed], bool]) -> None:
        self._is_vouched = is_vouched
        self._known: dict[tuple[Signed, tuple[str, ...], float | None], str | None] = {}

    def at(self, signed: Signed, approvers: list[str], when: float | None) -> str | None:
        """Name the approver who made a signature, if the key is valid at that time, or now."""
        if not signed.signature or not approvers:
            return None
        key = (signed, tuple(approvers), when)
        if key not in self._known:
            name = signing.signer(signed.statement, signed.signature, approvers, when)
            if name is None and self._is_vouched(signed):
                name = signing.signer(None, signed.signature, approvers, when)
            self._known[key] = name
        return self._known[key]

    def ever(self, signed: Signed, approvers: list[str]) -> str | None:
        """The same, also for a key that has expired since the time that the signature claims."""
        name = self.at(signed, approvers, None)
        if name is None and signing.may_expire(approvers):
            return self.at(signed, approvers, signed.time())
        return name
