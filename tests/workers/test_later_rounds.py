"""What a reviewer is handed: source first, and in a later round only what is new."""

import json

import pytest
from scripted import Script, needs_bubblewrap, without_sandbox

LINES = [f"VALUE_{number} = {number}\n" for number in range(500)]
TWICE_UNHAPPY = """
if n < 3:
    c.update(status="NEEDS_REVISION", findings=[finding(summary=f"Fault {n}")])
"""


def finished(project, files):
    project.started({"paths": ["src/**"], "checks": ["true"]})
    project.commit(files)
    project.wf("step", "complete")


def repair(project, finding, line):
    project.wf("step", "start")
    project.commit({"src/app.py": "".join([line, *LINES[1:]])})
    project.wf("review", "respond", "--accept", finding, "Mended")
    project.wf("step", "complete")


@needs_bubblewrap
def test_a_later_round_gets_the_repair_and_the_open_findings(project):
    script = Script(project, TWICE_UNHAPPY)
    finished(project, {"src/app.py": "".join(LINES)})
    for number in (1, 2):
        project.wf("review", "run")
        repair(project, f"F{number}", f"VALUE_0 = -{number}\n")
    assert project.wf("review", "run")["verdict"] == "APPROVED"

    first, second, third = script.calls()
    assert first["since"] is None and second["since"] == first["head"]
    assert "+VALUE_0 = -1" in second["diff"] and len(second["diff"]) * 5 <= len(first["diff"])
    assert [one["summary"] for one in third["findings"]] == ["Fault 2"]


@pytest.mark.parametrize("first", ["claimed", "sealed", "alone"])
def test_no_round_builds_on_a_weaker_one(project, first, monkeypatch):
    if first == "sealed":
        without_sandbox(project, monkeypatch)
    script = Script(project)
    finished(project, {"src/app.py": "".join(LINES)})
    if first == "claimed":
        project.wf("review", "submit", "--verdict", "APPROVED")
    else:
        project.wf("review", "run")
    project.wf("task", "reopen", "--reason", "More")
    project.wf("step", "start")
    project.commit({"src/more.py": "1\n"})
    project.wf("step", "complete")
    project.wf("review", "run", *(["--panel"] if first == "alone" else []))
    assert script.calls()[-1]["since"] is None and "+VALUE_499" in script.calls()[-1]["diff"]


def test_no_round_builds_on_a_diff_that_was_cut(project):
    script = Script(project, TWICE_UNHAPPY)
    finished(project, {"src/app.py": '"1","2","3"\n' * 55_000, "src/z.py": "LAST = 1\n"})
    project.wf("review", "run")
    repair(project, "F1", "VALUE_0 = 0\n")
    project.wf("review", "run")

    first, second = script.calls()
    assert "+LAST" not in first["diff"] and "+LAST" in second["diff"]
    assert "at most 768 KiB" in str(first["cautions"]) and len(json.dumps(first)) < 1 << 20


def test_a_lock_file_does_not_push_source_out_of_the_diff(project):
    script = Script(project)
    finished(project, {"src/a.lock": "a dependency\n" * 100_000, "src/z.py": "LAST = 1\n"})
    project.wf("review", "run")
    diff = script.calls()[0]["diff"]
    assert diff.startswith("diff --git a/src/z.py") and "[cut at" in diff
