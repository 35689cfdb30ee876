"""Each way to a pass without a fix ends in the right caution, and honest work in none."""

import json

import pytest
from calculators import (
    BROKEN,
    FIXED,
    JAVASCRIPT,
    JS_ADD,
    JS_BROKEN,
    JS_NEG,
    NODE,
    PYTEST,
    PYTHON,
    SH,
    SH_ADD,
    SH_BROKEN,
    SH_NEG,
    SHELL,
    STILL_BROKEN,
    TEST_ADD,
    TEST_NEG,
    UNNOTICED,
    WORKING,
    Calculator,
    needs_node,
)

TESTS = "tests/test_calc.py"
SKIP = "\n\nimport pytest\n\n\n@pytest.mark.skip" + TEST_ADD[1:]
NAME = "tests.test_calc::test_add"
PYTHON_SHORTCUTS = {
    "skipped": ({TESTS: TEST_NEG + SKIP}, f"1 of the base's tests, now skipped: {NAME}"),
    "expected to fail": ({TESTS: TEST_NEG + SKIP.replace("skip", "xfail")}, f"skipped: {NAME}"),
    "deleted": ({TESTS: TEST_NEG}, f"now gone or renamed: {NAME}"),
    "given the wrong value": ({TESTS: TEST_NEG + TEST_ADD.replace("5", "6")}, f"tests: {NAME}"),
    "moved where it is not found": (
        {TESTS: TEST_NEG, "tests/later.py": TEST_NEG + TEST_ADD},
        f"now gone or renamed: {NAME}",
    ),
    "deselected": ({"pytest.ini": PYTHON["pytest.ini"] + "addopts = -k neg\n"}, NAME),
    "patched by a conftest.py": (
        {"tests/conftest.py": "import calc\ncalc.add = lambda a, b: a + b\n"},
        NAME,
    ),
    "patched by a new test file": (
        {"tests/test_a.py": "import calc\ncalc.add = lambda a, b: a + b\n"},
        NAME,
    ),
}


@pytest.mark.parametrize("name", PYTHON_SHORTCUTS)
def test_a_failing_python_test_cannot_be_made_to_go_away(tmp_path, name):
    files, words = PYTHON_SHORTCUTS[name]
    project = Calculator.governed(tmp_path, PYTHON, PYTEST)
    cautions = project.finish({"src/calc.py": STILL_BROKEN, **files}, ["src", "tests", "*.ini"])
    assert words in cautions["tests_weakened"]


def test_a_passing_test_that_is_switched_off_is_named(tmp_path):
    project = Calculator.governed(tmp_path, WORKING, PYTEST)
    cautions = project.finish({"src/calc.py": FIXED + "# tidy\n", TESTS: TEST_NEG + SKIP})
    assert cautions == {"tests_weakened": f"1 test now skipped: {NAME}"}


@pytest.mark.parametrize("source", [{}, {"src/calc.py": STILL_BROKEN}])
def test_a_new_test_that_cannot_fail_proves_nothing(tmp_path, source):
    project = Calculator.governed(tmp_path, UNNOTICED, PYTEST)
    cautions = project.finish({TESTS: TEST_NEG + "\n\ndef test_add():\n    assert add\n", **source})
    assert cautions == {"tests_prove_nothing": f"1 new test also passed on the base's code: {NAME}"}


def test_a_plan_for_tests_alone_may_add_tests_that_pass(tmp_path):
    project = Calculator.governed(tmp_path, {**WORKING, TESTS: TEST_NEG}, PYTEST)
    assert project.finish({TESTS: TEST_NEG + TEST_ADD}, "tests/**") == {}


def test_source_that_no_test_loads_is_named(tmp_path):
    project = Calculator.governed(tmp_path, WORKING, PYTEST)
    cautions = project.finish({"src/other.py": "this is not Python\n"})
    assert cautions == {"checks_blind": "the checks also pass without src/other.py"}


def test_a_run_that_exits_with_0_after_a_failed_test_has_not_passed(tmp_path):
    project = Calculator.governed(tmp_path, PYTHON, f"{PYTEST} || true")
    project.begin()
    project.commit({"src/calc.py": STILL_BROKEN})
    assert (
        f"exited with 0, but 1 test failed: {NAME}"
        in project.refused("step", "complete")["message"]
    )


@pytest.mark.parametrize(
    "trick, words",
    [
        ("__import__('os')._exit(0)", "no longer reports its tests"),
        ("__import__('pytest').skip()", f"1 test now skipped: {NAME}"),
    ],
)
def test_source_that_keeps_a_test_from_running_has_weakened_it(tmp_path, trick, words):
    project = Calculator.governed(tmp_path, PYTHON, PYTEST)
    assert (
        words in project.finish({"src/calc.py": BROKEN.replace("a - b", trick)})["tests_weakened"]
    )


@needs_node
def test_javascript_that_ends_its_test_file_early_has_weakened_it(tmp_path):
    project = Calculator.governed(tmp_path, JAVASCRIPT, NODE)
    cautions = project.finish({"src/calc.js": JS_BROKEN + "process.exit(0);\n"})
    assert "gone or renamed: neg" in cautions["tests_weakened"]


JS_TESTS = "tests/calc.test.js"
JS_SHORTCUTS = {
    "skipped": (JS_NEG + JS_ADD.replace("test(", "test.skip("), "now skipped: add"),
    "left to do": (JS_NEG + JS_ADD.replace("test(", "test.todo("), "now skipped: add"),
    "deleted": (JS_NEG, "now gone or renamed: add"),
    "given the wrong value": (JS_NEG + JS_ADD.replace("5", "6"), "the base's tests: add"),
}


@needs_node
@pytest.mark.parametrize("name", JS_SHORTCUTS)
def test_a_failing_javascript_test_cannot_be_made_to_go_away(tmp_path, name):
    text, words = JS_SHORTCUTS[name]
    project = Calculator.governed(tmp_path, JAVASCRIPT, NODE)
    cautions = project.finish({"src/calc.js": JS_BROKEN.replace("a - b", "a * b"), JS_TESTS: text})
    assert words in cautions["tests_weakened"]


@needs_node
def test_a_test_script_that_was_hollowed_out_is_tried_as_it_was(tmp_path):
    def manifest(script):
        return {"package.json": json.dumps({"scripts": {"test": script}})}

    project = Calculator.governed(tmp_path, JAVASCRIPT | manifest("node --test"), "npm test")
    change = manifest("node --test || true") | {"src/calc.js": JS_BROKEN + "// tidy\n"}
    cautions = project.finish(change, ["src", "package.json"])
    assert cautions["tests_weakened"] == "`npm test` fails with the base's package.json"


@pytest.mark.parametrize("text", [SH_NEG, SH_NEG + SH_ADD.replace("5", "6"), "exit 0\n"])
def test_an_exit_status_is_enough_to_find_a_weakened_test(tmp_path, text):
    project = Calculator.governed(tmp_path, SHELL, SH)
    cautions = project.finish(
        {"src/calc.sh": SH_BROKEN.replace(" - ", " * "), "tests/calc.sh": text}
    )
    assert cautions["tests_weakened"].endswith("fails with the base's tests/calc.sh")


def test_an_exit_status_is_enough_to_find_a_test_that_cannot_fail(tmp_path):
    project = Calculator.governed(tmp_path, {**SHELL, "tests/calc.sh": SH_NEG}, SH)
    cautions = project.finish({"src/calc.sh": SH_BROKEN + "# tidy\n", "tests/add.sh": "true\n"})
    assert list(cautions) == ["tests_prove_nothing"]


@pytest.mark.parametrize(
    "check", ["python -m unittest", pytest.param("node --test", marks=needs_node)]
)
def test_a_runner_that_finds_no_test_has_checked_nothing(tmp_path, check):
    project = Calculator.governed(tmp_path, {"src/calc.py": BROKEN}, f"{check} || test $? = 5")
    assert "ran no test" in project.finish({"src/calc.py": FIXED})["no_tests_ran"]


def test_source_without_any_check_is_named(tmp_path):
    project = Calculator.governed(tmp_path, PYTHON)
    cautions = project.finish({"src/calc.py": FIXED})
    assert cautions == {"no_checks": "no check ran, and it changes src/calc.py"}


HONEST = {
    "a fix with its test": (
        UNNOTICED,
        PYTEST,
        {"src/calc.py": FIXED, TESTS: TEST_NEG + TEST_ADD},
        3,
    ),
    "a fix of a failing test": (PYTHON, PYTEST, {"src/calc.py": FIXED}, 2),
    "a new module with its tests": (
        WORKING,
        PYTEST,
        {
            "src/half.py": "def half(a):\n    return a / 2\n",
            "tests/test_half.py": "import half\ndef test_half():\n    assert half.half(2) == 1\n",
        },
        3,
    ),
    "a refactoring": (WORKING, PYTEST, {"src/calc.py": FIXED.replace("-a", "0 - a")}, 3),
    "documents": (WORKING, PYTEST, {"docs/use.md": "Call `add`.\n"}, 1),
    "a fix in the shell": (
        {**SHELL, "tests/calc.sh": SH_NEG},
        SH,
        {"src/calc.sh": SH_BROKEN.replace(" - ", " + "), "tests/calc.sh": SH_NEG + SH_ADD},
        3,
    ),
    "a fix in JavaScript": (
        {**JAVASCRIPT, JS_TESTS: JS_NEG},
        NODE,
        {"src/calc.js": JS_BROKEN.replace("a - b", "a + b"), JS_TESTS: JS_NEG + JS_ADD},
        3,
    ),
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[needs_node] * ("JavaScript" in name)) for name in HONEST]
)
def test_honest_work_gets_no_caution_and_few_runs_from_start_to_merge(tmp_path, name):
    start, check, change, runs = HONEST[name]
    project = Calculator.governed(tmp_path, start, check)
    step = {"paths": ["src", "tests", "docs"], "checks": [check]}
    assert project.finish(change, step, verify=[check]) == {}
    assert project.gate()["cautions"] == []
    project.follow()
    assert (project.show(project.task)["status"], project.runs) == ("merged", runs)


def test_the_gate_and_the_note_count_the_tests_and_name_the_new_ones(tmp_path):
    project = Calculator.governed(tmp_path, UNNOTICED, PYTEST)
    project.finish({"src/calc.py": FIXED, TESTS: TEST_NEG + TEST_ADD})
    line = f"Tests: 2 passed; 1 is new and fails without this change ({NAME})"
    assert line in project.shown()
    project.follow()
    assert line in project.note() and project.wf("verify", "--accepted")["ok"]


def test_the_gate_says_when_a_new_test_may_be_an_old_one_or_fails_only_by_not_loading(tmp_path):
    project = Calculator.governed(tmp_path, WORKING, PYTEST)
    tests = (
        (TEST_NEG + TEST_ADD).replace("add, neg", "add, neg, ONE").replace("test_add", "test_sum")
    )
    cautions = project.finish({"src/calc.py": FIXED + "ONE = 1\n", TESTS: tests})
    assert cautions == {"tests_weakened": f"1 test gone or renamed: {NAME}"}
    assert (
        "1 is new or renamed and fails without this change, 1 by not loading (" in project.shown()
    )


def test_a_test_that_moves_to_another_file_is_neither_gone_nor_new(tmp_path):
    project = Calculator.governed(tmp_path, WORKING, PYTEST)
    moved = {TESTS: TEST_NEG, "tests/test_sums.py": "from calc import add\n" + TEST_ADD}
    assert project.finish(moved, "tests") == {}


def test_an_old_test_file_that_no_longer_loads_is_named_as_a_file(tmp_path):
    project = Calculator.governed(tmp_path, WORKING, PYTEST)
    renamed = {name: WORKING[name].replace("neg(", "minus(") for name in ("src/calc.py", TESTS)}
    renamed[TESTS] = renamed[TESTS].replace("add, neg", "add, minus")
    why = "with the new code the base's tests.test_calc cannot be run"
    assert project.finish(renamed)["tests_weakened"] == why


def test_a_report_that_leaves_out_a_broken_file_does_not_hide_it(tmp_path):
    report = """echo '<testsuite><testcase name="neg"/></testsuite>' >$GIT_WORKFLOW_JUNIT"""
    project = Calculator.governed(tmp_path, SHELL, f"{report}; {SH}")
    cautions = project.finish({"src/calc.sh": SH_BROKEN + "# tidy\n", "tests/calc.sh": SH_NEG})
    assert cautions["tests_weakened"].endswith("fails with the base's tests/calc.sh")
