"""Checks that run several runners, and what may never count as proof among them."""

import pytest
from calculators import (
    FIXED,
    PYTEST,
    PYTHON,
    SH_ADD,
    SH_NEG,
    SHELL,
    TEST_NEG,
    UNNOTICED,
    WORKING,
    Calculator,
)

SKIPPED = "import pytest\nfrom calc import mul\n\n\n@pytest.mark.skip\ndef test_mul():\n    pass\n"
OTHER = "def test_other():\n    pass\n"


def test_a_report_of_one_runner_does_not_vouch_for_a_second(tmp_path):
    project = Calculator.governed(tmp_path, WORKING | SHELL, f"{PYTEST} && sh -e tests/calc.sh")
    assert SH_ADD in SHELL["tests/calc.sh"]
    cautions = project.finish({"tests/calc.sh": SH_NEG}, ["tests/**"])
    assert "fails with the base's tests/calc.sh" in cautions["tests_weakened"]
    assert "Old tests" not in project.shown()


def test_each_pytest_that_a_script_starts_is_counted_and_one_inside_a_test_is_not(tmp_path):
    inner = (
        "import subprocess, sys\n\n\ndef test_outer():\n"
        "    assert subprocess.call([sys.executable, '-m', 'pytest', 'tests/failing.py']) == 1\n"
    )
    files = {
        **PYTHON,
        "tests/test_outer.py": inner,
        "tests/failing.py": "def test_inner():\n    assert False\n",
        "all.sh": f"{PYTEST} tests/test_calc.py && {PYTEST} tests/test_outer.py\n",
    }
    project = Calculator.governed(tmp_path, files, "sh all.sh")
    project.set_policy("evidence", "checks")
    project.begin()
    project.commit({"src/calc.py": FIXED})
    [run] = project.wf("step", "complete")["checks"]
    assert run["tests"] == {"passed": 3, "failed": 0, "skipped": 0}


def test_a_new_test_that_is_skipped_proves_nothing_by_failing_to_load(tmp_path):
    project = Calculator.governed(tmp_path, UNNOTICED, PYTEST)
    source = f"{FIXED}\n\ndef mul(a, b):\n    return 0\n"
    cautions = project.finish({"src/calc.py": source, "tests/test_mul.py": SKIPPED})
    assert cautions["tests_prove_nothing"] == "every new test is skipped: tests.test_mul::test_mul"
    assert "1 passed, 1 skipped (1 of them new)" in project.shown()


def test_a_check_that_only_misses_a_file_does_not_show_that_it_is_tested(tmp_path):
    project = Calculator.governed(tmp_path, WORKING, PYTEST, "python -m py_compile src/new.py")
    cautions = project.finish({"src/new.py": "BROKEN = 1\n"})
    assert cautions == {"checks_blind": "the tests also pass without src/new.py"}


def test_a_pass_does_not_outlast_the_stray_file_that_it_rests_on(tmp_path):
    project = Calculator.governed(tmp_path, WORKING, PYTEST)
    project.begin()
    project.commit(
        {"src/calc.py": f'{FIXED}\nopen(".env.json").name\nopen("rates.json").close()\n'}
    )
    project.write({"rates.json": "{}", ".env.json": ""})
    assert "uncommitted_file" in project.complete()
    (project.path / "rates.json").unlink()
    project.wf("task", "reopen", "--reason", "It is gone")
    project.follow(until=["work"])
    assert project.refused("step", "complete")["code"] == "check_failed"


def test_new_ignored_code_outside_the_plan_is_named_if_new_code_imports_it(tmp_path):
    project = Calculator.governed(tmp_path, PYTHON, PYTEST)
    project.begin()
    project.commit({"src/calc.py": "from local_settings import add, neg\n"})
    project.write({"local_settings.py": FIXED})
    assert "local_settings.py (named in src/calc.py)" in project.complete()["uncommitted_file"]


def test_a_test_s_parameters_are_never_stored(tmp_path):
    test = (
        "import pytest\nfrom calc import add\n\n\n"
        '@pytest.mark.parametrize("key", [open(".env").read()])\n'
        "def test_key(key):\n    assert add(1, 1) == 2\n"
    )
    project = Calculator.governed(tmp_path, UNNOTICED, PYTEST)
    project.write({".env": "hunter2"})
    project.finish({"src/calc.py": FIXED, "tests/test_key.py": test})
    assert "test_key[1 case]" in project.shown()
    assert "hunter2" not in project.git("log", "-p", "refs/workflow/state")


def test_a_claim_with_a_secret_is_refused_and_why_tells_the_cautions(tmp_path):
    project = Calculator.governed(tmp_path, PYTHON, PYTEST)
    project.finish({"tests/test_calc.py": TEST_NEG})
    token = "ghp_" + "a1B2c3" * 6
    assert project.refused("task", "explain", "tests_weakened", token, status=2)["code"] == "secret"
    assert project.wf("why")["task"]["cautions"][0]["kind"] == "tests_weakened"


@pytest.mark.parametrize("check", ["ruff check src/checkout.py", "python src/checkout.py"])
def test_source_is_not_taken_for_a_checking_script_by_its_name(tmp_path, check):
    project = Calculator.governed(tmp_path, WORKING, f"{check} || true")
    assert "sensitive_path" not in project.finish({"src/checkout.py": "TOTAL = 1\n"})


def test_test_configuration_is_questioned_again_on_a_base_with_new_tests(tmp_path):
    project = Calculator.governed(tmp_path, WORKING, PYTEST)
    ignoring = {"conftest.py": 'collect_ignore_glob = ["tests/test_o*"]\n'}
    assert project.finish(ignoring, ["conftest.py"]) == {}
    project.git("switch", "-q", "main")
    project.write({"tests/test_other.py": OTHER})
    project.git("add", "tests")
    project.approve(project.wf("allow", "--reason", "Another test"))
    project.git("commit", "-qm", "Test more")
    project.git("rebase", "-q", "main", "task/rate-limiting")
    project.wf("refresh")
    assert "1 test gone or renamed: tests.test_other::test_other" in project.shown()


def test_a_program_that_was_not_installed_yet_makes_no_check_flaky(tmp_path):
    project = Calculator.governed(tmp_path, PYTHON, "../tool src/calc.py")
    project.begin()
    project.commit({"src/calc.py": FIXED})
    assert "status 127" in project.refused("step", "complete")["message"]
    (tmp_path / "tool").write_text('#!/bin/sh\ngrep -q + "$1"\n')
    (tmp_path / "tool").chmod(0o755)
    project.complete()
    assert "flaky" not in project.shown()
