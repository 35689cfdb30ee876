"""Decides whether a running Step is complete, and gathers the evidence for that."""

from dataclasses import dataclass

from gitflow_state.errors import Refusal
from gitflow_state.evidence import checks, measuring
from gitflow_state.evidence.measuring import Measured
from gitflow_state.git import changes
from gitflow_state.git.changes import Commit
from gitflow_state.git.patterns import any_match, matches
from gitflow_state.git.repo import Repo
from gitflow_state.guard.knowledge import stale_documents
from gitflow_state.model.task import Evidence, Step, Task, Work
from gitflow_state.rules import binding
from gitflow_state.state.reader import State
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import listed
from gitflow_state.workspace import checkout


@dataclass
class Completion:
    """What is recorded for a Step. `shortfall` is what the Task as a whole still lacks."""

    work: Work
    evidence: Evidence
    lost_steps: list[str]
    shortfall: Refusal | None


def staleness(state: State, task: Task, commit: str, *, with_targets: bool) -> Refusal | None:
    """Refuse a commit at which the documents that the Task relies on have changed."""
    relied_on = binding.relied_on(task, with_targets=with_targets)
    if stale := stale_documents(state, commit, relied_on, task.canonical_files):
        return Refusal(
            "knowledge_stale",
            f"the Task's Knowledge Map is stale: {listed(stale)} changed after the Plan was"
            " authorized",
            hint=(
                f"run `git workflow refresh --id {task.id}` to rebind it, then have the Plan"
                " authorized again"
            ),
        )
    return None


def examine(world: Snapshot, task: Task, step: Step, seconds: float | None) -> Completion:
    """Judge the Task's commits and run the checks.

    Raise what the Step itself must still put right.
    """
    state = world.state
    measured = _judged_work(state, task, step)
    is_last = task.unfinished_steps == [step]
    commands = list(step.checks)
    unchanged = None
    if is_last:
        unchanged = _unchanged_targets(task, measured)
        commands += _closing_checks(state, task, measured.work.head)
    if unchanged and all(any_match(task.paths_of(step), path) for path in unchanged.lines):
        raise unchanged
    evidence, failure = checks.gather(state.repo, world, commands, task.all_paths(), seconds)
    if failure and (
        failure.code == checks.CHANGED_THE_TREE or evidence.checks[-1].command in step.checks
    ):
        raise failure
    evidence.commits = _commits_of(task, step, measured.commits)
    lost = measuring.lost_steps(task, measured.commits)
    if lost and is_last and not step.repair:
        failure = Refusal(
            "work_lost", f"the branch no longer has the work of Step {listed(lost)}", hint=""
        )
    return Completion(measured.work, evidence, lost, failure or unchanged)


def _judged_work(state: State, task: Task, step: Step) -> Measured:
    """Measure what is committed, and refuse it unless it is all there, within scope, and the Step's
    own.
    """
    repo = state.repo
    checkout.require_at_rest(repo)
    head = repo.head()
    if repo.branch != task.branch or not head:
        raise Refusal(
            "wrong_branch",
            f"the Step runs on {task.branch}",
            hint=f"run `git switch {task.branch}` first",
        )
    checkout.require_clean(repo, task.all_paths())
    measured = measuring.measure(state, task, head, task.bases)
    if refusal := measuring.scope_refusal(state, task, measured.commits):
        raise refusal
    if refusal := staleness(state, task, head, with_targets=False):
        raise refusal
    if not step.repair:
        _require_change(repo, step, measured)
    if (conflicts := measuring.open_conflicts(repo, step, head)) is not None:
        raise Refusal(
            "conflict_unresolved",
            f"the branch still conflicts with the base in {listed(conflicts)}",
            hint=f"run `git merge {str(step.merges)[:12]}`, resolve the conflicts and commit",
        )
    return measured


def _require_change(repo: Repo, step: Step, measured: Measured) -> None:
    assert step.since
    since = step.since if repo.objects.id(step.since) else measured.work.base
    ours = {path for commit in measured.commits for path in commit.changes}
    changed = ours.intersection(changes.between(repo, since, measured.work.head))
    if not any(any_match(step.paths, path) for path in changed):
        raise Refusal(
            "no_change",
            f"Step {step.id} has changed nothing within {listed(step.paths)}",
            hint=(
                "commit its work first; if none is needed, drop the Step with `git workflow task"
                " plan`"
            ),
        )


def _unchanged_targets(task: Task, measured: Measured) -> Refusal | None:
    missing = [
        target
        for target in task.required_targets()
        if not any(matches(target, path) for path in measured.changes)
    ]
    if not missing:
        return None
    return Refusal(
        "knowledge_target_unchanged",
        f"the Plan's knowledgeTargets must change before review: {listed(missing)}",
        lines=missing,
        hint="update and commit them, or amend the Plan with `git workflow task plan`",
    )


def _closing_checks(state: State, task: Task, head: str) -> list[str]:
    """List `verify`, after the checks of each Step whose evidence is for a commit that the branch
    has lost.
    """
    commands = []
    for step in task.steps:
        if step.evidence and not state.repo.is_ancestor(step.evidence.commit, head):
            commands += step.checks
    return commands + task.verify


def _commits_of(task: Task, step: Step, commits: list[Commit]) -> list[str]:
    """List the commits that this Step made, oldest first.

    One that no Step has claimed may also be an earlier Step's, rewritten, or a parallel Step's. So
    it must fit this one's paths.
    """
    claimed = {
        commit for other in task.steps if other.evidence for commit in other.evidence.commits
    }
    paths = task.paths_of(step)
    found = []
    for commit in reversed(commits):
        fits = not commit.changes or any(any_match(paths, path) for path in commit.changes)
        if fits and commit.id not in claimed:
            found.append(commit.id)
    return found
