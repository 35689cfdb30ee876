"""Decides whether a record may be believed: its rules hold, and each approval has the proof that
was due.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from gitflow_state.audit import consistency, signing
from gitflow_state.errors import Broken
from gitflow_state.model.base import PROOFS, Approval, Record
from gitflow_state.model.project import Policy
from gitflow_state.model.task import Task
from gitflow_state.rules import policy as policy_rules
from gitflow_state.rules import standing, succession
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


class Auditor:
    """Judges the records of one state.

    `roots` are approvers named outside the state. With them, nothing weaker than their signature
    counts.
    """

    def __init__(self, snapshot: Snapshot, roots: list[str] | None = None) -> None:
        self.snapshot, self.roots = snapshot, roots
        self._signers: dict[tuple[bytes, str, tuple[str, ...]], str | None] = {}

    def signer(self, approval: Approval, approvers: list[str]) -> str | None:
        if not approval.signature or not approvers:
            return None
        key = (approval.statement(), approval.signature, tuple(approvers))
        if key not in self._signers:
            self._signers[key] = signing.signer(key[0], key[1], approvers)
        return self._signers[key]

    def meets(self, approval: Approval, policy: Policy) -> bool:
        """Has an approval the proof that a policy asks for?"""
        if approval.proof == "signed":
            return self.signer(approval, policy.approvers) == approval.actor
        return (
            PROOFS.index(approval.proof) >= PROOFS.index(policy.approval)
            and approval.channel != "ssh"
        )

    def allows_change(self, approval: Approval, old: Policy, new: Policy) -> bool:
        needs_signature = old.approvers and new.approvers != old.approvers
        return self.meets(approval, old) and (approval.proof == "signed" or not needs_signature)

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
        if isinstance(record, Task) and (why := self._after_its_rule(record)):
            return Doubt(why, forged=False)
        if record.id == layout.PROJECT_ID:
            return None  # `project_fault` judges each change by the policy before it
        approvals = consistency.approvals(record, world)
        if record.id == layout.MAP_ID:
            approvals = approvals[1:]  # and the first approval too
        doubts = [doubt for approval in approvals if (doubt := self._unproven(approval, record.id))]
        return max(doubts, key=lambda doubt: doubt.forged, default=None)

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
                else:
                    due = project.policy.approval
                return Doubt(
                    f"{gate} is {approval.proof}, and the policy asks for {due}", forged=not earlier
                )
        if self.roots is not None and not self.signer(approval, self.roots):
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

    def _after_its_rule(self, task: Task) -> str | None:
        """Describe a share in a standing rule that was taken only after the rule had ended."""
        for share in filter(None, [*task.authorizations[-1:], task.acceptance]):
            term = share.rule and standing.term_of(share, self.snapshot)
            if term and term.ended_by:
                then = self._before(term.ended_by, task.id)
                old = then and then.get(Task, task.id)
                held = [*old.authorizations, old.acceptance] if old else []
                if share.binds not in [one.binds for one in held if one and one.rule == share.rule]:
                    return f"the standing rule {share.rule} had ended before it was used"
        return None

    def _was_there(self, approval: Approval, change: Approval, record_id: str) -> bool:
        """Was an approval in the state before a policy change?"""
        then = self._before(change, record_id)
        given = consistency.approvals(then.record(record_id), then) if then else []
        return any(
            (old.statement(), old.proof) == (approval.statement(), approval.proof) for old in given
        )

    def distrust(self, record: RecordJson) -> str | None:
        """For `Coverage`: why a stored record covers nothing."""
        try:
            doubt = self.doubt(self.snapshot.record(record["id"]))
        except Broken as error:
            if error.code != "store_damaged":
                raise
            return error.message
        return doubt.about(record["id"]) if doubt else None
