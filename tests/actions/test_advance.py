"""`advance`, and a Step that goes on after an amendment."""

import pytest
from everyday import FIX, begun, light, shown
from scripted import Script


def test_it_goes_from_step_to_step_and_stops_where_input_is_needed(project):
    assert project.wf("advance")["next"]["action"] == "idle"
    asked = project.new_task("src/**", "docs/**")
    assert project.wf("advance")["next"]["action"] == "approve"
    project.approve(asked)
    assert project.wf("advance")["done"] == ["started Step S1"]
    assert project.wf("advance")["next"]["step"]["id"] == "S1"
    project.commit({"src/a.txt": "1\n"})
    assert project.wf("advance")["done"] == ["completed Step S1", "started Step S2"]
    project.commit({"docs/a.md": "1\n"})
    answer = project.wf("advance")
    assert answer["next"]["action"] == "review" and answer["cautions"][0]["kind"] == "no_checks"
    project.wf("review", "submit", "--verdict", "APPROVED")
    assert "The agent's summary: Late" in shown(project.wf("advance", "--summary", "Late"))
    project.approve()
    assert project.wf("advance")["status"] == "merged" and project.branch == "main"


def test_a_failing_check_and_uncommitted_work_are_refused_and_change_nothing(tmp_path):
    project = light(tmp_path)
    begun(project)
    project.commit({"tests/add.sh": FIX["tests/add.sh"]})
    assert project.refused("advance")["code"] == "check_failed"
    project.write(FIX)
    assert project.refused("advance")["code"] == "dirty_tree"
    project.refused("advance", "--summary", "ghp_" + "a1B2c3" * 6, status=2)


def test_a_reviewer_s_findings_come_back_as_work(tmp_path):
    project = light(tmp_path)
    Script(project, 'c.update(status="NEEDS_REVISION", findings=[finding()])')
    begun(project)
    project.commit(FIX)
    answer = project.wf("advance")["next"]
    assert answer["action"] == "work" and "Off by one" in answer["step"]["description"]


def test_a_rejected_result_is_not_presented_again_without_a_commit(tmp_path):
    project = light(tmp_path)
    begun(project)
    project.commit(FIX)
    project.wf("reject", project.code(project.wf("advance")), "--reason", "No")
    project.wf("advance")
    assert project.wf("advance")["next"]["action"] == "work"


def test_with_a_reviewer_nothing_says_to_hand_in_a_verdict(project):
    Script(project)
    project.completed()
    project.wf("review", "open", "HEAD~..HEAD")
    for item in project.wf("status")["work"]:
        assert item["next"]["command"][2:4] == ["review", "run"]


@pytest.mark.parametrize("starts_again", [False, True])
def test_after_an_amendment_the_step_goes_on_also_for_a_script_that_starts_it(
    project, starts_again
):
    task = project.authorized()
    there = type(project)(project.wf("step", "start", "--worktree")["worktree"])
    there.write({"src/a.py": "half\n"})
    project.approve(there.wf("task", "plan", "--path", "lib/**"))
    if starts_again:
        there.wf("step", "start")
        there.refused("step", "start", status=3)
    there.commit({"lib/b.py": "1\n"})
    assert there.next()["id"] == task and (there.path / "src/a.py").read_text() == "half\n"


def test_after_a_path_is_added_it_waits_for_a_commit(tmp_path):
    project = light(tmp_path)
    begun(project)
    project.commit(FIX)
    project.wf("task", "plan", "--path", "CHANGELOG.md")
    assert project.wf("advance")["next"]["action"] == "work"
    assert project.wf("advance", "--summary", "It needs none")["next"]["action"] == "approve"
