"""A Task that is approved in another clone, or done in a throwaway one, stays with its owner."""

import pytest
from teamwork import member


@pytest.fixture
def remote(project):
    found = project.add_remote()
    project.wf("sync")
    return found


def test_the_approver_needs_only_sync_and_approve_and_the_owner_s_agent_carries_on(project, remote):
    lead = member(remote, "lead")
    new = ("task", "new", "Limit", "--path", "src/**", "--check", "touch .git/ran", "--start")
    task = project.wf(*new)["id"]
    project.wf("sync")
    assert lead.wf("sync")["waits"] == [
        "Limit waits for an approver's answer: git workflow approve"
    ]
    assert lead.wf("status")["person"][0]["next"]["action"] == "approve"
    assert "Limit" in lead.at_terminal("approve").out
    assert lead.branch == "main" and lead.next()["action"] == "wait"
    lead.wf("sync")

    project.wf("sync")
    project.follow(lambda _: {"src/limit.py": "LIMIT = 1\n"}, until=("approve",))
    project.git("push", "-q", "origin", "HEAD")
    project.wf("sync")
    lead.wf("sync")
    assert "+LIMIT = 1" in lead.at_terminal("approve").out
    assert lead.next()["action"] == "wait"
    lead.wf("sync")

    project.wf("sync")
    project.follow()
    assert project.show(task)["status"] == "merged"
    assert (project.path / ".git/ran").exists() and not (lead.path / ".git/ran").exists()


def test_a_command_that_another_clone_adds_does_not_run_unseen(project, remote):
    other = member(remote, "other")
    task = project.new_task()["id"]
    project.wf("sync"), other.wf("sync")
    other.approve(other.wf("task", "plan", "--id", task, "--check", "touch .git/ran"))
    other.wf("sync"), project.wf("sync")
    assert project.refused("step", "start", "--id", task)["code"] == "not_authorized_here"

    project.wf("task", "plan", "--id", task, "--path", "docs/**")  # which keeps that command
    project.wf("sync"), other.wf("sync")
    other.approve(other.next(task))
    other.wf("sync"), project.wf("sync")
    assert project.refused("step", "start", "--id", task)["code"] == "not_authorized_here"


def test_a_guest_does_an_authorized_task_and_its_owner_completes_it(project, remote):
    steps = ({"paths": ["src/**"], "checks": ["touch .git/ran"]}, "docs/**")
    task = project.authorized(*steps)
    project.wf("sync")
    guest = member(remote, "guest", "--fetch-only")
    guest.wf(*guest.next(task)["command"][2:])
    assert guest.try_commit({"setup.cfg": "x\n"}).status == 1
    guest.git("reset", "-q", "--hard")
    guest.commit({"src/limit.py": "1\n", "docs/limit.md": "1\n"})
    assert "--from origin/" in guest.refused("advance")["hint"]
    guest.git("push", "-q", "origin", "HEAD:refs/heads/cloud/work")
    assert not (guest.path / ".git/ran").exists()

    project.git("fetch", "-q")
    project.wf("step", "start", "--from", "origin/cloud/work")
    project.follow()
    assert project.show(task)["status"] == "merged" and (project.path / ".git/ran").exists()
    assert project.wf("verify", "--accepted")["ok"]
    project.wf("sync"), guest.wf("sync", "--fetch-only")
    assert guest.show(task)["status"] == "merged"


def test_a_guest_s_commits_outside_the_plan_never_reach_the_work_tree(project, remote):
    project.authorized()
    stray = remote.clone("stray")
    stray.commit({"conftest.py": "1\n", "src/limit.py": "1\n"})
    stray.git("push", "-q", "origin", "HEAD:refs/heads/cloud/work")
    project.git("fetch", "-q")
    assert (
        "conftest.py" in project.refused("step", "start", "--from", "origin/cloud/work")["message"]
    )
    assert not (project.path / "conftest.py").exists()
