"""Reverts, spikes, dropped members, the ways to land, and what is cleared away afterwards."""

import subprocess

import pytest
from everyday import FIX, begun, feature, landed, light, shown
from harness import Checkout


@pytest.fixture
def project(tmp_path):
    return light(tmp_path)


def undone(project, *arguments):
    revert = project.wf("task", "revert", *arguments)["id"]
    project.approve(project.wf("advance"))
    project.wf("advance", "--id", revert)
    return revert


def test_after_a_revert_the_records_know_that_the_work_is_gone(project):
    task, commit = landed(project, feature("pi")), project.rev()
    waiting = project.new_task(dependsOn=[task])["id"]
    revert = undone(project)
    assert not (project.path / "src/pi.sh").exists()
    assert f"by {revert}, so its work is gone" in project.note(commit)
    assert project.wf("why", commit)["task"]["isReverted"]
    assert project.wf("why")["task"]["reverts"] == task
    assert project.next(waiting)["action"] == "unblock"
    assert project.refused("task", "revert", task)["code"] == "already_reverted"

    undone(project, revert)
    assert (project.path / "src/pi.sh").exists() and "isReverted" not in project.show(task)
    assert project.wf("verify", "--accepted")["ok"]


def test_a_revert_that_conflicts_is_left_to_resolve_and_is_said_not_to_be_exact(project):
    task = landed(project, {"CHANGELOG.md": "one\n"}, "CHANGELOG.md")
    landed(project, {"CHANGELOG.md": "two\n"}, "CHANGELOG.md")
    assert "conflicts with the revert" in str(
        project.wf("task", "revert", task)["next"]["warnings"]
    )
    project.commit({"CHANGELOG.md": "three\n"})
    assert "with changes by hand" in shown(project.wf("advance"))
    project.wf("task", "cancel")
    assert "revertId" not in project.show(task)


def test_a_spike_ends_in_a_finding_with_no_one_asked_and_loses_nothing(project):
    spike = project.wf("task", "new", "Try pi", "--spike")["id"]
    after = project.new_task(dependsOn=[spike])["id"]
    project.commit(feature("pi"))
    project.write({"src/pi.sh": "later\n"})
    assert project.wf("advance")["status"] == "in_progress"
    assert project.refused("task", "revert", spike, status=3)["code"] == "lease_held"
    project.wf("step", "pause")
    assert project.wf("advance", "--id", spike, "--summary", "Too slow")["status"] == "concluded"
    assert project.branch == "main" and not (project.path / "src/pi.sh").exists()
    assert "+later" in project.git("stash", "show", "-p")
    assert "Too slow" in project.run("show", spike).out
    assert project.next(after)["action"] == "start_step"

    project.git("switch", "-q", "task/try-pi")
    adopted = project.wf("task", "new", "Add pi", "--adopt")
    assert adopted["next"]["step"]["paths"] == ["src/pi.sh", "tests/pi.sh"]


def milestone(project, *names):
    tasks = [begun(project, *feature(name), title=name, start=False)["id"] for name in names]
    return tasks, project.wf("milestone", "new", "All", "--task", *tasks, "--unattended")


def test_one_member_is_dropped_at_each_gate_of_a_milestone(project):
    (_, second, third), asked = milestone(project, "one", "two", "three")
    assert project.wf("approve", project.code(asked), "--drop", third[-8:])["status"] == "active"
    project.wf("advance")
    for name in ("one", "two"):
        project.commit(feature(name))
        asked = project.wf("advance")
    project.wf("approve", project.code(asked), "--drop", second)
    assert project.next(asked["next"]["id"])["action"] == "wait"
    project.approve(project.wf("advance"))
    asked = project.wf("advance")
    assert f"Dropped: two ({second})" in shown(asked) and "accepts 1 Task merged" in shown(asked)
    project.approve(asked)
    assert sorted(file.name for file in project.path.glob("src/*")) == ["calc.sh", "one.sh"]
    assert project.wf("verify", "--accepted")["ok"] and project.next()["action"] == "idle"


def test_nothing_is_dropped_without_the_yes(project):
    (first, _), asked = milestone(project, "one", "two")
    dropping = ("approve", project.code(asked), "--drop", first)
    project.approve(project.wf("policy", "set", "approval", "witnessed"))
    assert project.refused(*dropping)["code"] == "approval_not_witnessed"
    assert project.at_terminal(*dropping, typed="n\n").status == 1
    assert "is active" in project.at_terminal(*dropping).out


@pytest.mark.parametrize(("style", "count"), [("squash", 1), ("rebase", 2)])
def test_a_squash_or_a_rebase_keeps_the_base_linear_and_verifiable(project, style, count):
    project.approve(project.wf("policy", "set", "merge", style))
    task = begun(project, title="Slow")["id"]
    project.commit(feature("pi"), "First"), project.commit(feature("e"), "Second")
    project.wf("step", "pause")
    landed(project, FIX, title="Quick")
    before = project.rev()
    project.wf("advance")
    project.approve(project.wf("advance"))
    project.wf("advance")
    assert not project.git("rev-list", "--merges", "main")
    assert int(project.git("rev-list", "--count", f"{before}..main")) == count
    assert task in project.note()

    remote = project.add_remote()
    project.wf("sync")
    project.git("clone", "-q", "--no-local", remote.path, "../fresh")
    fresh = Checkout(project.path.with_name("fresh"))
    fresh.wf("sync")
    assert fresh.wf("verify", "--accepted")["ok"]
    assert "+pi() {" in fresh.run("show", "--diff", task).out
    fresh.approve(fresh.wf("task", "revert"))
    assert not list(fresh.path.glob("src/[pe]*")) and fresh.git("status", "--porcelain") == ""


def accepted_aside(project, title):
    task = begun(project, title=title, start=False)["id"]
    there = Checkout(project.wf("step", "start", "--worktree", "--id", task)["worktree"])
    there.commit(feature(title))
    there.approve(there.wf("advance"))
    return task, there


def test_a_worktree_goes_with_its_task_unless_it_holds_a_file_or_someone_works_there(project):
    (project.path / ".git/info/exclude").write_text(".terraform/\nnode_modules/\n*.log\n")
    project.approve(project.wf("policy", "set", "setup", "touch setup.log"))
    task, there = accepted_aside(project, "clean")
    with subprocess.Popen(["cat"], cwd=there.path, stdin=subprocess.PIPE):
        project.wf("task", "merge", "--id", task)
        assert there.path.exists()
    project.wf("refresh")
    assert not there.path.exists() and project.git("branch", "--list", "task/*") == ""

    task, there = accepted_aside(project, "precious")
    there.write({".terraform/state": "only copy\n", "node_modules/a/index.js": ""})
    there.git("init", "-q", "node_modules/fork")
    [kept] = project.wf("task", "merge", "--id", task)["done"]
    assert kept.endswith("it holds .terraform/state, node_modules/fork/")
    assert (there.path / ".terraform/state").exists()


def test_a_branch_that_the_user_made_stays(project):
    project.git("switch", "-qc", "mine")
    landed(project, FIX)
    assert project.git("branch", "--list", "mine")
