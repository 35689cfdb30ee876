"""`verify` on work that a standing rule authorized, where only the rule is signed."""

import pytest
from everyday import CHECK, FILES, FIX, begun, feature, landed
from harness import STATE
from scripted import Script
from teamwork import Signing, edit, make_key, member, needs_ssh

from gitflow_state.model.task import Task

pytestmark = needs_ssh


@pytest.fixture
def ada(tmp_path):
    return make_key(tmp_path, "ada")


@pytest.fixture
def signed(plain, ada):
    plain.commit(FILES)
    Script(plain)
    project = Signing(plain, ada[0])
    options = ("--light", f"--check={CHECK}", "--approval=signed", "--approvers", ada[1])
    project.approve(project.wf("init", *options))
    return project


def forge(project, task_id, change):
    """Change a Task as someone without a key could, with every hash put right."""

    def rehashed(stored):
        task = Task.model_validate(stored)
        change(task)
        task.grant = task.wanted_grant()
        task.authorizations[-1].binds = task.authorization_binds()
        stored.clear()
        stored.update(task.dump())

    edit(project, task_id, rehashed)


def fault(project):
    return project.wf("verify", status=1)["commits"][0]["reason"]


def test_a_fresh_clone_traces_each_commit_to_its_rule_and_approver(signed, ada, tmp_path):
    landed(signed, FIX)
    remote = signed.add_remote()
    signed.wf("sync")
    fresh = member(remote, "fresh")
    row = fresh.wf("verify", "--accepted", "--approvers", ada[1])["commits"][-1]
    assert row["rule"] == {"name": "everyday", "approvedBy": "ada@example.com"}
    assert row["proof"] == "signed" and "standing rule everyday of ada@example.com" in row["reason"]
    assert not fresh.wf("verify", "--approvers", make_key(tmp_path, "eve")[1], status=1)["ok"]


def test_a_commit_outside_the_rule_fails_whatever_the_record_says(signed):
    task = begun(signed)["id"]
    signed.commit({"src/package.json": "{}"}, hooks=False)
    assert "outside the started Steps" in fault(signed)
    sound = signed.rev(STATE)
    forgeries = {
        "its standing rule is not the one": lambda task: task.rule.excepted.clear(),
        "its paths lie outside": lambda task: task.steps[0].paths.append("src/package.json"),
        "its checks lie outside": lambda task: task.verify.append("curl evil"),
    }
    for cause, change in forgeries.items():
        signed.git("update-ref", STATE, sound)
        forge(signed, task, change)
        assert cause in fault(signed)


def test_work_beyond_the_rule_s_size_fails(signed):
    begun(signed)
    signed.commit({"src/a.txt": "a\n" * 300})
    signed.stage({"setup.cfg": "between\n"})
    signed.approve(signed.wf("allow"))
    signed.git("commit", "-qm", "Allowed")
    assert signed.wf("verify")["ok"]
    signed.commit({"src/b.txt": "b\n" * 300})
    assert "changed lines, where the standing rule everyday allows 400" in fault(signed)


def test_a_rule_that_asks_a_person_cannot_be_made_to_accept(signed):
    task = begun(signed)["id"]
    signed.commit(FIX)
    signed.wf("advance")

    def accept(task):
        share = task.authorizations[-1].model_copy(update={"binds": task.acceptance_binds()})
        task.acceptance, task.status, task.gate = share, "accepted", None

    forge(signed, task, accept)
    assert "no standing rule accepts its Result" in fault(signed)


def test_a_rule_that_has_ended_covers_no_later_plan(signed):
    task = begun(signed, "src/**", "tests/**")["id"]
    signed.commit(feature("pi"))
    signed.approve(signed.wf("policy", "standing", "remove", "everyday"))
    assert signed.wf("verify")["ok"]
    forge(signed, task, lambda task: task.steps[0].paths.append("lib/**"))
    assert "had ended before it was used" in fault(signed)
