"""Checks a finished Task's change again, after a rebase or on a base that has moved."""

from gitflow_state.errors import Refusal
from gitflow_state.evidence import cautions, checks, completion, policy_commands, secrets, sorting
from gitflow_state.evidence.measuring import Measured
from gitflow_state.git.repo import Repo
from gitflow_state.model.evidence import Caution, Evidence
from gitflow_state.model.task import Task
from gitflow_state.store.snapshot import Snapshot

_OF_THE_DIFF = ("sensitive_path", "unreadable")
_FOUND_AFRESH = ("secret", "criterion_unproven")


def run(
    repo: Repo, world: Snapshot, task: Task, measured: Measured, told: list[str]
) -> tuple[Evidence, list[Caution], Refusal | None]:
    """Return the evidence, the Task's cautions as they now stand, and the check that failed.

    The change is the same, so its questioning holds. Only changed test configuration is questioned
    again, since it can silence tests that the base has gained.
    """
    policy_commands.require_seen(world, task.id)
    commands = [*task.all_checks(), *world.project.policy.checks]
    change = sorting.sort(world.state, measured.changes, commands)
    with checks.bench(repo, world, task, task.all_paths(), told) as bench:
        evidence, failure = bench.gather(commands, measured.changes)
        if change.paths("test_config") and not failure:
            evidence.questioning, found = completion.question(
                world, task, bench, change, measured.work
            )
            found += [caution for caution in task.cautions if caution.kind in _OF_THE_DIFF]
        else:
            found = [caution for caution in task.cautions if caution.kind not in _FOUND_AFRESH]
            found += cautions.unproven_criteria(task, list(bench.outcomes.values()))
    found += secrets.find(repo, measured.commits, measured.work.base)
    return evidence, found, failure
