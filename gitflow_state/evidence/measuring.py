"""Measures a Task's change in Git."""

from dataclasses import dataclass

from gitflow_state.errors import Refusal
from gitflow_state.git import changes
from gitflow_state.git.changes import Changes, Commit
from gitflow_state.git.merges import merge_trees
from gitflow_state.git.patterns import any_match
from gitflow_state.git.repo import Repo
from gitflow_state.guard.landings import is_same_change
from gitflow_state.guard.local_base import vouched_base
from gitflow_state.guard.prints import Prints
from gitflow_state.guard.scope import fault_lines, started_permit
from gitflow_state.guard.suspects import change_hashes
from gitflow_state.guard.task_commits import how_to_drop, own_commits, uncovered
from gitflow_state.model.task import FileStat, Step, Task, Work
from gitflow_state.state.bases import base_tip
from gitflow_state.state.reader import State
from gitflow_state.values import counted

_FILES_LISTED = 40


@dataclass
class Measured:
    work: Work
    commits: list[Commit]
    changes: Changes


def nothing_yet(state: State, start: str) -> Work:
    tree = state.repo.objects.tree_of(start)
    return Work.model_validate(
        {"base": start, "head": start, "tree": tree, "commits": [], "files": 0, "stat": [], **change_hashes({})}
    )


def fork_point(state: State, commits: list[Commit], tip: str, newest_base: str) -> str:
    """The newest commit that a Task's own commits stand on."""
    edge = {parent for commit in commits for parent in commit.parents} - {commit.id for commit in commits}
    if len(edge) > 1:
        independent = state.repo.git("merge-base", "--independent", *edge).split()
        return max(sorted(independent), key=lambda commit: state.repo.is_ancestor(newest_base, commit))
    return edge.pop() if edge else newest_base if commits else tip


def measure(state: State, task: Task, tip: str, bases: list[str]) -> Measured:
    repo = state.repo
    bases = [*bases, *vouched_base(state, task.id, tip, bases)]
    commits = own_commits(state, task.id, tip, bases)
    base = fork_point(state, commits, tip, bases[-1])
    net = changes.between(repo, base, tip)
    rows = (row.split("\t", 2) for row in repo.git("diff-tree", "-r", "-z", "--numstat", base, tip).split("\0")[:-1])
    stat = [FileStat(path=path, added=int(a.strip("-") or 0), removed=int(r.strip("-") or 0)) for a, r, path in rows]
    largest = sorted(stat, key=lambda file: -file.added - file.removed)[:_FILES_LISTED]
    owners = [name for name in state.linked("commit", base) if name.startswith("TASK-") and name != task.id]
    work = Work.model_validate(
        {
            "stackedOn": [name for name in owners if state.entry(name)],
            "base": base, "head": tip, "tree": repo.objects.tree_of(tip), "files": len(net),
            "commits": [commit.id for commit in reversed(commits)],
            "stat": sorted(largest, key=lambda file: file.path), **change_hashes(net),
            "print": f"{Prints(repo).of(net):x}",
        }
    )  # fmt: skip
    return Measured(work, commits, net)


def open_conflicts(repo: Repo, step: Step, head: str) -> list[str] | None:
    """The paths in which `head` still conflicts with the base that a repair Step must merge."""
    return merge_trees(repo, head, step.merges)[1] if step.merges and repo.objects.id(step.merges) else None


def lost_steps(task: Task, commits: list[Commit]) -> list[str]:
    """The completed Steps whose work a reset or a rebase has taken off the branch."""
    touched = {path for commit in commits for path in commit.changes}
    return [s.id for s in task.planned_steps if s.evidence and not any(any_match(s.paths, path) for path in touched)]


def scope_refusal(state: State, task: Task, commits: list[Commit]) -> Refusal | None:
    """Judge each commit against the paths of all started Steps, however it was made."""
    found = uncovered(state, commits, started_permit(task.dump()))
    if not found:
        return None
    return Refusal(
        "path_out_of_scope",
        f"no started Step covers {counted(len(found), 'commit')} of {task.branch}",
        lines=[f"{commit.id[:12]} {line}" for commit, faults in found[:10] for line in fault_lines(faults, 5)],
        hint=f"ask for them with `git workflow task plan --path PATH`, or {how_to_drop(found[0][0])}",
    )


def same_change(state: State, task: Task, tip: str) -> tuple[Measured, list[str]] | None:
    """The Task's change at `tip` and the bases that it stands on, if it was only rebased, squashed or merged."""
    reference = task.result if task.status == "accepted" else task.work
    assert reference
    base = base_tip(state)
    fork = base and state.repo.merge_base(tip, base)
    for bases in ([*task.bases, fork], task.bases) if fork and fork not in task.bases else (task.bases,):
        measured = measure(state, task, tip, bases)
        same = is_same_change(state, reference.whole(), measured.work.base, tip, measured.changes)
        if same and not scope_refusal(state, task, measured.commits):
            return measured, bases
    return None
