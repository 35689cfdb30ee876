"""Leases, scheduling, and several agents at once."""

import json
import shutil
import subprocess
import time

from harness import Checkout


def test_two_worktrees_each_have_their_own_step(project):
    one, two = project.add_worktree("one"), project.add_worktree("two")
    first, second = one.started("src/**"), two.started("lib/**")
    assert (one.next()["id"], two.next()["id"], project.next()["action"]) == (first, second, "wait")
    assert one.try_commit({"lib/a": "a"}).status and two.try_commit({"src/a": "a"}).status
    assert two.refused("step", "complete", "--id", first, status=3)["code"] == "lease_held"


def test_the_loser_of_two_starts_is_told_to_take_a_worktree(project):
    task = project.started()
    other = project.authorized(title="Other")
    for name in (task, other):
        assert "--worktree" in project.refused("step", "start", "--id", name, status=3)["hint"]
    project.git("config", "workflow.worktreeSetup", "touch ready")
    answer = project.wf("step", "start", "--worktree")
    aside = Checkout(answer["worktree"])
    assert (answer["id"], [one["id"] for one in answer["overlaps"]]) == (other, [task])
    assert (
        (aside.path / "ready").exists()
        and aside.next()["action"] == "work"
        and project.next()["id"] == task
    )


def test_the_set_up_runs_before_the_guard_is_checked(project):
    project.authorized()
    project.git("config", "core.hooksPath", ".managed")
    project.git("config", "workflow.worktreeSetup", f"ln -s {project.path}/.git/hooks .managed")
    assert project.wf("step", "start", "--worktree")["status"] == "in_progress"


def test_a_lease_whose_worktree_is_gone_is_taken_over(project):
    other = project.add_worktree("other")
    task = other.started()
    other.commit({"src/a": "a"})
    shutil.rmtree(other.path)
    assert project.wf("lease", "show")["stale"] and project.next()["command"][2:4] == [
        "lease",
        "takeover",
    ]
    project.follow()
    assert project.show(task)["status"] == "merged"


def test_a_revived_holder_is_refused_and_keeps_its_files(project):
    other = project.add_worktree("other")
    task = other.started()
    other.write({"src/unsaved": "x"})
    project.wf("lease", "takeover")
    assert project.wf("lease", "show")["lease"]["epoch"] == 2
    assert other.try_commit({"src/unsaved": "x"}).status
    other.refused("step", "complete", "--id", task, status=3)


def test_leaving_the_branch_pauses_the_step(project):
    project.started()
    project.git("switch", "-q", "main")
    assert [a["action"] for a in project.follow(until=["work"])] == [
        "refresh",
        "start_step",
        "work",
    ]


def test_twenty_writers_at_once_lose_nothing(project):
    task = project.new_task()["id"]
    commands = [["task", "new", f"Task {n}"] for n in range(10)]
    commands += [
        ["task", "block", "--id", task, "--reason", f"No {n}", "--expected-revision", "1"]
        for n in range(10)
    ]
    running = [
        subprocess.Popen(
            ["git", "workflow", *command, "--json"], cwd=project.path, stdout=subprocess.PIPE
        )
        for command in commands
    ]
    answers = [json.loads(process.communicate()[0]) for process in running]
    assert sorted(process.returncode for process in running) == [0] * 11 + [3] * 9
    assert {t["id"] for t in project.wf("task", "list")["tasks"]} == {
        a["id"] for a in answers if "id" in a
    }
    assert project.wf("doctor")["ok"]


def test_next_prefers_started_work_then_priority_and_lists_the_gates(project):
    waiting = project.new_task(priority=0)["id"]
    later, sooner = project.authorized(priority=3), project.authorized(priority=1)
    answer = project.next()
    assert answer["id"] == sooner and [gate["id"] for gate in answer["waitingGates"]] == [waiting]
    (
        project.wf("step", "start", "--id", later),
        project.wf("step", "pause"),
        project.git("switch", "-q", "main"),
    )
    assert project.next()["id"] == later


def test_a_dependency_comes_first_and_a_cancelled_one_is_dropped(project):
    first, doomed = project.authorized("a", priority=4), project.authorized("b", priority=4)
    last = project.authorized("c", dependsOn=[first[-8:], doomed], priority=0)
    assert project.refused("step", "start", "--id", last)["code"] == "dependency_unmet"
    given = {"title": "X", "dependsOn": [last], "steps": [{"title": "a", "paths": ["a"]}]}
    assert (
        project.refused("task", "plan", "--id", first, "--plan", "-", stdin=given, status=2)["code"]
        == "dependency_cycle"
    )
    project.wf("task", "cancel", "--id", doomed)
    assert project.follow(lambda answer: {"a": "a"}, until=["unblock"])[-1]["id"] == last
    assert (
        project.approve(project.wf("task", "unblock", "--id", last))["next"]["action"]
        == "start_step"
    )


def test_next_wait_blocks_until_this_worktree_can_proceed(project):
    other = project.add_worktree("other")
    first = other.started()
    second = project.authorized("lib/**", dependsOn=[first])
    waiter = subprocess.Popen(
        ["git", "workflow", "next", "--wait", "--json"], cwd=project.path, stdout=subprocess.PIPE
    )
    time.sleep(0.5)
    other.commit({"src/a": "a"})
    assert waiter.poll() is None
    other.follow(record=first)
    # its gate, or what it held up
    assert json.loads(waiter.communicate(timeout=60)[0])["id"] in (first, second)


def test_a_task_does_not_start_on_a_base_that_lacks_its_dependency(project):
    first = project.merged()
    landing = project.rev()
    project.git("reset", "-q", "--hard", "HEAD^")
    project.authorized("lib/**", dependsOn=[first])
    assert (
        project.next()["action"] == "resolve"
        and project.refused("step", "start")["code"] == "landing_missing"
    )
    project.commit({"other": "x"}, hooks=False)
    project.git("-c", "core.hooksPath=/dev/null", "cherry-pick", f"{landing}^2")
    assert project.next()["action"] == "start_step"


def test_two_clones_that_chose_one_branch_name_each_keep_their_step(project):
    remote = project.add_remote()
    project.wf("sync")
    other = remote.clone("other")
    other.wf("sync")
    tasks = [clone.started() for clone in (project, other)]
    for clone in (project, other, project):
        clone.wf("sync")
    for clone, task in zip((project, other), tasks, strict=True):
        clone.commit({"src/a": task})
        assert clone.wf("step", "complete")["id"] == task
