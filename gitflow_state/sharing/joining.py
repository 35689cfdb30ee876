"""Replaces this clone's state with one that began with another `init`."""

from gitflow_state.errors import Conflict
from gitflow_state.git.repo import Repo
from gitflow_state.model.task import Task
from gitflow_state.rules import drafts, succession
from gitflow_state.sharing.incoming import Incoming
from gitflow_state.state import layout, local
from gitflow_state.state.reader import State
from gitflow_state.store import local_questions
from gitflow_state.store.lock import swap
from gitflow_state.store.merge import Merge
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import counted, digest
from gitflow_state.wording.project_gates import policy_change_lines

BACKUPS = "refs/workflow/backup"


def require_nothing_to_lose(ours: Snapshot, found: Incoming) -> None:
    old, new = ours.project.policy, found.theirs.project.policy
    if any(name.startswith(Task.PREFIX) for name in ours.state.ids()):
        why = "this clone has Tasks of its own"
    elif local.is_shared(ours.state.repo):
        why = "this clone has shared its own with others"
    elif old.approval == "signed" and not succession.is_as_strict(new, old):
        why = "its policy does not ask for the signatures that this clone's does"
    elif _needs_person(ours) and not succession.is_as_guarded(new, old):
        why = "its policy is weaker than the one that was approved here"
    elif _needs_person(ours) and _excuses_more(ours, found.theirs):
        why = (
            "it is not approved, or has another base or a later baseline than the one that was"
            " approved here"
        )
    else:
        return
    raise Conflict(
        "unrelated_state",
        f"the incoming state began with another `init`, and {why}",
        hint=(
            "to take it, add --join: your state is kept under a backup ref, and your open Tasks"
            " come over as drafts"
        ),
    )


def _excuses_more(ours: Snapshot, theirs: Snapshot) -> bool:
    old, new, repo = ours.project, theirs.project, ours.state.repo
    is_later = any(
        not any(repo.is_ancestor(commit, known) for known in old.baseline)
        for commit in new.baseline
    )
    bases = [(one.policy.base, one.policy.bases, one.policy.base_history) for one in (old, new)]
    return theirs.knowledge.approval is None or bases[0] != bases[1] or is_later


def _needs_person(ours: Snapshot) -> bool:
    return ours.knowledge.approval is not None and ours.project.policy.approval != "relayed"


def require_person(ours: Snapshot, found: Incoming) -> None:
    """Have a person agree to another state, whose policy and baseline no one here has approved."""
    theirs = found.theirs.project
    grant = digest([ours.project.project_id, theirs.foundation_hash(), theirs.policy.hash()])
    if _needs_person(ours) and not local.is_trusted(ours.state.repo, grant):
        lines = [
            (
                f"Takes the project {theirs.project_id}, with its baseline and its"
                f" {counted(len(found.records), 'record')}"
            ),
            *(
                policy_change_lines(ours.project.policy.whole(), theirs.policy.whole())
                or ["The policy stays the same"]
            ),
            "Your state is kept under a backup ref, and your open Tasks become drafts",
        ]
        why = "Replace this clone's state with another?"
        raise local_questions.ask(
            ours.state, layout.PROJECT_ID, "state_replacement", why, lines, grants=[grant]
        )


def back_up(repo: Repo, state: State) -> str:
    ref = f"{BACKUPS}/{state.commit[:12]}"
    swap(repo, ref, state.commit, repo.objects.id(ref), "replaced by another state")
    return ref


def carry_drafts(tx: Merge, ours: Snapshot) -> list[str]:
    """Bring the open Tasks of the replaced state along as drafts, and return their ids."""
    open_ids = (entry["id"] for entry in ours.state.entries())
    ids = sorted(
        name for name in open_ids if name.startswith(Task.PREFIX) and name not in tx.records
    )
    for name in ids:
        drafts.carry_over(ours.get(Task, name), ids, tx)
    return ids
