"""What the three questions to a Task's checks share: the change, its trials and the findings."""

from gitflow_state.evidence import junit
from gitflow_state.evidence.checks import Bench
from gitflow_state.evidence.commands import Outcome
from gitflow_state.evidence.sorting import SortedChange
from gitflow_state.evidence.trials import Trial, Trials
from gitflow_state.model.evidence import Caution, CautionKind, Questioning


class Inquiry:
    """All checks have passed on the bench, which holds `change` on top of the commit `base`."""

    def __init__(self, bench: Bench, change: SortedChange, base: str) -> None:
        self.bench, self.change, self.base = bench, change, base
        self.trials = Trials(bench)
        self.found = Questioning()
        self.cautions: list[Caution] = []
        tests = change.paths("test")
        self.added_tests = [path for path in tests if change.is_added(path)]
        self.altered_tests = [path for path in tests if not change.is_added(path)]  # or deleted
        self.old_names: dict[str, set[str]] = {}  # the base's tests, by the check that ran them

    def caution(self, kind: CautionKind, why: str, paths: list[str]) -> None:
        """Raise a caution, or add to the one of its kind."""
        for earlier in self.cautions:
            if earlier.kind == kind:
                earlier.why += f"; {why}"
                earlier.paths = [*earlier.paths, *paths]
                return
        self.cautions.append(Caution(kind=kind, why=why, paths=paths))

    def has_caution(self, kind: CautionKind) -> bool:
        return any(caution.kind == kind for caution in self.cautions)

    def as_on_base(self, about: str, paths: list[str]) -> Trial:
        return self.trials.make(about, {path: self.change.changes[path][0] for path in paths})

    def is_flaky(self, command: str, name: str) -> bool:
        """Has this test of a check both failed and passed on one tree?"""
        flaky = self.bench.outcomes[command].run.flaky + self.found.flaky
        return junit.stored_name(name) in flaky

    def doubt_about(self, command: str, failure: Outcome) -> str | None:
        """Say why a check's failure on another tree proves nothing, if it does not."""
        if failure.timed_out:
            return f"`{command}` hung there, and was stopped"
        if failed := junit.that("failed", failure.endings):
            if all(self.is_flaky(command, name) for name in failed):
                return f"`{command}` failed there only in flaky tests"
        elif failure.endings is None:
            if self.bench.outcomes[command].run.failed_before or command in self.found.flaky:
                return f"`{command}` failed there, but may be flaky"
        return None
