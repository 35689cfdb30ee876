"""Compares tests by name: which ran on another tree, and no longer run on the Task's?"""

from collections import Counter

from gitflow_state.evidence import junit
from gitflow_state.evidence.commands import Outcome
from gitflow_state.evidence.inquiry import Inquiry
from gitflow_state.values import counted


def described(
    inquiry: Inquiry, old: Outcome, edited: list[str], *, failed_too: bool = False
) -> list[str]:
    """Describe the tests that passed in `old`, and are now skipped or gone.

    `edited` are the test files that differ there. With `failed_too`, those that failed there count.
    """
    new = inquiry.bench.outcomes[old.run.command]
    ran = junit.that("passed", old.endings)
    failed = junit.that("failed", old.endings) if failed_too else []
    if new.endings is None:
        return [f"`{new.run.command}` no longer reports its tests"] if ran or failed else []
    found = []
    if skipped := [name for name in ran + failed if new.endings.get(name) == "skipped"]:
        found.append(f"{counted(len(skipped), 'test')} now skipped: {junit.named(skipped)}")
    # A failure without `::` may stand for a file that could not be loaded.
    ran += [name for name in failed if "::" in name]
    moved = junit.moves(old.endings or {}, new.endings)
    missing = [name for name in ran if name not in new.endings and name not in moved]
    if gone := _without_renumbered(missing, edited, old, new):
        found.append(f"{counted(len(gone), 'test')} gone or renamed: {junit.named(gone)}")
    return found


def _without_renumbered(
    missing: list[str], edited: list[str], old: Outcome, new: Outcome
) -> list[str]:
    """Leave out the cases of unchanged files that are named anew on each run.

    A parameter such as a time or an address does that, and their number stays the same.
    """
    before = Counter(map(junit.without_case, old.endings or {}))
    after = Counter(map(junit.without_case, new.endings or {}))
    return [
        name
        for name in missing
        if junit.is_in_any(name, edited)
        or after[junit.without_case(name)] < before[junit.without_case(name)]
    ]
