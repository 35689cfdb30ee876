"""Runs a Task's checks on throwaway trees, in its own work tree, as `git bisect run` would."""

import os
import time
from dataclasses import dataclass, field

from gitflow_state.evidence import built, commands, outcomes
from gitflow_state.evidence.checks import Bench
from gitflow_state.evidence.commands import Outcome
from gitflow_state.store.objects import Edits, ObjectBatch
from gitflow_state.values import listed
from gitflow_state.workspace import byproducts

# On other code a check may hang, so it gets a few times what it needed on the Task's.
_PATIENCE_FACTOR, _PATIENCE_SECONDS = 5, 30


class CannotRun(Exception):
    """Its words say why a tree cannot be checked out."""


@dataclass
class Trial:
    """The Task's tree with `edits` made. `about` says what it then holds."""

    about: str
    edits: Edits
    tree: str
    commit: str
    overwritten: list[str] = field(default_factory=list)  # by a check that ran on it


class Trials:
    """Makes trials and runs them. A check whose outcome on a tree is known does not run again."""

    def __init__(self, bench: Bench) -> None:
        self._bench, self._repo = bench, bench.repo
        self._batch = ObjectBatch(bench.repo)
        self._is_stored = True
        self._checked_out: Trial | None = None
        self._trees = {bench.tree}
        self._output: list[str] | None = None  # what the checks built from the Task's code

    def make(self, about: str, edits: Edits) -> Trial:
        tree = self._batch.tree(self._bench.tree, edits) or self._batch.empty_tree()
        message = f"Throwaway commit: {about}\n\n`git workflow refresh` returns to the branch.\n"
        commit = self._batch.commit(tree, [self._bench.head], "git workflow", message)
        self._is_stored = False
        self._trees.add(tree)
        return Trial(about, edits, tree, commit)

    def outcome(self, trial: Trial, command: str) -> Outcome:
        if trial.tree == self._bench.tree:
            return self._bench.outcomes[command]
        return outcomes.recall(self._repo, trial.tree, command) or self.run(trial, command)

    def run(self, trial: Trial, command: str) -> Outcome:
        bench = self._bench
        self._check_out(trial)
        usual = bench.outcomes[command].run.duration_ms / 1000
        limit = min(bench.limit, round(usual * _PATIENCE_FACTOR + _PATIENCE_SECONDS))
        began = time.time()
        outcome = commands.run_check(self._repo, command, limit, bench.prefix, trial.about)
        trial.overwritten = byproducts.note(self._repo, [], began)
        if not outcome.timed_out and not trial.overwritten:
            outcomes.remember(self._repo, trial.tree, outcome)
        return outcome

    def forget(self) -> None:
        """Have every check run again next time, on each of these trees and on the Task's."""
        for tree in self._trees:
            for command in self._bench.outcomes:
                outcomes.forget(self._repo, tree, command)

    def _check_out(self, trial: Trial) -> None:
        if self._checked_out is trial:
            return
        if self._checked_out and (edited := self._checked_out.overwritten):
            raise CannotRun(f"{listed(edited, 3)} changed during an earlier run")
        self._bench.clear()
        if in_the_way := self._in_the_way(trial):
            raise CannotRun(f"it would overwrite {listed(in_the_way, 3)}, which Git does not track")
        if not self._is_stored:
            self._batch.write()
            self._is_stored = True
        self._drop_stale_output(trial)
        if not self._bench.detour.visit(trial.commit, list(trial.edits)):
            raise CannotRun("Git would not check it out over what the work tree holds")
        self._checked_out = trial

    def _drop_stale_output(self, trial: Trial) -> None:
        """Take away what the checks built from files that the trial lacks. Few builds do that."""
        if self._output is None:
            files = built.among(self._repo, self._bench.strays.elsewhere)
            self._bench.detour.back_up(files)
            self._output = built.by_a_check(self._repo, files, self._bench.outcomes.values())
        gone = {built.stem(path) for path, version in trial.edits.items() if not version}
        self._bench.detour.restore_built({one for one in self._output if built.stem(one) in gone})

    def _in_the_way(self, trial: Trial) -> list[str]:
        wanted = [path for path, version in trial.edits.items() if version]
        return [
            path
            for path, blob in self._repo.objects.blobs(self._repo.head(), wanted).items()
            if not blob and os.path.lexists(os.path.join(self._repo.work_tree, path))
        ]
