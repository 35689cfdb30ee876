"""Decides whether a running Step is complete, and gathers the evidence for that."""

from dataclasses import dataclass

from gitflow_state.errors import Refusal
from gitflow_state.evidence import (
    by_rule,
    cautions,
    checks,
    measuring,
    policy_commands,
    questioning,
    secrets,
    sorting,
)
from gitflow_state.evidence.authorization import staleness
from gitflow_state.evidence.checks import Bench
from gitflow_state.evidence.measuring import Measured
from gitflow_state.evidence.sorting import SortedChange
from gitflow_state.git import changes
from gitflow_state.git.changes import Commit
from gitflow_state.git.patterns import any_match, matches
from gitflow_state.git.repo import Repo
from gitflow_state.model.evidence import Caution, Evidence, Questioning
from gitflow_state.model.task import Step, Task, Work
from gitflow_state.state.reader import State
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import listed
from gitflow_state.workspace import checkout

OUTGROWN = "rule_outgrown"


@dataclass
class Completion:
    """What is recorded for a Step. `shortfall` is what the Task as a whole still lacks."""

    work: Work
    evidence: Evidence
    cautions: list[Caution]
    lost_steps: list[str]
    shortfall: Refusal | None


def examine(
    world: Snapshot, task: Task, step: Step, seconds: float | None, told: list[str]
) -> Completion:
    """Judge the Task's commits and run the checks. After the last Step, question them too.

    Raise what the Step itself must still put right. `told` gets what to tell the user.
    """
    state = world.state
    _require_own_branch(state.repo, task)
    with checks.bench(state.repo, world, task, task.all_paths(), told, seconds) as bench:
        measured = _judged_work(state, task, step, bench.head)
        is_last = task.unfinished_steps == [step]
        commands = list(step.checks)
        unchanged = None
        if is_last:
            policy_commands.require_seen(world, task.id)
            unchanged = _unchanged_targets(task, measured)
            commands += [*task.all_checks(), *world.project.policy.checks]
        if unchanged and all(any_match(task.paths_of(step), path) for path in unchanged.lines):
            raise unchanged
        evidence, failure = bench.gather(commands, measured.changes)
        if failure and _is_the_step_s(failure, evidence, task, step):
            raise failure
        lost = measuring.lost_steps(task, measured.commits)
        if lost and is_last and not step.repair:
            what = f"the branch no longer has the work of Step {listed(lost)}"
            failure = Refusal("work_lost", what, hint="")
        shortfall = failure or unchanged
        change = sorting.sort(state, measured.changes, commands)
        found: list[Caution] = []
        if is_last and not shortfall:
            evidence.questioning, found = question(world, task, bench, change, measured.work)
    found += secrets.find(state.repo, measured.commits, measured.work.base)
    found += cautions.sensitive(task, change)
    found += cautions.unreadable(state.repo, measured.work, change)
    evidence.commits = _commits_of(task, step, measured.commits)
    return Completion(measured.work, evidence, found, lost, shortfall)


def _is_the_step_s(failure: Refusal, evidence: Evidence, task: Task, step: Step) -> bool:
    """Must the Step itself mend a failure? Otherwise a repair Step does, with all the paths."""
    if failure.code == checks.CHANGED_THE_TREE:
        return True
    command = evidence.checks[-1].command
    has_all_paths = set(task.paths_of(step)) >= set(task.all_paths())
    return command in step.checks or (has_all_paths and command not in task.verify)


def question(
    world: Snapshot, task: Task, bench: Bench, change: SortedChange, work: Work
) -> tuple[Questioning | None, list[Caution]]:
    """Find out what the checks show about the finished work, now that all have passed."""
    outcomes = list(bench.outcomes.values())
    found = cautions.unchecked(change, outcomes) + cautions.unproven_criteria(task, outcomes)
    if not outcomes:
        return None, found
    found += cautions.uncommitted_files(bench.named_strays)
    if world.project.policy.evidence == "checks":
        return Questioning(is_off=True), found
    may_change_source = any(map(change.kinds.may_hold_source, task.all_paths()))
    answers, raised = questioning.question(
        bench, change, work.base, may_change_source=may_change_source
    )
    return answers, found + raised


def _require_own_branch(repo: Repo, task: Task) -> None:
    checkout.require_at_rest(repo)
    if repo.branch != task.branch or not repo.head():
        raise Refusal(
            "wrong_branch",
            f"the Step runs on {task.branch}",
            hint=f"run `git switch {task.branch}` first",
        )


def _judged_work(state: State, task: Task, step: Step, head: str) -> Measured:
    """Measure what is committed, and refuse it unless it is within scope and the Step's own."""
    repo = state.repo
    measured = measuring.measure(state, task, head, task.bases)
    if refusal := measuring.scope_refusal(state, task, measured.commits):
        raise refusal
    if refusal := staleness(state, task, head, with_targets=False):
        raise refusal
    if task.rule and (how := by_rule.excess(repo, task.rule, measured.work)):
        raise Refusal(OUTGROWN, how, hint=f"`git workflow next --id {task.id}` shows its gate")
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
