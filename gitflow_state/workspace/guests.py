"""A Task that is done in a throwaway clone, which runs none of its commands, and taken back."""

from gitflow_state.errors import Refusal
from gitflow_state.git.repo import Repo
from gitflow_state.git.revisions import parse_range
from gitflow_state.guard.scope import fault_lines, judge, whole_permit
from gitflow_state.guard.task_commits import own_commits
from gitflow_state.model.task import Task
from gitflow_state.rules import branching
from gitflow_state.state import local
from gitflow_state.state.reader import State
from gitflow_state.values import short_id
from gitflow_state.workspace import branches, checkout, leftovers


def is_lent(repo: Repo, task: Task) -> bool:
    return local.is_guest(repo) and not local.is_trusted(repo, task.definition_hash())


def left_to_its_owner(task: Task) -> Refusal:
    take = f"git workflow step start --id {short_id(task.id)} --from origin/{task.branch}"
    return Refusal(
        "not_authorized_here",
        "this clone only fetches the state, so the Task's owner runs its checks",
        hint=f"push your commits, and stop. The owner then runs `git fetch`, and `{take}`",
    )


def take_work(state: State, task: Task, revision: str) -> list[str]:
    """Check the Task's branch out at a guest's commits. Return what to tell the user."""
    repo = state.repo
    (tip, *_), _ = parse_range(repo, revision)
    start = branches.starting_point(state, task)
    fork = repo.merge_base(tip, start)
    if fork in (None, tip) or (task.branch and fork != start):
        raise Refusal(
            "nothing_to_take",
            f"{revision} does not carry on from {task.branch or 'the base'}",
            hint="run `git fetch`, and name the branch that has the work",
        )
    assert fork
    _require_within_plan(state, task, revision, tip, start)
    checkout.require_nothing_stranded(repo)
    if task.branch:
        told = branches.take_here(state, task)
        checkout.fast_forward(repo, tip)
        return told
    name = branches.free_name(state, task)
    told = checkout.switch(repo, name, tip)
    leftovers.note_branch(repo, task.id, name)
    branching.take(task, name, fork, branches.no_work_yet(repo, fork))
    return told


def _require_within_plan(state: State, task: Task, revision: str, tip: str, start: str) -> None:
    """Judge the commits before any file of theirs is in the work tree."""
    permit = whole_permit(task.whole())
    commits = own_commits(state, task.id, tip, [start], task.base_branch)
    if faults := judge(permit, (path for commit in commits for path in commit.changes)):
        raise Refusal(
            "path_out_of_scope",
            f"{revision} changes what the Plan does not allow",
            lines=fault_lines(faults),
            hint="have that taken out, or ask for it: `git workflow task plan --path PATH`",
        )
