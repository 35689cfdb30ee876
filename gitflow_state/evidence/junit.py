"""Reads each test's name, and how it ended, from a check's JUnit XML."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from gitflow_state.evidence.path_kinds import is_code
from gitflow_state.model.evidence import ReportFault, Tally
from gitflow_state.values import counted

if TYPE_CHECKING:
    from junitparser import TestCase, TestSuite

Ending = Literal["passed", "failed", "skipped"]
Endings = dict[str, Ending]  # by the test's name

VARIABLE = "GIT_WORKFLOW_JUNIT"
MOST_BYTES = 32 << 20
_MOST_STORED, _MOST_NAMED = 10, 5
_LONGEST_NAME = 200
# How unittest, `node --test` and Mocha count their tests. Each exits with 0 if it finds none.
_COUNT = rb"(?m)^(?:Ran (\d+) tests? in |(?:#|\xe2\x84\xb9) tests (\d+)$|  (\d+) passing \()"


class UnusableReport(Exception):
    def __init__(self, fault: ReportFault) -> None:
        self.fault = fault


def read(folder: str, command: str) -> Endings | None:
    """Read the reports in a folder. None if the command wrote none, and was not expected to."""
    files = [file for file in Path(folder).rglob("*.xml") if file.is_file()]
    if not files and re.search(rf"{VARIABLE}|\bpytest\b(?![.-])", command):
        raise UnusableReport("missing")
    if not files:
        return None
    if sum(file.stat().st_size for file in files) > MOST_BYTES:
        raise UnusableReport("too_large")
    endings: Endings = {}
    for file in sorted(files, key=lambda file: (file.stat().st_mtime_ns, file)):
        endings |= _read_file(file)
    return endings


def _read_file(file: Path) -> Endings:
    from xml.etree import ElementTree

    import junitparser  # 30 ms, which a check without a report need not pay

    seen: Counter[str] = Counter()
    endings = {}
    try:
        root = ElementTree.parse(file).getroot()
        if root.tag not in ("testsuites", "testsuite"):
            raise UnusableReport("malformed")
        # Node puts tests directly below the root, so that is read as a suite too.
        for name, case in _cases(junitparser.TestSuite.fromelem(root), []):
            seen[name] += 1
            if seen[name] > 1:
                name = f"{name} ({seen[name]})"
            endings[name] = _ending(case)
    except (ElementTree.ParseError, ValueError, LookupError, RecursionError):
        raise UnusableReport("malformed") from None
    return endings


def _cases(suite: TestSuite, within: list[str]) -> Iterator[tuple[str, TestCase]]:
    for case in suite.iterchildren(suite.testcase):
        name, group = (case.name or "").strip(), (case.classname or "").strip()
        if group == "test":  # Node says so of every test, and has the groups as suites
            yield " > ".join([*within, name]), case
        elif group in ("", name):
            yield name, case
        else:
            yield f"{group}::{name}", case
    for inner in suite.testsuites():
        yield from _cases(inner, [*within, inner.name or ""])


def _ending(case: TestCase) -> Ending:
    if case.is_skipped:
        return "skipped"
    return "passed" if case.is_passed else "failed"


def tally(endings: Endings | None, output: bytes) -> Tally | None:
    """Count the tests. Without a report, only a runner's own word that it found none counts."""
    if endings is None:
        counts = [int(b"".join(groups)) for groups in re.findall(_COUNT, output)]
        if not counts or any(counts):
            return None
    count = Counter((endings or {}).values())
    return Tally(passed=count["passed"], failed=count["failed"], skipped=count["skipped"])


def that(ending: Ending, endings: Endings | None) -> list[str]:
    """List the tests that ended in one way."""
    return [name for name, found in (endings or {}).items() if found == ending]


def stored_name(name: str) -> str:
    """Leave out a test's parameters, which can come from the environment and be secret."""
    if "::" in name:
        name = without_case(name)
    return name[:_LONGEST_NAME]


def to_store(names: list[str]) -> list[str]:
    return list(dict.fromkeys(map(stored_name, names)))[:_MOST_STORED]


def _folded(names: list[str]) -> dict[str, int]:
    """Name each test once, with the number of its cases among these."""
    found = {}
    with_cases = {stored_name(name) for name in names if "::" in name and "[" in name}
    for test, number in Counter(map(stored_name, names)).items():
        if test in with_cases:
            test += f"[{counted(number, 'case')}]"
        found[test] = number
    return found


def first_named(names: list[str]) -> list[str]:
    return list(_folded(names))[:_MOST_STORED]


def named(names: list[str]) -> str:
    """Name the first few tests, and count the rest."""
    tests = _folded(names)
    text = ", ".join(list(tests)[:_MOST_NAMED])
    if rest := sum(list(tests.values())[_MOST_NAMED:]):
        text += f" and {rest} more"
    return text


def without_case(name: str) -> str:
    """Take the parameters off a name such as `test_sum[1-2]`."""
    return name.partition("[")[0]


def _dotted(name: str) -> str:
    """Spell a test's name or path with dots between its parts, and around them."""
    name = re.sub(r"\.py(?=::|$)", "", name.removeprefix("./"))
    return f".{re.sub(r'::|/| > ', '.', name)}."


def called(wanted: str, endings: Endings) -> list[str]:
    """List the tests that a Plan means by a name: one, all its cases, or all in a file or group."""
    dotted = _dotted(wanted)
    return [
        name for name in endings if dotted in _dotted(name) or dotted in _dotted(without_case(name))
    ]


def is_in_any(name: str, paths: list[str]) -> bool:
    """Does a test's name say that it lies in one of these files?

    A runner that starts in a subfolder leaves the first folders out, so a file's stem is enough.
    """
    where = _dotted(without_case(name).rpartition("::")[0] or name)
    return any(_dotted(_stem(path)) in where for path in paths if is_code(path))


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def may_be_in(name: str, paths: list[str]) -> bool:
    """Can a test be one of those in these files, or read them? Many runners name no file."""
    return bool(paths) and (
        "::" not in name or is_in_any(name, paths) or not all(map(is_code, paths))
    )


def stands_for_a_file(name: str, endings: Endings) -> bool:
    """Is this failure a whole file that could not be loaded, as pytest and Node report one?"""
    return "::" not in name and (is_code(name) or any("::" in other for other in endings))


def moves(old: Endings, new: Endings) -> dict[str, str]:
    """Pair each test that is gone with a new one of the same name in another file or class.

    pytest numbers some cases by their place, so one that is put before them moves them too.
    """
    arrived: dict[str, list[str]] = {}
    for name in that("passed", new):
        if name not in old:
            arrived.setdefault(_without_place(name), []).append(name)
    pairs = {}
    for name in old:
        if name not in new and (places := arrived.get(_without_place(name))):
            pairs[name] = places.pop()
    return pairs


def _without_place(name: str) -> str:
    test, bracket, case = name.partition("[")
    if "::" in test:
        case = re.sub(r"(?<![^-])([a-z_]+)\d+(?=[-\]])", r"\1", case)
    return test.rpartition("::")[2] + bracket + case


def could_not_load(name: str, failures: list[str]) -> bool:
    """Is one of `failures` the module that holds this test? pytest reports one that fails so."""
    return name.startswith(tuple(f"{module}{end}" for module in failures for end in (".", "::")))
