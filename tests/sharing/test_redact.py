"""Secrets stay out of a push, and `redact` takes one out of every clone."""

import shutil
from pathlib import Path

import pytest
from harness import STATE
from teamwork import NOTES, Forge, Signing, edit, make_key, member, needs_ssh, push_raw, reachable

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
TEXT = "correct horse"  # which no detector knows
HOOK = Path(__file__).parents[2] / "hooks/pre-receive"


@pytest.fixture
def remote(project):
    found = project.add_remote()
    project.wf("sync")
    return found


def redact(checkout, text=TEXT):
    asked = checkout.wf("redact", "--stdin", stdin=f"{text}\n")
    assert text not in str(asked)
    return checkout.approve(asked)


def agree(checkout):
    checkout.approve(checkout.wf("sync", status=1))
    return checkout.wf("sync")


def with_server_hook(remote):
    shutil.copy(HOOK, remote.path / "hooks")


def test_sync_holds_a_likely_secret_back_and_names_its_record(project, remote):
    before, task = remote.rev(STATE), project.new_task(objective=f"Log in with {TOKEN}")["id"]
    refused = project.wf("sync", status=1)
    assert f"GitHub Token in {task} (planObjective)" in refused["error"]["message"]
    assert TOKEN not in str(refused) and remote.rev(STATE) == before

    project.wf(
        "task",
        "plan",
        "--plan",
        "-",
        stdin={"title": "T", "objective": "None", "steps": [{"title": "S", "paths": ["src"]}]},
    )
    assert "earlier revision" in project.wf("sync", status=1)["error"]["message"]
    redact(project, TOKEN)
    project.wf("sync")
    assert TOKEN not in reachable(remote) + reachable(project)


def test_a_person_clears_a_false_alarm_once(project, remote):
    task = project.new_task(objective=f"The example {TOKEN}")["id"]
    agree(project)
    bob = member(remote, "bob")
    bob.wf("task", "block", "--id", task, "--reason", "Why?")
    assert bob.wf("sync")["pushed"]
    bob.wf("task", "unblock", "--id", task, "Use " + TOKEN.replace("a1", "z9"))
    assert bob.wf("sync", status=1)["error"]["code"] == "gate_needs_person"


@pytest.mark.parametrize("carrier", [(), ("--branch", "workflow-state")])
def test_a_text_leaves_three_clones_and_the_remote_and_work_stays_covered(project, carrier):
    remote = project.add_remote()
    merged = project.merged(objective=f"Use {TEXT}", risks=[TEXT])
    project.git("push", "-q")
    running = project.started({"paths": ["src/**"], "checks": ["true"]}, objective=f"{TEXT} again")
    project.wf("sync", *carrier)
    bob, cy = member(remote, "bob"), member(remote, "cy")
    unsynced = bob.new_task(title="Bob's", objective=f"{TEXT}, too")["id"]
    late = cy.new_task(title="Cy's", risks=[f"{TEXT}!"])["id"]
    assert TEXT in project.note("main")

    redact(project)
    cy.wf("sync")  # it reaches the remote first, on the old history
    project.wf("sync")
    before = bob.rev(STATE)
    assert bob.wf("sync", status=1)["error"]["code"] == "gate_needs_person"
    assert bob.rev(STATE) == before
    agree(bob), agree(cy), project.wf("sync")

    for one in (project, bob, cy, remote):
        assert TEXT not in reachable(one)
    for one in (project, bob, cy, member(remote, "fresh")):
        assert one.wf("verify", "--accepted", "origin/main")["ok"] and one.wf("doctor")["ok"]
        assert "Objective: Use REDACTED" in one.note("origin/main")
        assert one.show(unsynced)["planObjective"] == "REDACTED, too"
        assert one.show(late)["risks"] == ["REDACTED!"]
    assert len(project.wf("log", "--id", merged)["events"]) > 4
    project.follow(lambda _: {"src/more.py": "1\n"}, record=running)
    assert project.show(running)["status"] == "merged"


def test_no_old_export_and_no_retyping_brings_the_text_back(project, remote, tmp_path):
    task = project.new_task()["id"]
    project.wf("task", "block", "--reason", f"What is {TEXT}?")
    project.wf("state", "export", tmp_path / "old.bundle")
    redact(project)
    project.wf("state", "import", tmp_path / "old.bundle")
    project.wf("doctor", "--repair")
    assert TEXT not in reachable(project)
    project.wf("task", "unblock", "--id", task, f"It is {TEXT}")
    assert project.refused("sync")["code"] == "redacted_text"
    redact(project)
    project.wf("sync")
    assert TEXT not in reachable(remote)


def test_a_milestone_and_an_earlier_policy_are_redacted_whole(project, remote):
    project.approve(project.wf("policy", "set", "checks", f"true '{TEXT}'"))
    task = project.new_task(objective=TEXT)["id"]
    project.wf("milestone", "new", f"All about {TEXT}", "--task", task)
    project.follow(lambda _: {"src/a.py": "1\n"})
    assert project.refused("redact", "--stdin", stdin=TEXT)["code"] == "text_in_use"
    project.approve(project.wf("policy", "set", "checks", "true"))
    redact(project)
    project.git("push", "-q")
    project.wf("sync")
    assert TEXT not in reachable(remote)
    assert member(remote, "bob").wf("verify", "--accepted")["ok"]


@pytest.mark.parametrize(
    ("text", "status", "code"),
    [
        ("src/limits", 1, "not_free_text"),
        ("make deploy", 1, "text_in_use"),
        ("never said", 1, "text_not_found"),
        ("abc", 2, "invalid_text"),
    ],
)
def test_it_never_changes_what_a_path_or_a_command_means(project, text, status, code):
    project.authorized({"paths": ["src/limits/**"], "checks": ["make deploy"]})
    assert project.refused("redact", "--stdin", stdin=text, status=status)["code"] == code


def test_a_gate_is_void_once_the_text_has_spread(project):
    project.new_task(objective=TEXT)
    asked = project.wf("redact", "--stdin", stdin=TEXT)
    project.new_task(objective=TEXT)
    assert project.refused("approve", project.code(asked))["code"] == "outdated_code"


@pytest.mark.parametrize("last", ["fixed", f"{TEXT} still"])
def test_a_stored_file_goes_and_its_squashed_commit_stays_covered(project, remote, last):
    lines = (project.path / "setup.cfg").read_text()
    project.git("switch", "-qc", "fix")
    for text in (f"{TEXT}\n{lines}", f"{last}\n{lines}"):
        project.stage({"setup.cfg": text})
        project.approve(project.wf("allow"))
        project.git("commit", "-qm", "By hand")
    project.wf("sync")
    project.git("push", "-q", "origin", "fix")
    forge = Forge(remote)
    moved = forge.others_commit({"setup.cfg": f"{lines}more\n"})
    forge.land("fix")
    assert TEXT in reachable(remote)
    project.approve(project.wf("redact", "--file", "setup.cfg"))
    project.wf("sync")
    assert TEXT in last or TEXT not in reachable(remote)
    assert "blobs/" not in remote.git("rev-list", "--objects", STATE)
    remote.git("gc", "-q", "--prune=now")
    assert member(remote, "bob").wf("verify", "--accepted", f"{moved}..HEAD")["ok"]


def test_a_text_goes_from_the_branch_that_was_named_after_it(project, remote):
    project.started(title="Use Hunter2Pass")
    assert "git branch -m" in project.refused("redact", "--stdin", stdin="Hunter2Pass")["hint"]
    project.git("branch", "-m", "task/rotate"), project.wf("refresh")
    redact(project, "Hunter2Pass")
    assert "hunter2pass" not in project.git("log", "-p", STATE).lower()


def test_a_teammate_s_redaction_changes_no_command_of_an_open_task(project, remote):
    project.new_task(objective=TEXT), project.wf("sync")
    bob = member(remote, "bob")
    task = bob.started({"paths": ["src/**"], "checks": [f"echo {TEXT}"]})
    redact(project), project.wf("sync")
    assert bob.refused("sync")["code"] == "text_in_use"
    bob.wf("task", "cancel", "--id", task, "--reason", "It has the text")
    agree(bob)
    assert TEXT not in reachable(bob)


def test_after_two_that_overlap_the_second_clone_joins_and_keeps_its_plans(project, remote):
    project.merged(objective=f"Use {TEXT} battery"), project.wf("sync")
    bob = member(remote, "bob")
    unsynced = bob.new_task(title="Bob's")["id"]
    redact(project), project.wf("sync"), redact(bob, f"{TEXT} battery")
    assert "--join" in bob.refused("sync", status=3)["hint"]
    assert bob.wf("sync", "--join")["drafts"] == [unsynced]
    assert TEXT not in reachable(bob) + reachable(remote)


@needs_ssh
def test_signatures_hold_on_its_approver_s_word_and_a_server_takes_just_that(plain, tmp_path):
    key, signers = make_key(tmp_path, "ada")
    ada, remote = Signing(plain, key), plain.add_remote()
    ada.approve(ada.wf("init", "--approval", "signed", "--approvers", signers))
    task = ada.completed(objective=TEXT)
    ada.approve(
        ada.wf("review", "submit", "--verdict", "APPROVED", "--summary", TEXT, "--key", key)
    )
    ada.wf("task", "merge")
    ada.approve(ada.wf("policy", "set", "merge", "squash"))
    ada.wf("sync"), ada.git("push", "-q")
    with_server_hook(remote)
    bob = Signing(member(remote, "bob", "--approvers", signers), key)
    unsynced = bob.authorized(objective=f"More {TEXT}")

    redact(ada)
    sound = ada.rev(STATE)
    ada.git("update-ref", STATE, ada.git("commit-tree", "-m", "All", f"{STATE}^{{tree}}"))
    assert "remove history" in push_raw(ada, f"+{STATE}").err
    ada.git("update-ref", STATE, sound)
    ada.wf("sync")

    asked = bob.wf("sync", status=1)["next"]  # not whether to follow, since the key is pinned
    assert asked["requiredHumanGate"]["kind"] == "redaction"
    bob.approve(asked), bob.wf("sync")
    bob.wf("step", "start", "--id", unsynced)
    assert TEXT not in reachable(remote) + reachable(bob)
    fresh = member(remote, "fresh")
    assert fresh.wf("verify", "--accepted", "--approvers", signers)["ok"]
    edit(fresh, task, lambda record: record["acceptance"].update(nonce="other"))
    assert not fresh.wf("verify", "--accepted", "--approvers", signers, status=1)["ok"]


def test_notes_from_before_it_are_never_taken_again(project, remote):
    project.merged(objective=TEXT)
    project.wf("sync")
    old = project.rev(NOTES)
    redact(project)
    project.wf("sync")
    remote.git("update-ref", NOTES, old)  # as if only the state's push had gone through
    project.wf("sync")
    assert TEXT not in reachable(remote) + reachable(project)
