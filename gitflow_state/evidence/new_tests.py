"""The second question: do the tests, as they are now, fail on the base's code?"""

import os
from dataclasses import dataclass, field

from gitflow_state.evidence import junit, lost_tests
from gitflow_state.evidence.commands import Outcome
from gitflow_state.evidence.inquiry import Inquiry
from gitflow_state.evidence.trials import CannotRun
from gitflow_state.values import counted, listed

_QUESTION = "whether the new tests fail on the base's code"
# With the base's versions of these, Git would take ignored files for new ones.
_LEFT_ALONE = (".gitignore", ".gitattributes", ".gitmodules")


@dataclass
class _Names:
    """Of the tests that pass on the new code: which are new, and how they end on the base's."""

    new: set[str] = field(default_factory=set)
    failing: set[str] = field(default_factory=set)
    unloaded: set[str] = field(default_factory=set)  # those that fail only with their whole file
    passing: set[str] = field(default_factory=set)
    skipped: set[str] = field(default_factory=set)  # new tests that do not run at all


def ask(inquiry: Inquiry) -> None:
    change = inquiry.change
    files = [path for path in change.paths("test") if not change.is_deleted(path)]
    commands = list(inquiry.bench.outcomes)
    if not files:  # then only names can tell something that the third question does not
        commands = [command for command in commands if inquiry.bench.outcomes[command].has_names]
    if not commands or not (files or change.paths("source")):
        return
    code = change.paths("source", "setting", "document")
    code = [path for path in code if os.path.basename(path) not in _LEFT_ALONE]
    trial = inquiry.as_on_base("the new tests on the base's code", code)
    try:
        results = [inquiry.trials.outcome(trial, command) for command in commands]
    except CannotRun as reason:
        inquiry.found.not_shown.append(f"{_QUESTION}: {reason}")
        return
    names = _sort_names(inquiry, results)
    _count(inquiry, names)
    _note_silenced(inquiry, results)
    failed = {old.run.command: old for old in results if not old.run.passed}
    doubts = {command: inquiry.doubt_about(command, old) for command, old in failed.items()}
    proofs = [command for command, doubt in doubts.items() if doubt is None]
    if _are_idle(inquiry, names):
        idle = sorted(names.new)
        noun = "new or renamed test" if inquiry.found.may_be_renamed else "new test"
        why = f"{counted(len(idle), noun)} also passed on the base's code: {junit.named(idle)}"
        inquiry.caution("tests_prove_nothing", why, files)
    elif names.skipped and not names.new and not names.failing - names.unloaded:
        skipped = junit.named(sorted(names.skipped))
        inquiry.caution("tests_prove_nothing", f"every new test is skipped: {skipped}", files)
    elif proofs:
        inquiry.found.fails_on_old_code = proofs[0]
    elif doubts:
        inquiry.found.not_shown += [f"{_QUESTION}: {doubt}" for doubt in doubts.values()]
    elif files and not _only_weakens(inquiry, names):
        why = f"the checks also pass on the base's code, with this change's {listed(files, 5)}"
        inquiry.caution("tests_prove_nothing", why, files)


def _note_silenced(inquiry: Inquiry, results: list[Outcome]) -> None:
    """Find the tests that run on the base's code, and that the new code keeps from running."""
    faults = []
    for old in results:
        faults += lost_tests.described(inquiry, old, [], failed_too=True)
    if faults:
        why = f"with the new code, {'; '.join(faults)}"
        inquiry.caution("tests_weakened", why, inquiry.change.paths("source"))


def _sort_names(inquiry: Inquiry, results: list[Outcome]) -> _Names:
    names = _Names()
    for old in results:
        command = old.run.command
        ours, theirs = inquiry.bench.outcomes[command].endings or {}, old.endings or {}
        modules = [name for name in junit.that("failed", theirs) if name not in ours]
        skipped = junit.that("skipped", ours)
        names.skipped.update(name for name in skipped if _is_new(inquiry, command, name))
        for name in junit.that("passed", ours):
            if _is_new(inquiry, command, name):
                names.new.add(name)
            if theirs.get(name) == "passed":
                names.passing.add(name)
            elif theirs.get(name) == "failed" and not inquiry.is_flaky(command, name):
                names.failing.add(name)
            elif name not in theirs and junit.could_not_load(name, modules):
                names.failing.add(name)
                names.unloaded.add(name)
    return names


def _is_new(inquiry: Inquiry, command: str, name: str) -> bool:
    """Did the base lack this test? If its file could not be loaded there, that is not known."""
    old = inquiry.old_names.get(command, set())
    if name in old:
        return False
    if junit.is_in_any(name, inquiry.added_tests):
        return True
    if not old or not junit.may_be_in(name, inquiry.change.paths("test", "test_config")):
        return False
    modules = [name[:place] for place, letter in enumerate(name) if letter in ".:"]
    return old.isdisjoint(modules)


def _count(inquiry: Inquiry, names: _Names) -> None:
    new = sorted(names.failing & names.new)
    other = sorted(names.failing - names.new - names.unloaded)
    found = inquiry.found
    found.new_tests = len(names.new)
    found.new_tests_failing = len(new)
    found.other_tests_failing = len(other)
    found.new_tests_unloaded = len(names.unloaded & names.new)
    found.new_tests_skipped = len(names.skipped)
    found.failing_names = junit.first_named(new + other)
    found.may_be_renamed = any(
        not old.issubset(inquiry.bench.outcomes[command].endings or {})
        for command, old in inquiry.old_names.items()
    )


def _are_idle(inquiry: Inquiry, names: _Names) -> bool:
    """Do all new tests pass on the base's code, while no test that may have been edited fails?"""
    edited = [name for name in names.failing if junit.may_be_in(name, inquiry.altered_tests)]
    return bool(names.new) and names.new <= names.passing and not edited


def _only_weakens(inquiry: Inquiry, names: _Names) -> bool:
    """Is there no new test, and a caution already about what was done to the old ones?"""
    return bool(inquiry.old_names) and not names.new and inquiry.has_caution("tests_weakened")
