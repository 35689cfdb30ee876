"""Whether a record tells the truth about the commits that a person is about to answer for.

A gate shows a diff, but a yes binds the record. One from another clone could name other commits.
"""

from gitflow_state.errors import Refusal
from gitflow_state.git import changes
from gitflow_state.git.repo import Repo
from gitflow_state.guard.suspects import changes_hash
from gitflow_state.model.base import Record
from gitflow_state.model.exception import Exemption, edits_in
from gitflow_state.model.project import Policy
from gitflow_state.model.task import Task, Work
from gitflow_state.rules import quorum


def require_true(repo: Repo, record: Record, policy: Policy) -> None:
    """Without the commits no one can tell, which counts only where a second key is to protect."""
    work = (record.result or record.work) if isinstance(record, Task) else None
    commits = record.commits if isinstance(record, Exemption) else []
    if not all(map(repo.objects.id, [work.base, work.head] if work else commits)):
        if quorum.wants_two_keys(policy):
            raise Refusal(
                "commits_missing",
                f"this clone lacks the commits of {record.id}, so you would sign unseen",
                hint="have them pushed, as `git workflow task publish` does; then fetch them",
            )
        return
    if (work and not _is_true(repo, work)) or (commits and not _names_its_own(repo, record)):
        raise Refusal(
            "record_untrue",
            f"{record.id} names other commits or content than it shows",
            hint="reject it, and find out who edited the state",
        )


def _is_true(repo: Repo, work: Work) -> bool:
    return (
        repo.objects.tree_of(work.head) == work.tree
        and changes_hash(changes.between(repo, work.base, work.head)) == work.changes_hash
        and repo.only_in([work.head], [work.base]).issuperset(work.commits)
    )


def _names_its_own(repo: Repo, record: Record) -> bool:
    assert isinstance(record, Exemption)
    parents = {one for commit in record.commits for one in changes.parents(repo, commit)}
    found = changes.commits(repo, record.commits, parents.difference(record.commits))
    made = edits_in(commit.changes for commit in found if commit.id in record.commits)
    shown = {edit.hash() for edit in record.changes}
    is_each_found = {commit.id for commit in found}.issuperset(record.commits)
    return is_each_found and all(edit.hash() in shown for edit in made)
