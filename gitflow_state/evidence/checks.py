"""Runs checks so that their result is true of HEAD, and turns the outcome into evidence."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from gitflow_state.errors import Refusal
from gitflow_state.evidence import commands, environment, junit, outcomes, uncommitted
from gitflow_state.evidence.commands import Outcome
from gitflow_state.evidence.path_kinds import PathKinds, is_code
from gitflow_state.evidence.strays import Strays
from gitflow_state.git.changes import Changes
from gitflow_state.git.patterns import any_match
from gitflow_state.git.repo import Repo
from gitflow_state.model.base import Record, now
from gitflow_state.model.evidence import Evidence
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import listed
from gitflow_state.workspace import byproducts, checkout, detours, leftovers
from gitflow_state.workspace.detours import Detour

CHANGED_THE_TREE = "tree_changed_by_check"  # a failure whose lines are the changed files


class Bench:
    """A clean work tree in which the checks of `record` run, which may change `paths`.

    Stray files are set aside before the first check runs, and stay so until the detour ends.
    """

    def __init__(
        self,
        repo: Repo,
        world: Snapshot,
        record: Record,
        paths: list[str],
        detour: Detour,
        limit: float,
    ) -> None:
        self.repo, self.detour, self.paths = repo, detour, paths
        self._world = world
        self.limit = limit
        self.changes: Changes = {}  # the work's, from `gather` on
        self.outcomes: dict[str, Outcome] = {}  # on HEAD
        self._record = record
        self._kinds = PathKinds(world.state.settings)
        self._is_cleared = False
        head = repo.head()
        assert head
        self.head, self.tree = head, repo.objects.tree_of(head)
        self._untracked = checkout.require_clean(repo, paths)

    @cached_property
    def prefix(self) -> tuple[str, ...]:
        return commands.confinement(self._record)

    @cached_property
    def strays(self) -> Strays:
        return Strays(self.repo, self._kinds, self._record, self.paths, self._untracked)

    def clear(self) -> None:
        """Leave nothing in the work tree that could sway a check."""
        if self._is_cleared:
            return
        self._is_cleared = True
        checkout.require_nothing_hidden(self.repo, self._must_be_as_committed)
        self.detour.set_aside(self._to_set_aside)
        if self.changes:
            detours.renew_times(self.repo, list(self.changes))

    def _must_be_as_committed(self, path: str) -> bool:
        return any_match(self.paths, path) or self._kinds.of(path) in ("test", "test_config")

    @cached_property
    def _to_set_aside(self) -> list[str]:
        """List the stray code, and the tests that the work deleted from Git alone."""
        tests = [path for path in self.changes if self._kinds.of(path) in ("test", "test_config")]
        deleted = [
            path
            for path, blob in self.repo.objects.blobs(self.head, tests).items()
            if not blob and is_code(path) and os.path.isfile(f"{self.repo.work_tree}/{path}")
        ]
        return sorted({*self.strays.code, *deleted})

    def gather(self, checks: list[str], changes: Changes) -> tuple[Evidence, Refusal | None]:
        """Run `checks` in order, up to the first that fails. Return that with the evidence."""
        self.changes = changes
        failure = None
        fresh = []
        began = time.time()
        for command in dict.fromkeys(checks):
            outcome = outcomes.recall(self.repo, self.tree, command)
            if outcome is None or not outcome.run.passed:
                outcome = self._run(command, outcome)
                fresh.append(outcome)
            self.outcomes[command] = outcome
            if failure := outcome.failure:
                self._explain(failure, outcome)
                break
        if fresh:
            changed = byproducts.note(self.repo, self.paths, began)
            if changed or self.repo.head() != self.head:
                failure = failure or _changed_the_tree(changed)
            else:
                self._remember(fresh)
        evidence = Evidence(
            commit=self.head,
            tree=self.tree,
            checks=[outcome.run for outcome in self.outcomes.values()],
            actor=self._world.actor,
            via=self._world.via,
            recorded_at=now(),
        )
        return evidence, failure

    def _remember(self, fresh: list[Outcome]) -> None:
        """Keep these outcomes. A program that was not there yet makes no check flaky."""
        for outcome in fresh:
            if outcome.run.passed:
                outcome.strays = list(self.named_strays)
            if outcome.run.exit_status not in commands.NOT_STARTED:
                outcomes.remember(self.repo, self.tree, outcome)

    @cached_property
    def named_strays(self) -> dict[str, str]:
        """The files of no commit that new code names, each with a file that does."""
        code = {
            path: sides
            for path, sides in self.changes.items()
            if self._kinds.of(path) in ("source", "test")
        }
        return uncommitted.named_files(self.repo, self.strays, code, self.outcomes.values())

    def _run(self, command: str, earlier: Outcome | None) -> Outcome:
        """Run a check on HEAD. `earlier` is how it has failed there."""
        self.clear()
        outcome = commands.run_check(self.repo, command, self.limit, self.prefix)
        if earlier:
            outcome.run.failed_before = earlier.run.failed_before + 1
            failed = junit.to_store([*earlier.run.flaky, *junit.that("failed", earlier.endings)])
            known = set(map(junit.stored_name, outcome.endings or {}))
            outcome.run.flaky = [name for name in failed if name in known]
        return outcome

    def _explain(self, failure: Refusal, outcome: Outcome) -> None:
        """Say how the check's run differed from one in the caller's shell."""
        if self.repo.worktree_name != "." and outcome.run.exit_status in commands.NOT_STARTED:
            failure.lines.append(
                "This worktree has no .venv or node_modules until they are installed here."
                " `git workflow policy set setup COMMAND` does that for each new one."
            )
        if self.prefix:
            failure.lines.append(
                "Under a standing rule it ran in the agent's sandbox, without a network. If it"
                " needs more, the user runs `git workflow advance` at a terminal."
            )
        if self._to_set_aside:
            names = listed(self._to_set_aside, 20)
            failure.lines.append(f"Set aside meanwhile, since no commit has them: {names}")
        if variables := environment.left_out(self.repo.work_tree):
            failure.lines.append(
                f"Left out of its environment: {listed(variables)}. A check that needs one must"
                " set it itself."
            )


@contextmanager
def bench(
    repo: Repo,
    world: Snapshot,
    record: Record,
    paths: list[str],
    told: list[str],
    seconds: float | None = None,
) -> Iterator[Bench]:
    """Yield a `Bench`, and put the work tree back afterwards. `told` gets what to tell the user."""
    limit = commands.time_limit(repo, seconds)
    with leftovers.watching(repo), detours.taken(repo, told) as detour:
        yield Bench(repo, world, record, paths, detour, limit)


def _changed_the_tree(changed: list[str]) -> Refusal:
    return Refusal(
        CHANGED_THE_TREE,
        f"{listed(changed) or 'HEAD'} changed while the checks ran, so they prove nothing about a"
        " commit",
        lines=changed,
        hint=(
            "commit that, after `git workflow task plan --path PATH` if it lies outside the Step; "
            "a file that every run changes must be untracked and ignored"
        ),
    )
