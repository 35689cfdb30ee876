"""Tasks on a release branch, and backports."""

import pytest
from teamwork import Forge, member

RELEASE = "release/1.x"


@pytest.fixture
def releasing(plain):
    """A release branch that had a commit of its own before `init`, and a main that moved on."""
    plain.git("switch", "-qc", RELEASE)
    plain.commit({"VERSION": "1.0\n"}, "Release 1.0")
    plain.git("switch", "-q", "main")
    plain.init()
    asked = plain.wf("policy", "set", "bases", "release/*")
    assert any("needs no Task" in line for line in asked["next"]["requiredHumanGate"]["shows"])
    plain.approve(asked)
    plain.merged({"src/feature.py": "NEW = 1\n"}, title="A feature")
    return plain


def hotfix(checkout, base=RELEASE):
    asked = checkout.wf("task", "new", "Fix", "--path", "src/**", "--base", base, "--start")
    assert f"Base: {base}" in asked["next"]["requiredHumanGate"]["shows"]
    checkout.approve(asked)
    checkout.commit({"src/fix.py": "FIXED = 1\n"})
    return asked["id"]


def files(checkout, branch):
    return set(checkout.git("ls-tree", "-r", "--name-only", branch, "src").split())


@pytest.mark.parametrize("style", ["merge", "squash", "rebase"])
def test_a_hotfix_and_its_backport_land_on_their_bases_and_carry_nothing_else(releasing, style):
    if style != "merge":
        releasing.approve(releasing.wf("policy", "set", "merge", style))
    main, task = releasing.rev("main"), hotfix(releasing)
    releasing.follow()
    assert (releasing.branch, releasing.rev("main")) == (RELEASE, main)
    assert files(releasing, RELEASE) == {"src/app.py", "src/fix.py"}
    assert task in releasing.note(RELEASE) and f"Base: {RELEASE}" in releasing.note(RELEASE)
    assert releasing.wf("verify", "--accepted")["ok"]

    backport = releasing.wf("task", "backport", "--to", "main")["id"]
    releasing.follow()
    assert releasing.git("diff", "--name-only", main, "main") == "src/fix.py"
    assert f"Backports: {task}, exactly" in releasing.note("main")
    assert releasing.wf("why", "main")["task"]["id"] == backport
    assert releasing.wf("why", RELEASE)["task"]["id"] == task
    assert releasing.wf("verify", "--accepted", "main")["ok"]
    assert releasing.refused("task", "backport", task, "--to", "main")["code"] == "already_there"


def test_a_backport_that_conflicts_is_finished_by_hand_and_says_so(releasing):
    original = releasing.merged({"src/feature.py": "NEW = 2\n"})
    started = releasing.approve(releasing.wf("task", "backport", original, "--to", RELEASE))
    assert "conflicts with the backport in src/feature.py" in started["next"]["warnings"][0]
    releasing.commit({"src/feature.py": "NEW = 2\n"})
    gate = releasing.follow(until=("approve",))[-1]["requiredHumanGate"]
    assert f"Backports: {original}, with changes by hand: read the diff" in gate["shows"]


def test_a_hotfix_that_takes_in_main_shows_all_that_it_would_carry(releasing):
    hotfix(releasing)
    releasing.git("merge", "-q", "--no-edit", "main")
    gate = releasing.follow(until=("approve",))[-1]["requiredHumanGate"]
    assert any("src/feature.py" in line for line in gate["shows"])


def test_only_a_base_of_the_policy_is_one_and_it_is_never_a_task_s_branch(releasing):
    releasing.git("branch", "other")
    new = ("task", "new", "Fix", "--path", "src/**")
    assert releasing.refused(*new, "--base", "other", status=2)["code"] == "not_a_base"
    assert releasing.refused(*new, "--base", "release/9", status=2)["code"] == "unknown_branch"
    releasing.git("switch", "-q", RELEASE)
    assert releasing.refused(*new, "--adopt")["code"] == "cannot_adopt"
    releasing.approve(releasing.wf("policy", "set", "ungoverned", "release/*"))
    assert releasing.try_commit({"src/app.py": "x\n"}).status == 1


def test_accepted_work_reaches_another_base_only_through_its_own(releasing):
    releasing.add_remote()
    releasing.git("push", "-q", "origin", RELEASE)
    task = releasing.accepted({"src/next.py": "1\n"})
    branch = releasing.branch
    releasing.git("switch", "-q", RELEASE)
    assert f"{task} is for main" in releasing.try_git("merge", "--no-ff", "--no-edit", branch).err
    releasing.git("merge", "--abort")
    releasing.wf("task", "merge", "--id", task)
    releasing.git("merge", "-q", "--no-edit", "main")  # as git-flow does
    releasing.git("push", "-q", "origin", RELEASE)
    assert releasing.try_git("push", "-f", "origin", f"{RELEASE}~1:{RELEASE}").status == 1


def test_a_standing_rule_leaves_another_base_to_a_person(releasing):
    releasing.approve(releasing.wf("policy", "standing", "add", "all", "--path", "**"))
    asked = releasing.wf("task", "new", "Fix", "--path", "src/**", "--base", RELEASE)
    assert (
        f"Outside the rule all: it lands on {RELEASE}"
        in asked["next"]["requiredHumanGate"]["shows"]
    )


def test_a_teammate_s_sync_finds_a_squash_on_a_release_branch(releasing):
    remote = releasing.add_remote()
    releasing.git("push", "-q", "origin", RELEASE)
    releasing.approve(releasing.wf("policy", "set", "landing", "forge"))
    task = hotfix(releasing)
    releasing.follow(until=("publish",))
    assert releasing.wf("task", "publish")["base"] == RELEASE
    bob, forge = member(remote, "bob"), Forge(remote)
    forge.git("switch", "-q", RELEASE)
    forge.git("merge", "-q", "--squash", f"origin/{releasing.branch}")
    forge.git("commit", "-qm", "Fix (#2)")
    forge.git("push", "-q")
    assert bob.wf("sync")["landed"] == [task] and task in remote.note(RELEASE)
