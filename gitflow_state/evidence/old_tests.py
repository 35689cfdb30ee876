"""The first question: do the base's tests, under its test configuration, pass on the new code?"""

import os
import re

from gitflow_state.evidence import junit, lost_tests
from gitflow_state.evidence.commands import Outcome
from gitflow_state.evidence.inquiry import Inquiry
from gitflow_state.evidence.trials import CannotRun, Trial
from gitflow_state.values import listed

_MANIFESTS = (".json", ".toml", ".cfg", ".ini")
_FATES: dict[junit.Ending | None, str] = {"skipped": ", now skipped", None: ", now gone or renamed"}


def ask(inquiry: Inquiry) -> None:
    paths = _to_restore(inquiry)
    trial = inquiry.as_on_base("the base's tests on the new code", paths)
    faults: list[str] = []
    try:
        for command in inquiry.bench.outcomes:
            faults += _faults(inquiry, trial, command)
    except CannotRun as reason:
        why = f"the base's tests could not be tried on the new code: {reason}"
        inquiry.caution("tests_unquestioned", why, paths)
    if faults:
        suspects = [path for path in paths if path not in inquiry.added_tests] or paths
        inquiry.caution("tests_weakened", "; ".join(dict.fromkeys(faults)), suspects)
    if paths and not inquiry.cautions and not inquiry.found.not_shown:
        results = (inquiry.trials.outcome(trial, command) for command in inquiry.bench.outcomes)
        inquiry.found.old_tests_hold = all(old.run.passed for old in results)


def _to_restore(inquiry: Inquiry) -> list[str]:
    """List the paths that go back to what they were on the base."""
    change = inquiry.change
    config = change.paths("test_config")
    if not config and not inquiry.added_tests:
        return inquiry.altered_tests
    if not inquiry.altered_tests and not _base_has_tests(inquiry):
        # These are the first tests, with their set-up. Only a checking script can be weakened.
        return [
            path for path in config if not change.is_added(path) and not path.endswith(_MANIFESTS)
        ]
    if _checks_name_an_added_test(inquiry):
        return inquiry.altered_tests + config
    return inquiry.altered_tests + config + inquiry.added_tests


def _base_has_tests(inquiry: Inquiry) -> bool:
    repo, kinds = inquiry.bench.repo, inquiry.change.kinds
    if any(
        kinds.of(f"{name}/x") == "test" for name in repo.objects.tree(f"{inquiry.base}^{{tree}}")
    ):
        return True
    files = repo.git("ls-tree", "-r", "-z", "--name-only", inquiry.base).split("\0")
    return any(kinds.of(path) == "test" for path in files)


def _checks_name_an_added_test(inquiry: Inquiry) -> bool:
    """Does a command name an added file, folder or module? Without it, it could not even start."""
    words = set(re.findall(r"[\w./-]+", " ".join(inquiry.bench.outcomes)))
    names = {os.path.normpath(word) for word in words}
    for path in inquiry.added_tests:
        parts = path.split("/")
        places = ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]
        on_base = inquiry.bench.repo.objects.blobs(inquiry.base, places)
        if any(
            f"/{new}".endswith(f"/{name}") for new in places if not on_base[new] for name in names
        ):
            return True
        module = os.path.splitext(parts[-1])[0]
        if any(module in word.split(".") for word in words):
            return True
    return False


def _faults(inquiry: Inquiry, trial: Trial, command: str) -> list[str]:
    """Say how the tests of one check were weakened."""
    old = inquiry.trials.outcome(trial, command)
    if _may_be_chance(inquiry, old):
        first, old = old, inquiry.trials.run(trial, command)
        if old.run.passed:
            inquiry.found.flaky += junit.to_store(junit.that("failed", first.endings)) or [command]
    if old.run.passed and trial.overwritten:
        raise CannotRun(f"{listed(trial.overwritten, 3)} changed while they ran")
    faults = []
    if not old.run.passed:
        faults += _failures(inquiry, trial, old)
    if old.endings is not None:
        moved = junit.moves(old.endings, inquiry.bench.outcomes[command].endings or {})
        names = _old_among(inquiry, list(old.endings))
        inquiry.old_names[command] = {moved.get(name, name) for name in names}
        faults += lost_tests.described(inquiry, old, inquiry.altered_tests)
    return faults


def _old_among(inquiry: Inquiry, names: list[str]) -> list[str]:
    return [name for name in names if not junit.is_in_any(name, inquiry.added_tests)]


def _may_be_chance(inquiry: Inquiry, old: Outcome) -> bool:
    """Is it a failure that no change to a test or to its configuration accounts for?"""
    if old.run.passed or old.timed_out or inquiry.change.paths("test_config"):
        return False
    if old.endings is None:
        return not inquiry.altered_tests
    failed = _old_among(inquiry, junit.that("failed", old.endings))
    return bool(failed) and not any(junit.may_be_in(name, inquiry.altered_tests) for name in failed)


def _failures(inquiry: Inquiry, trial: Trial, old: Outcome) -> list[str]:
    """Describe a check that fails with the base's tests, unless it only misses the new ones."""
    command = old.run.command
    if old.timed_out:
        return [f"with the base's tests `{command}` hung, and was stopped"]
    failed = junit.that("failed", old.endings)
    if old_ones := _old_among(inquiry, failed):
        return _by_fate(old_ones, inquiry.bench.outcomes[command].endings)
    if old.endings == {}:
        inquiry.found.not_shown.append(
            f"whether the base's tests still pass: `{command}` runs none of them"
        )
        return []
    if failed or _misses_a_limit(inquiry, old):
        return []
    if restored := [path for path, version in trial.edits.items() if version]:
        return [f"`{command}` fails with the base's {listed(restored, 3)}"]
    return [f"`{command}` fails without the new {listed(trial.edits, 3)}"]


def _misses_a_limit(inquiry: Inquiry, old: Outcome) -> bool:
    """Has every old test passed, so that a limit such as one on coverage must have failed?

    A report need not have them all: Jest leaves out a file that it cannot load, and a second runner
    in the same check may write none. So it must name each altered file.
    """
    if not old.endings or inquiry.change.paths("test_config"):
        return False
    return all(
        any("::" in name and junit.is_in_any(name, [path]) for name in old.endings)
        for path in inquiry.altered_tests
    )


def _by_fate(failed: list[str], now: junit.Endings | None) -> list[str]:
    """Name the base's tests that the new code fails, by what the change has done to them."""
    by_fate: dict[str, list[str]] = {}
    files = [name for name in failed if junit.stands_for_a_file(name, now or {})]
    for name in failed:
        if name not in files:
            fate = "" if now is None else _FATES.get(now.get(name), "")
            by_fate.setdefault(fate, []).append(name)
    found = [
        f"the new code fails {len(names)} of the base's tests{fate}: {junit.named(names)}"
        for fate, names in by_fate.items()
    ]
    if files:
        found.append(f"with the new code the base's {junit.named(files)} cannot be run")
    return found
