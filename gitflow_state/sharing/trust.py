"""Which fetched Plans may run their commands in this clone."""

from collections.abc import Iterable

from gitflow_state.audit.auditor import Auditor
from gitflow_state.evidence import policy_commands
from gitflow_state.git.repo import Repo
from gitflow_state.model.base import Record
from gitflow_state.model.milestone import Milestone
from gitflow_state.model.task import Task
from gitflow_state.state import local
from gitflow_state.state.reader import State
from gitflow_state.store.snapshot import Snapshot


def leave_to_its_home(repo: Repo, record: Record) -> None:
    """Stop working on a Task of which another clone's version has been chosen."""
    if isinstance(record, Task) and not local.is_home(repo, record.home):
        local.distrust(repo, record.definition_hash())


def trust_own(repo: Repo, record: Record) -> None:
    """Let a Plan that was written here run here, now that someone has authorized it elsewhere."""
    if isinstance(record, Task) and record.authorization:
        written = record.definition_hash()
    elif isinstance(record, Milestone) and record.status == "active":
        written = record.plan_hash()
    else:
        return
    if record.home == local.clone_id(repo) and local.has_written(repo, written):
        local.trust(repo, written)


def pin(state: State, approvers: list[str]) -> None:
    """Remember approvers in this clone, and trust the open Plans that they have signed."""
    local.pin(state.repo, approvers)
    trust_signed(Snapshot(state), (entry["id"] for entry in state.entries()))


def trust_signed(snapshot: Snapshot, ids: Iterable[str]) -> None:
    """Let a Plan or the policy's commands run here, if an approver signed with a pinned key."""
    repo = snapshot.state.repo
    pinned = local.pinned(repo)
    if not pinned:
        return
    auditor = Auditor(snapshot, pinned)
    policy = snapshot.project.policy
    if policy_commands.unseen(repo, policy) and auditor.vouches("policyHash", policy.hash()):
        policy_commands.trust(repo, policy)
    for record in map(snapshot.record, ids):
        if (
            isinstance(record, Task | Milestone)
            and record.authorizations
            and not record.authorizations[-1].rule  # no key has signed that Plan
            and not auditor.doubt(record)
        ):
            local.trust(repo, record.authorizations[-1].binds["definitionHash"])
