"""Measures a Task's change in Git."""

from dataclasses import dataclass

from gitflow_state.errors import Refusal
from gitflow_state.evidence.file_list import files_of
from gitflow_state.evidence.path_kinds import PathKinds
from gitflow_state.git import changes
from gitflow_state.git.changes import Changes, Commit
from gitflow_state.git.merges import merge_trees
from gitflow_state.git.patterns import any_match
from gitflow_state.git.repo import Repo
from gitflow_state.guard.landings import is_same_change
from gitflow_state.guard.local_base import vouched_base
from gitflow_state.guard.prints import Prints
from gitflow_state.guard.scope import fault_lines, started_permit
from gitflow_state.guard.suspects import changes_hash, paths_hash
from gitflow_state.guard.task_commits import how_to_drop, own_commits, uncovered
from gitflow_state.model.project import Owners
from gitflow_state.model.task import Step, Task, Work
from gitflow_state.rules import quorum
from gitflow_state.state.bases import base_tip
from gitflow_state.state.reader import State
from gitflow_state.values import counted
from gitflow_state.workspace import repeats


@dataclass
class Measured:
    work: Work
    commits: list[Commit]
    changes: Changes


def fork_point(state: State, commits: list[Commit], tip: str, newest_base: str) -> str:
    """Find the newest commit that a Task's own commits stand on."""
    if not commits:
        return tip
    edge = {parent for commit in commits for parent in commit.parents} - {
        commit.id for commit in commits
    }
    if not edge:
        return newest_base
    if len(edge) == 1:
        return edge.pop()
    independent = state.repo.git("merge-base", "--independent", *edge).split()
    return max(sorted(independent), key=lambda commit: state.repo.is_ancestor(newest_base, commit))


def measure(state: State, task: Task, tip: str, bases: list[str]) -> Measured:
    """Describe the Task's change at `tip`, on top of `bases`."""
    repo = state.repo
    bases = [*bases, *vouched_base(state, task.id, tip, bases, task.base_branch)]
    commits = own_commits(state, task.id, tip, bases, task.base_branch)
    base = fork_point(state, commits, tip, bases[-1])
    net = changes.between(repo, base, tip)
    work = Work(
        base=base,
        head=tip,
        tree=repo.objects.tree_of(tip),
        commits=[commit.id for commit in reversed(commits)],
        paths_hash=paths_hash(net),
        changes_hash=changes_hash(net),
        print=f"{Prints(repo).of(net):x}",
        files=len(net),
        stat=files_of(repo, base, tip, net, PathKinds(state.settings)),
        stacked_on=[
            name for name in state.tasks_with(base) if name != task.id and state.entry(name)
        ],
    )
    work.authors = changes.authors_of(commits)
    if owners := [Owners.model_validate(one) for one in state.settings["owners"]]:
        work.owned = [path for _, path in quorum.owners_of(owners, changes.paths_in(commits))]
    if task.reverts:
        work.is_exact_revert = repeats.is_exact(state, task, base, tip)
    if task.backports:
        work.is_exact_backport = repeats.is_exact(state, task, base, tip)
    return Measured(work, commits, net)


def open_conflicts(repo: Repo, step: Step, head: str) -> list[str] | None:
    """List the paths in which `head` still conflicts with what a repair Step must merge; None if it
    does not.
    """
    if not step.merges or not repo.objects.id(step.merges):
        return None
    _, conflicts = merge_trees(repo, head, step.merges)
    return conflicts


def lost_steps(task: Task, commits: list[Commit]) -> list[str]:
    """List the completed Steps whose work a reset or a rebase has taken off the branch."""
    touched = {path for commit in commits for path in commit.changes}
    completed = [step for step in task.planned_steps if step.evidence]
    return [
        step.id for step in completed if not any(any_match(step.paths, path) for path in touched)
    ]


def scope_refusal(state: State, task: Task, commits: list[Commit]) -> Refusal | None:
    """Judge each commit against the paths of all started Steps, however it was made."""
    found = uncovered(state, commits, started_permit(task.whole()))
    if not found:
        return None
    return Refusal(
        "path_out_of_scope",
        f"no started Step covers {counted(len(found), 'commit')} of {task.branch}",
        lines=[
            f"{commit.id[:12]} {line}"
            for commit, faults in found[:10]
            for line in fault_lines(faults, 5)
        ],
        hint=(
            f"ask for them with `git workflow task plan --path PATH`, or {how_to_drop(found[0][0])}"
        ),
    )


def same_change(state: State, task: Task, tip: str) -> tuple[Measured, list[str]] | None:
    """Return the Task's change at `tip` and its bases, if only rebased, squashed or merged."""
    reference = task.result if task.status == "accepted" else task.work
    assert reference
    base = base_tip(state, task.base_branch)
    fork = base and state.repo.merge_base(tip, base)
    readings = [task.bases]
    if fork and fork not in task.bases:
        readings.insert(0, [*task.bases, fork])
    for bases in readings:
        measured = measure(state, task, tip, bases)
        is_same = is_same_change(
            state, reference.whole(), measured.work.base, tip, measured.changes
        )
        if is_same and not scope_refusal(state, task, measured.commits):
            return measured, bases
    return None
