"""Checks a finished Task's change again, after a rebase or on a base that has moved."""

from gitflow_state.errors import Refusal
from gitflow_state.evidence import cautions, checks, policy_commands, secrets
from gitflow_state.evidence.measuring import Measured
from gitflow_state.git.repo import Repo
from gitflow_state.model.evidence import Caution, Evidence
from gitflow_state.model.task import Task
from gitflow_state.store.snapshot import Snapshot

# The others are about the change itself, which is the same.
_FOUND_AFRESH = ("secret", "criterion_unproven")


def run(
    repo: Repo, world: Snapshot, task: Task, measured: Measured, told: list[str]
) -> tuple[Evidence, list[Caution], Refusal | None]:
    """Return the evidence, the Task's cautions as they now stand, and the check that failed."""
    policy_commands.require_seen(world, task.id)
    with checks.bench(repo, world, task, task.all_paths(), told) as bench:
        evidence, failure = bench.gather([*task.all_checks(), *world.project.policy.checks])
    found = [caution for caution in task.cautions if caution.kind not in _FOUND_AFRESH]
    found += secrets.find(repo, measured.commits, measured.work.base)
    found += cautions.unproven_criteria(task, list(bench.outcomes.values()))
    return evidence, found, failure
