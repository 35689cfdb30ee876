"""Finds the cautions that need no further run: in the change, and in how its checks ended."""

from gitflow_state.evidence import junit
from gitflow_state.evidence.commands import Outcome
from gitflow_state.evidence.sorting import SortedChange
from gitflow_state.git import patches
from gitflow_state.git.changes import blob_of
from gitflow_state.git.repo import Repo
from gitflow_state.model.evidence import Caution
from gitflow_state.model.plan import Criterion
from gitflow_state.model.task import FileStat, Task, Work
from gitflow_state.values import listed
from gitflow_state.wording.work import file_remarks


def sensitive(task: Task, change: SortedChange) -> list[Caution]:
    """Name the sensitive files, but for those named exactly in a Plan that a person saw."""
    named = set() if task.rule else {*task.all_paths(), *task.required_targets()}
    by_sort: dict[str, list[str]] = {}
    for path in change.changes:
        if path not in named and (sort := change.kinds.sensitivity(path)):
            by_sort.setdefault(sort, []).append(path)
    if not by_sort:
        return []
    what = "; ".join(f"{sort} ({listed(paths)})" for sort, paths in by_sort.items())
    paths = sorted(path for group in by_sort.values() for path in group)
    return [Caution(kind="sensitive_path", why=f"it changes {what}", paths=paths)]


def unreadable(repo: Repo, work: Work, change: SortedChange) -> list[Caution]:
    """Name what a reviewer cannot judge from the lines of the diff."""
    files = [file for file in work.stat if _hides_something(file, change)]
    faults = []
    if files:
        described = (f"{file.path} ({', '.join(file_remarks(file.whole()))})" for file in files)
        faults.append(f"no line of the diff shows the change to {listed(described)}")
    may_be_cut = _longest_diff(repo, change) > patches.NEVER_CUT
    if may_be_cut and patches.is_cut(repo, work.base, work.head):
        faults.append(f"a reviewer gets at most {patches.MOST_REVIEWED >> 10} KiB of the diff")
    if not faults:
        return []
    return [Caution(kind="unreadable", why="; ".join(faults), paths=[file.path for file in files])]


def _hides_something(file: FileStat, change: SortedChange) -> bool:
    if "moved_away" in file.marks or ("deleted" in file.marks and "submodule" not in file.marks):
        return False
    only_moved = file.was and change.changes[file.was][0] == change.changes[file.path][1]
    return bool(file.marks) and not only_moved


def _longest_diff(repo: Repo, change: SortedChange) -> int:
    """Bound the diff's size without making it: twice its files, and a header for each."""
    versions = [version for sides in change.changes.values() for version in sides if version]
    size = sum(repo.objects.size(blob_of(version)) or 0 for version in versions)
    return 2 * size + 1000 * len(versions)


def unchecked(change: SortedChange, outcomes: list[Outcome]) -> list[Caution]:
    """Say so if source changed, and no check or no test ran."""
    source = change.paths("source")
    if source and not outcomes:
        why = f"no check ran, and it changes {listed(source, 5)}"
        return [Caution(kind="no_checks", why=why, paths=source)]
    counted = {outcome.run.command: outcome.run.tests for outcome in outcomes if outcome.run.tests}
    if source and counted and not any(tests.passed for tests in counted.values()):
        commands = listed(f"`{command}`" for command in counted)
        why = f"{commands} ran no test, and it changes {listed(source, 5)}"
        return [Caution(kind="no_tests_ran", why=why, paths=source)]
    return []


def unproven_criteria(task: Task, outcomes: list[Outcome]) -> list[Caution]:
    """Name each criterion whose test did not run and pass."""
    faults = [
        f'"{criterion.text[:200]}": its test {criterion.test} {fault}'
        for criterion in task.acceptance_criteria
        if isinstance(criterion, Criterion) and (fault := _fault_of(criterion.test, outcomes))
    ]
    if not faults:
        return []
    return [Caution(kind="criterion_unproven", why="; ".join(faults), paths=[])]


def _fault_of(test: str, outcomes: list[Outcome]) -> str | None:
    endings: junit.Endings = {}
    for outcome in outcomes:
        for name in junit.called(test, outcome.endings or {}):
            if junit.stored_name(name) in outcome.run.flaky:
                return "is flaky"
            if outcome.endings and endings.get(name) != "passed":
                endings[name] = outcome.endings[name]
    if junit.that("skipped", endings):
        return "was skipped"
    if endings:
        return None
    if all(outcome.endings is None for outcome in outcomes):
        return "is not known to have run, since no check reported its tests"
    return "did not run"


def uncommitted_files(users: dict[str, str]) -> list[Caution]:
    """Name the files that no commit has, each with the changed file that names it."""
    if not users:
        return []
    which = listed((f"{file} (named in {path})" for file, path in users.items()), 5)
    why = f"the checks could read a file that no commit has: {which}"
    return [Caution(kind="uncommitted_file", why=why, paths=list(users))]
