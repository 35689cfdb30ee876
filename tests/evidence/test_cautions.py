"""The cautions that need no run, and where every caution is shown."""

import json
import random
import string

import pytest
from calculators import Calculator
from scripted import Script

CHECK = {"paths": ["src/**", "tests/**", ".github/**"], "checks": ["test -f src/a.py"]}
SOURCE = {"src/a.py": "1\n"}


@pytest.fixture
def work(project):
    return Calculator(project.path)


def token():
    """Make something that looks like a GitHub token, so that no scanner finds one in this file."""
    return "gh" + "p_" + "".join(random.Random(1).choices(string.ascii_letters + "0123", k=36))


def test_no_deletion_or_sensitive_file_is_cut_from_a_long_list(tmp_path):
    workflow = ".github/workflows/ci.yml"
    project = Calculator.governed(tmp_path, {"tests/test_a.py": "2\n", workflow: "run: pytest\n"})
    large = {f"src/m{number}.py": f"x = {number}\n" * 20 for number in range(45)}
    cautions = project.finish(
        {**large, **SOURCE, "tests/test_a.py": None, workflow: "run: true\n"}, CHECK
    )
    assert cautions["sensitive_path"] == f"it changes CI ({workflow})"
    shown = project.shown()
    assert "tests/test_a.py +0 -1, deleted" in shown and f"{workflow} +1 -1" in shown
    assert "and 6 smaller changes" in shown


def test_a_sensitive_file_that_the_plan_names_exactly_is_no_caution(work):
    assert work.finish({"setup.cfg": "[metadata]\n"}, "setup.cfg") == {}


def test_a_secret_that_was_removed_again_is_found_and_never_repeated(work):
    work.begin(CHECK)
    first = work.commit({"src/a.py": f'TOKEN = "{token()}"\n'})
    work.commit(SOURCE)
    why = f"a likely secret: GitHub Token in src/a.py (commit {first[:12]})"
    assert work.complete() == {"secret": why}
    assert token() not in json.dumps(work.show(work.task))


def test_names_hashes_and_placeholders_are_no_secrets(work):
    text = (
        'password = "correct horse"\napi_key = os.environ["API_KEY_V2"]\nsecret = "changeme123"\n'
        f'SHA = "{"3fa9c1e2" * 8}"\nURL = "https://user:password@example.com/"\n'
    )
    assert work.finish({"src/a.py": text}, CHECK) == {}


def test_a_binary_a_mode_a_symlink_and_a_rename_are_shown_as_what_they_are(tmp_path):
    project = Calculator.governed(tmp_path, {"src/old.py": "x = 1\n" * 9, "src/run.sh": "true\n"})
    project.begin(CHECK)
    project.git("mv", "src/old.py", "src/a.py")
    (project.path / "src/run.sh").chmod(0o755)
    (project.path / "src/link").symlink_to("a.py")
    project.git("add", "src")
    project.commit({"src/blob.bin": "\0\1"})
    why = project.complete()["unreadable"]
    assert "src/blob.bin (binary), src/link (symlink), src/run.sh (now executable)" in why
    shown = project.shown()
    assert "src/a.py renamed from src/old.py" in shown and "+0 -0" not in shown


def test_a_plan_that_may_change_everything_says_so_at_its_first_gate(project):
    gate = project.new_task("**")["next"]["requiredHumanGate"]
    assert [caution["kind"] for caution in gate["cautions"]] == ["wide_scope"]
    assert gate["shows"][0].startswith("Caution: the Plan may change every file")


def test_a_rejected_result_that_comes_back_unchanged_is_disputed(work):
    work.finish(SOURCE, CHECK)
    work.wf("reject", work.gate()["confirmationCode"], "--reason", "It is slow")
    work.wf("step", "start")
    assert "nothing has changed since Tester rejected" in work.complete()["disputed"]


def test_a_caution_and_its_claim_lead_the_gate_and_the_note_and_the_gate_binds_them(work):
    work.begin()
    work.commit(SOURCE)
    told = work.wf("step", "complete")
    assert "--check" in told["toClear"]["no_checks"]
    first = work.gate()
    assert first["cautions"] == told["cautions"]

    gate = work.wf("task", "explain", "no_checks", "It is \x1b[2Ja\nconstant")["next"][
        "requiredHumanGate"
    ]
    assert gate["shows"][0] == "Caution: no check ran, and it changes src/a.py [no_checks]"
    assert "The agent claims: It is" in gate["shows"][1] and "\x1b" not in work.run("next").out
    work.refused("approve", first["confirmationCode"])
    work.follow()
    assert work.note().splitlines()[1].startswith("Caution: no check ran")
    assert work.wf("verify", "--accepted")["ok"]


def test_only_a_caution_that_stands_can_be_explained(work):
    work.finish(SOURCE)
    assert work.refused("task", "explain", "secret", "Fine", status=2)["hint"] == "it has no_checks"


def test_a_caution_goes_when_its_cause_does(work):
    work.finish(SOURCE)
    work.wf("task", "reopen", "--reason", "It needs a check")
    work.approve(work.wf("task", "plan", "--check", "test -f src/a.py"))
    assert work.follow(until=["approve"])[-1]["requiredHumanGate"]["cautions"] == []


def test_a_caution_leads_the_reviewer_s_envelope_and_stops_an_unattended_merge(project):
    script, task = Script(project), project.new_task()["id"]
    project.approve(project.wf("milestone", "new", "Night", "--unattended", "--task", task))
    project.follow(lambda answer: SOURCE, until=["review"])
    assert project.wf("review", "run")["status"] == "awaiting_final_acceptance"
    assert "no check ran" in json.dumps(script.calls("review-implement")[0])
