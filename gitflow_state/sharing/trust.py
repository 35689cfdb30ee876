"""Which fetched Plans may run their commands in this clone."""

from collections.abc import Iterable

from gitflow_state.audit import consistency
from gitflow_state.audit.auditor import Auditor
from gitflow_state.git.repo import Repo
from gitflow_state.model.base import Record
from gitflow_state.model.task import Task
from gitflow_state.state import local
from gitflow_state.state.reader import State
from gitflow_state.store.snapshot import Snapshot


def leave_to_its_home(repo: Repo, record: Record) -> None:
    """Two clones worked on a Task, and a version has been chosen. Only the clone that made it goes on."""
    if isinstance(record, Task) and record.home not in (None, local.clone_id(repo)):
        local.distrust(repo, record.definition_hash())


def pin(state: State, approvers: list[str]) -> None:
    local.pin(state.repo, approvers)
    trust_signed(Snapshot(state), (entry["id"] for entry in state.entries()))


def trust_signed(snapshot: Snapshot, ids: Iterable[str]) -> None:
    """A Plan may run here if an approver of the policy, whose key is also pinned in this clone, signed it."""
    repo = snapshot.state.repo
    if not (pinned := local.pinned(repo)):
        return
    auditor = Auditor(snapshot, pinned)
    for record in map(snapshot.record, ids):
        if getattr(record, "authorizations", None) and not auditor.doubt(record):
            binds = consistency.approvals(record, snapshot)[0].binds
            if own := binds.get("tasks", {}).get(record.id, binds).get("definitionHash"):
                local.trust(repo, own)
