"""The policy `signed`: what `verify`, `sync` and a server's `pre-receive` believe."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import STATE
from teamwork import NOTES, Signing, edit, make_key, member, needs_ssh, push_raw, rewrite

from gitflow_state.audit import signing
from gitflow_state.model.base import Approval
from gitflow_state.model.project import Policy
from gitflow_state.state.layout import link_prefix
from gitflow_state.values import DATA

pytestmark = needs_ssh


@pytest.fixture
def ada(tmp_path):
    return make_key(tmp_path, "ada")


@pytest.fixture
def eve(tmp_path):
    return make_key(tmp_path, "eve")


@pytest.fixture
def remote(plain):
    return plain.add_remote()


@pytest.fixture
def signed(plain, remote, ada):
    checkout = Signing(plain, ada[0])
    checkout.approve(checkout.wf("init", "--approval", "signed", "--approvers", ada[1]))
    checkout.wf("sync")
    return checkout


def guard(remote, approvers=None):
    shutil.copy(Path(DATA, "hooks", "pre-receive"), remote.path / "hooks")
    if approvers:
        remote.git("config", "workflow.approvers", approvers)


def resign(approval, key, **fields):
    approval.update(fields)
    approval["signature"] = signing.sign(Approval.model_validate(approval).statement(), str(key))


def test_signed_work_passes_verify_and_pre_receive_and_says_who_signed(signed, remote, ada, eve):
    guard(remote, ada[1])
    task = signed.started()
    signed.commit({"src/a.py": "1\n"})
    assert "git workflow sync" in push_raw(signed, "HEAD").err
    signed.wf("sync")
    assert push_raw(signed, "HEAD").status == 0 and push_raw(signed, "HEAD:main").status
    signed.follow()
    assert signed.wf("sync")["warnings"] == [] and push_raw(signed, "main").status == 0

    result = remote.wf("verify", "--accepted", "--approvers", ada[1])

    assert [(row["proof"], row["records"]) for row in result["commits"][1:]] == [("signed", [task])]
    assert "ada@example.com" in result["commits"][1]["reason"]
    assert not remote.wf("verify", "--approvers", eve[1], status=1)["ok"]
    assert all(
        push_raw(signed, refspec).status
        for refspec in (f":{STATE}", f"+{STATE}~:{STATE}", "+main~:main")
    )


def test_an_edited_record_an_unlisted_key_and_a_replayed_signature_fail_everywhere(
    signed, remote, eve
):
    guard(remote)
    earlier = signed.show(signed.merged())["acceptance"]
    task = signed.accepted({"src/b.py": "1\n"})
    sound = signed.rev(STATE)
    forgeries = {
        "Plan is not the one": lambda task: task["steps"][0].update(paths=["**"]),
        "Result is not the one": lambda task: task["result"].update(
            commits=[*task["result"]["commits"], sound]
        ),
        "not a listed approver's": lambda task: resign(task["acceptance"], eve[0]),
        "another gate": lambda task: task.update(acceptance=earlier),
        "signature over this gate": lambda task: task["acceptance"].update(
            signature=earlier["signature"]
        ),
        "policy asks for signed": lambda task: task["acceptance"].update(
            proof="witnessed", channel="terminal"
        ),
    }
    for cause, forge in forgeries.items():
        signed.git("update-ref", STATE, sound)
        edit(signed, task, forge)
        assert cause in signed.wf("verify", "main..HEAD", status=1)["commits"][0]["reason"]
        refused = push_raw(signed, STATE, "HEAD:main")
        assert refused.status and cause in refused.err


def test_a_forged_link_or_a_forged_rebase_covers_nothing(signed):
    signed.stage({"setup.cfg": "1\n"})
    asked = signed.wf("allow", "--reason", "Never approved")["id"]
    signed.commit({"setup.cfg": "1\n"}, hooks=False)
    rewrite(signed, {link_prefix("path", "setup.cfg") + asked: ""})
    assert not signed.wf("verify", status=1)["ok"]

    signed.git("reset", "-q", "--hard", "HEAD~")
    task = signed.accepted({"src/a.py": "1\n"})
    signed.git("switch", "-q", "--detach", "main")
    decoy = signed.commit({"src/evil.py": "1\n"}, "Decoy", hooks=False)
    signed.git("switch", "-q", "--detach", "main")
    smuggled = signed.commit({"src/evil.py": "1\n", "src/a.py": "1\n"}, hooks=False)
    edit(
        signed,
        task,
        lambda task: task["work"].update(base=decoy, head=smuggled, commits=[smuggled]),
    )
    rewrite(signed, {link_prefix("commit", smuggled) + task: ""})
    assert not signed.wf("verify", "--accepted", status=1)["ok"]


def test_a_signature_from_another_project_does_not_count(signed):
    task = signed.accepted()
    edit(signed, task, lambda task: resign(task["acceptance"], signed.key, projectId="0" * 24))
    assert "another gate" in signed.wf("verify", status=1)["commits"][0]["reason"]


def test_a_forged_note_fails_verify_and_pre_receive(signed, remote):
    guard(remote)
    signed.merged()
    signed.wf("sync")
    genuine, covered = signed.note(), signed.rev()
    smuggled = signed.commit({"src/evil.py": "1\n"}, hooks=False)
    for commit, note in ((smuggled, genuine), (covered, genuine.replace("ada@", "bob@"))):
        signed.git("update-ref", NOTES, remote.rev(NOTES))
        signed.git("notes", "--ref=workflow", "add", "-f", "-m", note, commit)
        assert (
            "forged"
            in signed.wf("verify", f"{commit}^..{commit}", status=1)["commits"][0]["reason"]
        )
        assert "no record bears out" in push_raw(signed, NOTES).err
    assert push_raw(signed, "main").status


def test_fetched_state_cannot_lower_the_policy(signed, remote):
    other = member(remote, "other")

    def lower(project):
        old = Policy.model_validate(project["policy"])
        new = old.model_copy(update={"approval": "relayed"})
        approval = {
            **other.show("PROJECT-KNOWLEDGE-MAP")["approval"],
            "id": "PROJECT",
            "kind": "policy_change",
        }
        approval |= {
            "binds": {"previousPolicyHash": old.hash(), "policyHash": new.hash()},
            "proof": "witnessed",
        }
        project.update(policy=new.dump(), changes=[{"previous": old.dump(), "approval": approval}])

    edit(other, "PROJECT", lower)
    push_raw(other)

    assert "lacks the proof" in signed.refused("sync")["message"]
    assert "lacks the proof" in other.wf("verify", status=1)["faults"][0]


def test_a_policy_change_made_under_the_weaker_past_does_not_displace_a_stricter_one(project, ada):
    remote = project.add_remote()
    project.approve(project.wf("policy", "set", "approvers", ada[1]))
    project.wf("sync")
    other = member(remote, "other")
    project.approve(project.wf("policy", "set", "approval", "signed"))
    other.approve(other.wf("policy", "set", "ungoverned", "**"))
    other.wf("sync")

    for clone in (project, other):
        clone.wf("sync", status=3)
        assert (
            clone.wf("policy", "show")["approval"],
            clone.wf("policy", "show")["ungoverned"],
        ) == ("signed", [])


def test_raising_the_policy_keeps_earlier_approvals_and_doubts_later_weak_ones(project, ada):
    remote = project.add_remote()
    project.merged()
    project.git("push", "-q")
    project.wf("sync")
    offline = member(remote, "offline")
    project.approve(project.wf("policy", "set", "approvers", ada[1]))
    project.approve(project.wf("policy", "set", "approval", "signed"))
    project.wf("sync")
    late = offline.accepted({"src/late.py": "1\n"})
    offline.wf("sync")

    assert late in project.wf("sync")["warnings"][0]

    assert project.wf("verify", "--accepted")["ok"]
    assert not project.wf("verify", "--approvers", ada[1], status=1)["ok"]
    project.git("pull", "-q", offline.path, offline.branch)
    assert "policy asks for signed" in project.try_git("push").err
    assert not project.wf("verify", status=1)["ok"]


def test_approvers_change_only_through_a_gate_signed_under_the_old_list(signed, remote, ada, eve):
    signed.merged()
    code = signed.code(signed.wf("policy", "set", "approvers", eve[1]))
    assert signed.refused("approve", code, "--key", eve[0])["code"] == "unlisted_key"
    signed.wf("approve", code, "--key", ada[0])

    code = signed.code(signed.new_task())
    assert signed.refused("approve", code, "--key", ada[0])["code"] == "unlisted_key"
    task = signed.wf("approve", code, "--key", eve[0])["id"]
    assert signed.wf("verify", "--accepted")["ok"]
    signed.wf("step", "start", "--id", task)
    signed.commit({"src/b.py": "1\n"})
    edit(
        signed,
        task,
        lambda task: resign(task["authorizations"][0], ada[0], actor="ada@example.com"),
    )
    assert "current approver" in signed.wf("verify", status=1)["commits"][0]["reason"]


def test_with_outside_approvers_a_whole_new_state_excuses_nothing(signed, remote, ada, eve):
    other = remote.clone("other")
    other.commit({"src/evil.py": "1\n"})
    Signing(other, eve[0]).approve(other.wf("init", "--approval", "signed", "--approvers", eve[1]))
    assert other.wf("verify", "origin/main..HEAD")["ok"]

    assert not other.wf("verify", "origin/main..HEAD", "--approvers", ada[1], status=1)["ok"]

    remote.git("update-ref", "-d", STATE)
    guard(remote, ada[1])
    assert "has signed the policy" in push_raw(other, STATE, "main").err


def test_a_signed_plan_runs_in_another_clone_only_if_the_key_is_pinned_there(
    signed, remote, ada, eve
):
    task = signed.authorized()
    signed.wf("sync")
    other = member(remote, "other")
    assert other.next(task)["action"] == "approve"
    other.wf("sync", "--approvers", eve[1])
    assert other.next(task)["action"] == "approve"

    other.wf("sync", "--approvers", ada[1])
    later = signed.authorized()
    signed.wf("sync"), other.wf("sync")

    assert other.next(task)["action"] == other.next(later)["action"] == "start_step"


def test_a_signed_milestone_speaks_for_its_members(signed, ada):
    signed.wf("milestone", "new", "Launch", "--task", signed.new_task()["id"])
    signed.follow(lambda answer: {"src/a.py": "1\n"})
    assert (
        signed.wf("verify", "--accepted", "--approvers", ada[1])["commits"][1]["proof"] == "signed"
    )


def test_a_key_in_an_agent_signs(signed, ada, tmp_path_factory):
    env = {"SSH_AUTH_SOCK": str(tmp_path_factory.mktemp("s") / "agent")}
    with subprocess.Popen(
        ["ssh-agent", "-D", "-a", env["SSH_AUTH_SOCK"]], stdout=subprocess.PIPE
    ) as agent:
        try:
            agent.stdout.readline()
            subprocess.run(["ssh-add", "-q", ada[0]], env={**os.environ, **env}, check=True)
            ada[0].unlink()
            answer = signed.wf(
                "approve", signed.code(signed.new_task()), "--key", f"{ada[0]}.pub", env=env
            )
        finally:
            agent.terminate()
    assert answer["proof"] == "signed"
