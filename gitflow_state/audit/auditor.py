"""Decides whether a record may be believed: its rules hold, and each approval has the proof that
was due.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from gitflow_state.audit import consistency, shape, signatures, signing
from gitflow_state.audit.signatures import Signed, Signers
from gitflow_state.errors import Broken
from gitflow_state.model.base import PROOFS, Approval, Record
from gitflow_state.model.exception import Exemption
from gitflow_state.model.project import Policy
from gitflow_state.model.redaction import Redaction
from gitflow_state.model.review import Review, Round
from gitflow_state.model.task import Task
from gitflow_state.rules import policy as policy_rules
from gitflow_state.rules import quorum, standing, succession
from gitflow_state.state import layout
from gitflow_state.state.reader import State
from gitflow_state.store.snapshot import Snapshot

if TYPE_CHECKING:
    from gitflow_state.state.record_types import RecordJson


@dataclass
class Doubt:
    """Why a record is not believed.

    What is not `forged` can happen honestly: an approval given before its clone heard of a stricter
    policy.
    """

    why: str
    forged: bool = True

    def about(self, record_id: str) -> str:
        return f"{record_id} is not believed: {self.why}"


def _shares(record: Record) -> list[Approval]:
    """List all that may be a share in a standing rule."""
    earlier = record.authorizations if isinstance(record, Task) else []
    return [*earlier, *filter(None, [succession.decision(record)])]


class Auditor:
    """Judges the records of one state.

    `roots` are approvers named outside the state. With them, nothing weaker than their signature
    counts.
    """

    def __init__(self, snapshot: Snapshot, roots: list[str] | None = None) -> None:
        self.snapshot, self.roots = snapshot, roots
        self._signers = Signers(self._is_vouched)
        self.seen_genuine: set[str] = set()  # before this very clone redacted what they cover

    def _is_vouched(self, signed: Signed) -> bool:
        wanted, state = signed.hash(), self.snapshot.state
        if wanted in self.seen_genuine:
            return True
        if signed.is_of("redaction"):  # which none changes, and none may vouch for
            return False
        names = filter(shape.is_id, state.linked("redacted"))
        redactions = (self.snapshot.get(Redaction, name) for name in names)
        return any(
            wanted in one.signatures and one.approval and not self.doubt(one) for one in redactions
        )

    def signer(self, approval: Approval, approvers: list[str]) -> str | None:
        if not approval.signature:
            return None
        return self._signers.ever(signatures.of_approval(approval), approvers)

    def meets(self, approval: Approval, policy: Policy) -> bool:
        """Has an approval the proof that a policy asks for, from all who gave it?"""
        if approval.proof == "signed":
            return all(self.signer(one, policy.approvers) == one.actor for one in approval.parts())
        if approval.proof == "forge":
            are_listed = all(quorum.among(name, quorum.logins(policy)) for name in approval.actors)
            is_its_gate = approval.kind == "task_final_acceptance"
            return policy.acceptance == "forge" and is_its_gate and are_listed
        return (
            PROOFS.index(approval.proof) >= PROOFS.index(policy.approval)
            and approval.channel not in ("ssh", "passkey", "forge")
            and not approval.cosigners
        )

    def allows_change(self, approval: Approval, old: Policy, new: Policy) -> bool:
        needs_signature = old.approvers and new.approvers != old.approvers
        if quorum.wants_two_keys(old) and len(set(approval.actors)) < 2:
            return False
        return self.meets(approval, old) and (approval.proof == "signed" or not needs_signature)

    @cached_property
    def _key_lists(self) -> list[list[str]]:
        """The roots, or else each list of approvers that there has been, newest first."""
        if self.roots is not None:
            return [self.roots]
        return [policy.approvers for policy in succession.policies(self.snapshot.project)][::-1]

    @property
    def has_expiring_keys(self) -> bool:
        return any(map(signing.may_expire, self._key_lists))

    def expired_signer(self, record: Record, when: float | None) -> str | None:
        """Look for an expired key among a record's deciders. Theirs vouch for its authorizer's."""
        deciding = consistency.approvals(record, self.snapshot)[-1]
        given = list(map(signatures.of_approval, deciding.parts()))
        if isinstance(record, Task) and record.review and (answered := self.signed_round(record)):
            given.append(signatures.of_round(self.snapshot.get(Review, record.review.id), answered))
        return self.expired_among(given, when)

    def expired_among(self, given: Iterable[Signed], when: float | None) -> str | None:
        """Name a signer whose key had expired at that time, or has by now.

        The time that a signature claims is only a claim, so `when` must be known otherwise.
        """
        for signed in given:
            keys = next((one for one in self._key_lists if self._signers.ever(signed, one)), [])
            if keys and not any(self._signers.at(signed, keys, time) for time in (None, when)):
                return signed.actor
        return None

    @cached_property
    def project_fault(self) -> str | None:
        """Why the policy and the baseline, on which all else rests, are not the approved ones."""
        project, knowledge = self.snapshot.project, self.snapshot.knowledge
        for record in (project, knowledge):
            if why := consistency.inconsistency(record, self.snapshot):
                return f"{record.id}: {why}"
        policies = succession.policies(project)
        for change, new in zip(project.changes, policies[1:], strict=True):
            if not self.allows_change(change.approval, change.previous, new):
                return (
                    f"{project.id}: a policy change lacks the proof that the policy before it"
                    " asks for"
                )
        if first := knowledge.first_approval:
            if not any(
                p.hash() == first.binds["policyHash"] and self.meets(first, p) for p in policies
            ):
                return (
                    f"{knowledge.id}: its first approval lacks the proof that the policy asks for"
                )
        return None

    def settings_fault(self) -> str | None:
        if self.snapshot.state.load(layout.SETTINGS_PATH) != policy_rules.settings(self.snapshot):
            return "the agenda's copy of the policy differs from the records"
        return None

    def vouches(self, key: str, value: str) -> bool:
        """Has one of the roots signed a gate that binds this?

        Only the latest change speaks for the policy.
        """
        changes = [change.approval for change in self.snapshot.project.changes]
        if key == "policyHash":
            changes = changes[-1:]
        for approval in filter(None, [self.snapshot.knowledge.first_approval, *changes]):
            if approval.binds.get(key) == value and self.signer(approval, self.roots or []):
                return True
        return False

    def doubt(self, record: Record) -> Doubt | None:
        """Say why a record is not believed. Of several doubts, a forgery comes first."""
        world = self.snapshot
        if why := consistency.hazard(record, world) or consistency.inconsistency(record, world):
            return Doubt(why)
        if why := consistency.unbacked(record, world):
            return Doubt(why, forged=False)
        if isinstance(record, Task | Exemption) and (why := self._after_its_rule(record)):
            return Doubt(why, forged=False)
        if why := self._false_cosigner(record) or self._false_review(record):
            return Doubt(why)
        if record.id == layout.PROJECT_ID:
            return None  # `project_fault` judges each change by the policy before it
        approvals = consistency.approvals(record, world)
        if record.id == layout.MAP_ID:
            approvals = approvals[1:]  # and the first approval too
        doubts = [doubt for approval in approvals if (doubt := self._unproven(approval, record.id))]
        if isinstance(record, Redaction) and record.approval:
            given = record.approval.actors
            if all(quorum.lacking(record, given, one, []) for one in self.policies_for(record)):
                doubts.append(Doubt(f"it lacks {quorum.SECOND_KEY}"))
        return max(doubts, key=lambda doubt: doubt.forged, default=None)

    def _has_signed(self, signed: Signed) -> bool:
        """Did the one who is named make a signature, as an approver of any policy?"""
        policies = succession.policies(self.snapshot.project)[::-1]
        return any(self._signers.ever(signed, one.approvers) == signed.actor for one in policies)

    def _false_cosigner(self, record: Record) -> str | None:
        for one in signatures.on_gate(record):
            if not self._has_signed(one):
                return f"its open gate holds a signature that {one.actor} did not make"
        return None

    def signed_round(self, task: Task) -> Round | None:
        """Return the round in which a Task's review was approved, if a signature covers that."""
        assert task.review
        name = task.review.id
        if not shape.is_id(name) or not name.startswith("REV-") or not self.snapshot.has(name):
            return None
        review = self.snapshot.get(Review, name)
        if review.task_id != task.id or not review.answered:
            return None
        return review.answered[-1] if review.answered[-1].signature else None

    def _false_review(self, record: Record) -> str | None:
        """Describe a review that is said to be signed, and is not, or not for this work."""
        if not isinstance(record, Task) or not record.review:
            return None
        outcome, may_be_signed = record.review, any(self._key_lists)
        if not outcome.is_signed and not (outcome.independence == "person" and may_be_signed):
            return None
        answered = self.signed_round(record)
        if answered is None:
            return "its review has no signature" if outcome.is_signed else None
        signed = signatures.of_round(self.snapshot.get(Review, outcome.id), answered)
        said = (answered.verdict, answered.reviewer, answered.evidence_hash)
        if said != ("APPROVED", outcome.reviewer, record.evidence_hash()):
            return "its review is not the one that was signed"
        if not self._has_signed(signed):
            return f"its review is not signed by {outcome.reviewer}"
        if self.roots is not None and not self._signers.ever(signed, self.roots):
            return "its review is not signed by a key in the approvers file"
        return None

    def _unproven(self, approval: Approval, record_id: str) -> Doubt | None:
        project = self.snapshot.project
        gate = f"the {approval.kind.replace('_', ' ')} by {approval.actor}"
        if not self.meets(approval, project.policy):
            earlier = [
                change for change in project.changes if self.meets(approval, change.previous)
            ]
            if not earlier and approval.proof == "signed":
                return Doubt(f"{gate} is not a listed approver's signature over this gate")
            if not any(self._was_there(approval, change.approval, record_id) for change in earlier):
                if approval.proof == "signed":
                    due = "a current approver's signature"
                elif approval.proof == "forge":
                    due = "a listed login's approval under `acceptance: forge`"
                else:
                    due = project.policy.approval
                return Doubt(
                    f"{gate} is {approval.proof}, and the policy asks for {due}", forged=not earlier
                )
        if self.roots is not None:
            names = [self.signer(part, self.roots) for part in approval.parts()]
            if None in names or len(set(names)) < len(set(approval.actors)):
                return Doubt(f"{gate} is not signed by a key in the approvers file", forged=False)
        return None

    def _before(self, change: Approval, record_id: str) -> Snapshot | None:
        """Return the state before a policy change, if it has this record.

        A date can be forged, so the change binds the state whose approvals the old policy judges.
        """
        repo, name = self.snapshot.state.repo, str(change.binds.get("state"))
        if not name.isalnum() or not repo.objects.id(name):
            return None
        then = Snapshot(State(repo, name))
        return then if then.state.has(record_id) else None

    def _after_its_rule(self, record: Task | Exemption) -> str | None:
        """Describe a share in a standing rule that was taken only after the rule had ended."""
        latest = record.authorizations[-1:] if isinstance(record, Task) else []
        for share in filter(None, [*latest, succession.decision(record)]):
            term = share.rule and standing.term_of(share, self.snapshot)
            if term and term.ended_by:
                then = self._before(term.ended_by, record.id)
                held = _shares(then.record(record.id)) if then else []
                if share.binds not in [one.binds for one in held if one.rule == share.rule]:
                    return f"the standing rule {share.rule} had ended before it was used"
        return None

    def _was_there(self, approval: Approval, change: Approval, record_id: str) -> bool:
        """Was an approval in the state before a policy change?"""
        then = self._before(change, record_id)
        given = consistency.approvals(then.record(record_id), then) if then else []
        return any(
            (old.statement(), old.proof) == (approval.statement(), approval.proof) for old in given
        )

    def policies_for(self, record: Record) -> Iterator[Policy]:
        """Yield the policy in force, then each earlier one under which a decision already stood."""
        yield self.snapshot.project.policy
        approval = consistency.approvals(record, self.snapshot)[-1]
        for change in reversed(self.snapshot.project.changes):
            if not self._was_there(approval, change.approval, record.id):
                return
            yield change.previous

    def distrust(self, record: RecordJson) -> str | None:
        """For `Coverage`: why a stored record covers nothing."""
        try:
            doubt = self.doubt(self.snapshot.record(record["id"]))
        except Broken as error:
            if error.code != "store_damaged":
                raise
            return error.message
        return doubt.about(record["id"]) if doubt else None
