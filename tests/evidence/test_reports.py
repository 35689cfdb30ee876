"""Tests by name, and what is said when a report, a test or a check cannot be trusted."""

import shlex

import pytest
from calculators import FIXED, PYTEST, PYTHON, TEST_ADD, TEST_NEG, UNNOTICED, Calculator
from harness import plan

from gitflow_state.evidence import junit, trials
from gitflow_state.formats import plan_writer
from gitflow_state.model.plan import Plan

REPORT = '"$GIT_WORKFLOW_JUNIT"'
CASE = '<testcase classname="sums" name="adds ü"/>'


def read(tmp_path, data):
    (tmp_path / "report.xml").write_bytes(data)
    return junit.read(str(tmp_path), "")


@pytest.mark.parametrize(
    "data",
    [
        f"<testsuite>{CASE}</testsuite>".encode(),
        f"<testsuites><testsuite><testsuite>{CASE}</testsuite></testsuite></testsuites>".encode(),
        f"<testsuites>\r\n{CASE}\r\n</testsuites>".encode("utf-8-sig"),
        f"<testsuite>{CASE}</testsuite>".encode("utf-16"),
        f'<?xml version="1.0" encoding="latin-1"?><testsuite>{CASE}</testsuite>'.encode("latin-1"),
    ],
)
def test_a_report_reads_the_same_however_it_is_nested_or_saved(tmp_path, data):
    assert read(tmp_path, data) == {"sums::adds ü": "passed"}


def test_a_report_that_would_expand_without_end_is_malformed(tmp_path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    bomb = f'<!DOCTYPE x [<!ENTITY e0 "x">{entities}]><testsuite>&e12;</testsuite>'
    with pytest.raises(junit.UnusableReport):
        read(tmp_path, bomb.encode())


@pytest.mark.parametrize(
    "writing, fault",
    [
        (f": {REPORT}", "missing"),
        (f"echo '<testsuite><testcase name=\"adds\"/>' >{REPORT}", "malformed"),
        (f"echo '<html/>' >{REPORT}", "malformed"),
        (f"truncate -s 1G {REPORT}", "too large"),
    ],
)
def test_an_unusable_report_is_said_to_be_so_and_proves_no_criterion(tmp_path, writing, fault):
    project = Calculator.governed(tmp_path, PYTHON, f"grep -q + src/calc.py && {writing}")
    cautions = project.finish({"src/calc.py": FIXED}, acceptance=[{"text": "Sums", "test": "adds"}])
    assert list(cautions) == ["criterion_unproven"]
    shown = project.shown()
    assert f"its JUnit report is {fault}, so no test is known" in shown and "Tests:" not in shown


def test_a_criterion_is_proven_only_by_a_test_that_ran_and_passed(tmp_path):
    project = Calculator.governed(tmp_path, UNNOTICED, PYTEST)
    skipped = "\n\ndef test_big():\n    __import__('pytest').skip()\n"
    names = ["tests/test_calc.py::test_add", "test_neg", "test_big", "test_ad"]
    cautions = project.finish(
        {"src/calc.py": FIXED, "tests/test_calc.py": TEST_NEG + TEST_ADD + skipped},
        acceptance=["In words", *({"text": "So", "test": name} for name in names)],
    )
    why = '"So": its test test_big was skipped; "So": its test test_ad did not run'
    assert cautions == {"criterion_unproven": why}


def test_a_markdown_plan_names_a_criterion_s_test_and_reads_back_the_same(project):
    criteria = ["In words", {"text": "It adds `a` and *b*", "test": "tests/test_a.py::test_add[1]"}]
    markdown = plan_writer.write(Plan.parse(plan(acceptance=criteria), "Plan").whole())
    again = project.wf("task", "new", "--plan", "-", stdin=markdown)["id"]
    assert project.show(again)["acceptanceCriteria"] == criteria


def test_a_criterion_without_its_test_is_refused_by_name(project):
    given = plan(acceptance=[{"text": "Sums"}])
    assert "test" in str(project.refused("task", "new", "--plan", "-", stdin=given, status=2))


def failing_on_runs(*numbers):
    """A test that fails on these runs of the checks, whatever the code."""
    return f"def test_moody():\n    assert len(open('../runs').read()) not in {list(numbers)}\n"


def test_a_flaky_old_test_is_no_weakened_one(tmp_path):
    files = {**UNNOTICED, "tests/test_moody.py": failing_on_runs(2)}
    project = Calculator.governed(tmp_path, files, PYTEST)
    assert project.finish({"src/calc.py": FIXED, "tests/test_calc.py": TEST_NEG + TEST_ADD}) == {}
    assert "Flaky: tests.test_moody::test_moody failed once" in project.shown()


def test_a_flaky_test_that_fails_on_the_old_code_is_no_proof(tmp_path):
    files = {**UNNOTICED, "tests/test_moody.py": failing_on_runs(3)}
    project = Calculator.governed(tmp_path, files, PYTEST)
    idle = TEST_NEG + "\n\ndef test_add():\n    pass\n"
    assert "tests_prove_nothing" in project.finish(
        {"src/calc.py": FIXED, "tests/test_calc.py": idle}
    )


def test_a_check_that_hangs_on_the_old_code_is_stopped_and_proves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(trials, "_PATIENCE_SECONDS", 1)
    check = f"test -f src/calc.py && sh -c {shlex.quote('grep -q + src/calc.py || sleep 600')}"
    project = Calculator.governed(tmp_path, PYTHON, check)
    project.finish({"src/calc.py": FIXED, "tests/test_more.py": ""})
    shown = project.shown()
    assert "hung there, and was stopped" in shown and "fails on the base's code" not in shown


def test_the_cases_of_one_test_are_named_once():
    names = ["a::one[1]", "a::one[2]", "a::two[1]", "takes [x]", "takes [y]"]
    assert junit.named(names) == "a::one[2 cases], a::two[1 case], takes [x], takes [y]"


def test_cases_that_an_inserted_one_has_renumbered_are_not_gone():
    old = dict.fromkeys(["t::style[given0-red]", "t::style[given1-blue]"], "passed")
    cases = ["given0-red", "given1-green", "given2-blue"]
    new = {f"t::style[{case}]": "passed" for case in cases}
    assert junit.moves(old, new) == {"t::style[given1-blue]": "t::style[given2-blue]"}
