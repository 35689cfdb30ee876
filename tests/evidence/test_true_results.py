"""A check's result is true of the commit, whatever else lies around."""

import sys

import pytest
from calculators import (
    BROKEN,
    COUNT,
    FIXED,
    PYTEST,
    PYTHON,
    STILL_BROKEN,
    TEST_ADD,
    TEST_NEG,
    UNNOTICED,
    WORKING,
    Calculator,
)

PATCH = "import calc\ncalc.add = lambda a, b: a + b\n"


def failure(project, **options):
    error = project.wf("step", "complete", status=1, **options)["error"]
    assert error["code"] == "check_failed", error
    return str(error)


def test_an_earlier_step_s_check_runs_again_on_the_last_tree(tmp_path):
    project = Calculator.governed(tmp_path, PYTHON)
    project.finish({"src/calc.py": FIXED}, {"paths": ["src"], "checks": [PYTEST]}, "src")
    project.wf("step", "start")
    project.commit({"src/calc.py": STILL_BROKEN})
    assert "test_add" in failure(project)


def test_the_policy_s_checks_run_whatever_the_plan_names_and_next_says_so(tmp_path):
    project = Calculator.governed(tmp_path, PYTHON, PYTEST)
    project.begin({"paths": ["src"], "checks": ["true"]})
    assert project.next()["policyChecks"] == [PYTEST]
    project.commit({"src/calc.py": STILL_BROKEN})
    assert "test_add" in failure(project)


@pytest.mark.parametrize(
    "stray, module",
    [
        ("helper.py", "helper"),
        ("src/local_settings.py", "local_settings"),
        ("src/lib/x.py", "lib.x"),
    ],
)
def test_code_that_no_commit_has_is_set_aside_and_named(tmp_path, stray, module):
    project = Calculator.governed(tmp_path, PYTHON, PYTEST)
    project.begin()
    project.write({stray: FIXED})
    project.commit({"src/calc.py": f"from {module} import add, neg\n"})
    assert f"no commit has them: {stray}" in failure(project)
    assert (project.path / stray).read_text() == FIXED


def test_a_stray_conftest_cannot_patch_the_code(tmp_path):
    project = Calculator.governed(tmp_path, PYTHON, PYTEST)
    project.write({"conftest.py": PATCH})
    project.begin()
    project.commit({"src/calc.py": STILL_BROKEN})
    assert "no commit has them: conftest.py" in failure(project)


def test_data_that_new_code_reads_and_no_commit_has_is_named(tmp_path):
    project = Calculator.governed(tmp_path, PYTHON, PYTEST)
    project.write({"sum.json": "5"})
    code = BROKEN.replace("a - b", 'int(open("sum.json").read())')
    assert (
        "sum.json (named in src/calc.py)"
        in project.finish({"src/calc.py": code})["uncommitted_file"]
    )


@pytest.mark.parametrize("name", ["PYTEST_ADDOPTS", "PYTHONPATH", "BASH_ENV"])
def test_a_variable_cannot_steer_the_runner(tmp_path, name):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/sitecustomize.py").write_text("import os\nos._exit(0)\n")
    (tmp_path / "outside/rc").write_text("exit 0\n")
    values = {
        "PYTEST_ADDOPTS": "--co",
        "PYTHONPATH": f"{tmp_path}/outside",
        "BASH_ENV": f"{tmp_path}/outside/rc",
    }
    project = Calculator.governed(tmp_path, PYTHON, PYTEST)
    project.begin()
    project.commit({"src/calc.py": STILL_BROKEN})
    assert f"Left out of its environment: {name}" in failure(project, env={name: values[name]})


@pytest.mark.parametrize("check", ["false | tail -5", "false &> /dev/null"])
def test_a_failure_is_not_lost_in_the_shell(project, check):
    project.started({"paths": ["src"], "checks": [check]})
    project.commit({"src/a.py": "1\n"})
    failure(project)


def test_what_is_installed_and_an_ignored_env_file_stay_in_place(tmp_path):
    ignored = {".gitignore": ".env\n.venv/\nnode_modules/\n__pycache__/\n"}
    check = "source .env && test $MODE = test -a -f node_modules/x/index.js && .venv/bin/python"
    check += " -c 'import calc; assert calc.add(2, 3) == 5'"
    project = Calculator.governed(tmp_path, {"src/calc.py": BROKEN, **ignored}, check)
    project.begin("**")
    project.install_editable()
    project.write({".env": "MODE=test\n", "node_modules/x/index.js": ""})
    project.commit({"src/calc.py": FIXED})
    assert list(project.complete()) == ["wide_scope"]


def test_checks_that_run_another_checkout_s_code_are_blind(tmp_path):
    check = f"{tmp_path}/project/.venv/bin/python -c 'import calc; assert calc.add(2, 3) == 5'"
    files = {"src/calc.py": FIXED, ".gitignore": ".venv/\n__pycache__/\n"}
    project = Calculator.governed(tmp_path, files, check)
    project.install_editable()
    task = project.authorized("src/**")
    aside = Calculator(project.wf("step", "start", "--worktree", "--id", task)["worktree"])
    aside.commit({"src/calc.py": BROKEN})
    assert "another checkout's code" in aside.complete()["checks_blind"]


def test_bytecode_of_the_other_version_is_never_run(tmp_path):
    """The fix leaves the file's size alone, and all of this happens within a second or two."""
    check = f"PYTHONPATH=src {sys.executable} -S tests/test_calc.py"
    files = {**UNNOTICED, "tests/test_calc.py": "from calc import add\n"}
    project = Calculator.governed(tmp_path, files, check)
    test = "from calc import add\nassert add(2, 3) == 5\n"
    assert project.finish({"src/calc.py": FIXED, "tests/test_calc.py": test}) == {}
    assert "fails without this change" in project.shown()
    project.git("-c", f"alias.check=!{check}", "check")


def test_a_check_that_passed_on_a_tree_does_not_run_on_it_again_and_one_that_failed_does(tmp_path):
    project = Calculator.governed(tmp_path, WORKING, COUNT, "test -f ../ready")
    project.begin("docs")
    project.commit({"docs/use.md": "Call it.\n"})
    failure(project)
    (tmp_path / "ready").touch()
    project.git("commit", "-q", "--amend", "-m", "The same tree")
    assert project.complete() == {} and project.runs == 1
    assert "it may be flaky, after 1 failure on the same files" in project.shown()


def test_the_policy_can_turn_the_extra_runs_off_and_the_gate_says_so(tmp_path):
    project = Calculator.governed(tmp_path, UNNOTICED, PYTEST)
    project.set_policy("evidence", "checks")
    project.finish({"src/calc.py": FIXED, "tests/test_calc.py": TEST_NEG + TEST_ADD})
    assert project.runs == 1
    assert "Not shown: whether the checks test this change" in project.shown()


def test_the_policy_corrects_which_paths_are_tests(tmp_path):
    project = Calculator.governed(tmp_path, {"src/n": "1", "qa/want": "2"}, "cmp src/n qa/want")
    project.set_policy("tests", "qa/**")
    cautions = project.finish({"src/n": "3", "qa/want": "3"}, ["src", "qa"])
    assert cautions["tests_weakened"].endswith("fails with the base's qa/want")


def test_tests_inside_a_source_file_are_said_not_to_be_shown(tmp_path):
    rust = "fn one() -> u8 { 0 }\n\n#[cfg(test)]\nmod tests {}\n"
    project = Calculator.governed(tmp_path, {"src/lib.rs": rust}, "grep -q one src/lib.rs")
    assert project.finish({"src/lib.rs": rust.replace("0", "1")}) == {}
    assert "Not shown: whether the tests inside src/lib.rs were weakened" in project.shown()
