"""Asks whether passing checks mean anything, by running them on up to three other trees.

The base's tests should pass on the new code, the new tests should fail on the base's code, and else
the checks should fail without the changed source. docs/evidence.md has the reasons.
"""

import re

from gitflow_state.evidence import new_tests, old_tests
from gitflow_state.evidence.checks import Bench
from gitflow_state.evidence.inquiry import Inquiry
from gitflow_state.evidence.path_kinds import is_code
from gitflow_state.evidence.sorting import SortedChange
from gitflow_state.evidence.trials import CannotRun
from gitflow_state.git.changes import blob_of
from gitflow_state.model.evidence import Caution, Questioning
from gitflow_state.values import listed

_LARGEST_READ = 1 << 20
# How Rust, Vitest, Zig and D begin a test inside a source file.
_INLINE_TEST = (
    rb'(?m)^[ \t]*(#\[(cfg\(test\)|(\w+::)?test)\]|if \(import\.meta\.vitest\)|test "|unittest \{)'
)
_DOCTEST = rb"(?m)^[ \t]*>>> "


def question(
    bench: Bench, change: SortedChange, base: str, *, may_change_source: bool
) -> tuple[Questioning, list[Caution]]:
    """Question the checks, all of which have passed on the bench. The change is on `base`."""
    inquiry = Inquiry(bench, change, base)
    old_tests.ask(inquiry)
    if change.paths("source") or may_change_source:
        new_tests.ask(inquiry)
    if not inquiry.found.fails_on_old_code:
        _ask_without_source(inquiry)
    _note_inline_tests(inquiry)
    return inquiry.found, inquiry.cautions


def _ask_without_source(inquiry: Inquiry) -> None:
    """The third question: do the checks fail without the changed source files?"""
    change = inquiry.change
    source = [path for path in change.paths("source") if not change.is_deleted(path)]
    if not source:
        return
    trial = inquiry.trials.make("without the changed source", dict.fromkeys(source))
    doubts = []
    try:
        for command in _telling(inquiry, source):
            outcome = inquiry.trials.outcome(trial, command)
            if outcome.run.passed:
                continue
            if not (doubt := inquiry.doubt_about(command, outcome)):
                inquiry.found.fails_without_source = command
                return
            doubts.append(doubt)
    except CannotRun as reason:
        doubts.append(str(reason))
    if doubts:
        question = "whether the checks fail without the changed source"
        inquiry.found.not_shown += [f"{question}: {doubt}" for doubt in doubts]
        return
    which = "checks" if _telling(inquiry, source) == list(inquiry.bench.outcomes) else "tests"
    why = f"the {which} also pass without {listed(source, 5)}"
    if inquiry.bench.repo.worktree_name != ".":
        why += "; in this worktree they may be running another checkout's code"
        inquiry.trials.forget()  # installing the project here mends that, and changes no tree
    inquiry.caution("checks_blind", why, source)


def _telling(inquiry: Inquiry, source: list[str]) -> list[str]:
    """Where there are tests, leave out a check such as `lint FILE`, which only misses FILE."""
    outcomes = inquiry.bench.outcomes
    if not any(outcome.endings for outcome in outcomes.values()):
        return list(outcomes)
    return [
        command
        for command, outcome in outcomes.items()
        if outcome.endings or not any(path in command for path in source)
    ]


def _note_inline_tests(inquiry: Inquiry) -> None:
    """Say which source files hold tests, since those cannot be swapped apart from their code."""
    signs = [_INLINE_TEST]
    if any("doctest" in command for command in inquiry.bench.outcomes):
        signs.append(_DOCTEST)
    code = filter(is_code, inquiry.change.paths("source"))
    if mixed := [path for path in code if _holds(inquiry, path, signs)]:
        inquiry.found.not_shown.append(
            f"whether the tests inside {listed(mixed, 5)} were weakened, or fail without this"
            " change"
        )


def _holds(inquiry: Inquiry, path: str, signs: list[bytes]) -> bool:
    """Has a file one of these signs, before or after the change?"""
    objects = inquiry.bench.repo.objects
    blobs = [blob_of(version) for version in inquiry.change.changes[path] if version]
    texts = [
        objects.read(blob) or b"" for blob in blobs if (objects.size(blob) or 0) < _LARGEST_READ
    ]
    return any(re.search(sign, text) for sign in signs for text in texts)
