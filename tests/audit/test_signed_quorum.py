"""Peers, owners and keys that expire: no one lands a change alone."""

import time

import pytest
from teamwork import Signing, edit, make_key, needs_ssh

pytestmark = needs_ssh
PAYMENTS = {"src/payments/pay.py": "FEE = 1\n"}


@pytest.fixture
def team(plain, tmp_path):
    """Three approvers with a clone each. Ada's is the first."""
    keys = {name: make_key(tmp_path, name) for name in ("ada", "bob", "cy")}
    (tmp_path / "signers").write_text("".join(file.read_text() for _, file in keys.values()))
    remote = plain.add_remote()
    ada = Signing(plain, keys["ada"][0])
    ada.approve(ada.wf("init", "--approval", "signed", "--approvers", tmp_path / "signers"))
    ada.wf("sync")
    others = [Signing(remote.clone(f"{name}-clone"), keys[name][0]) for name in ("bob", "cy")]
    for name, clone in zip(keys, [ada, *others], strict=True):
        clone.git("config", "user.email", f"{name}@example.com")
        clone.git("config", "user.name", name)
        clone.wf("sync")
    return ada, *others


def pass_on(*clones):
    for clone in clones:
        clone.wf("sync")


def own(ada, *names, count=1):
    names = [f"{name}@example.com" for name in names]
    ada.approve(ada.wf("policy", "owners", "add", "/src/payments/", *names, "--count", count))


def review(clone, task, **options):
    approving = ("--verdict", "APPROVED", "--key", clone.key)
    return clone.wf("review", "submit", "--id", task, *approving, **options)


def test_the_author_alone_cannot_land_a_change_to_an_owned_path(team):
    ada, bob, _ = team
    own(ada, "ada", "bob")
    task = ada.completed(PAYMENTS)
    signed = ada.approve(ada.wf("review", "submit", "--verdict", "APPROVED"))
    assert signed["status"] == "awaiting_final_acceptance" and "bob@" in signed["stillNeeds"][0]
    assert ada.refused("approve", ada.code(), "--key", ada.key)["code"] == "already_signed"
    assert ada.refused("task", "merge")["code"] == "wrong_status"

    assert ada.approve(ada.wf("allow", "--commit", "HEAD"))["status"] == "awaiting_approval"
    assert ada.approve(ada.wf("policy", "set", "owners"))["stillNeeds"]
    assert ada.wf("policy", "show")["owners"]
    assert not ada.wf("verify", "--accepted", status=1)["ok"]

    pass_on(ada, bob)
    unseen = bob.refused("approve", bob.code(bob.next(task)), "--key", bob.key)
    assert unseen["code"] == "commits_missing"
    ada.wf("task", "publish", "--id", task), bob.wf("sync")
    assert bob.approve(bob.next(task))["status"] == "accepted"
    pass_on(bob, ada)
    ada.wf("task", "merge", "--id", task)
    assert "Accepted: ada@example.com and bob@example.com, signed" in ada.note("main")
    assert ada.wf("verify", "--accepted")["ok"]


def test_an_owner_who_gives_a_false_name_still_needs_a_second_key(team):
    ada, bob, _ = team
    own(ada, "ada", "bob")
    ada.git("config", "user.name", "someone")
    ada.git("config", "user.email", "someone@example.com")
    task = ada.new_task()["id"]
    pass_on(ada, bob)
    Signing(bob, ada.key).approve(bob.next(task))  # her key, in another clone
    pass_on(bob, ada)
    ada.follow(lambda _: PAYMENTS, until=("approve",))
    ada.wf("task", "publish"), bob.wf("sync")
    again = Signing(bob, ada.key).approve(bob.next(task))
    assert again["stillNeeds"] == ["the signature of a second approver"]


def test_an_owner_whose_commits_have_another_address_is_still_the_author(team):
    ada, bob, _ = team
    own(ada, "ada", "cy")
    ada.git("config", "user.email", "ada@users.example.com")
    task = ada.new_task()["id"]
    pass_on(ada, bob), bob.approve(bob.next(task)), pass_on(bob, ada)
    ada.follow(lambda _: PAYMENTS, until=("review",))
    asked = review(ada, task)
    assert "self-reviewed" in str(asked) and "cy@" in ada.approve(asked)["stillNeeds"][0]


def test_an_exception_s_author_is_the_one_whom_its_commits_name(team):
    ada, bob, cy = team
    own(ada, "ada", "bob")
    ada.commit(PAYMENTS, hooks=False), ada.git("push", "-q", "--no-verify", "origin", "HEAD:fix")
    for clone in team:
        clone.wf("sync"), clone.git("fetch", "-q")
    asked = cy.approve(cy.wf("allow", "--commit", "origin/fix"))["id"]
    pass_on(cy, ada)
    assert "(bob@example.com)" in ada.approve(ada.next(asked))["stillNeeds"][0]
    pass_on(ada, bob)
    assert bob.approve(bob.next(asked))["status"] == "approved"


def test_verify_goes_by_the_commits_where_a_record_hides_an_owned_path(team):
    ada, _, _ = team
    own(ada, "bob")
    task = ada.completed({**PAYMENTS, "src/other.py": "1\n"})

    def hide(record):
        record["work"]["stat"] = [one for one in record["work"]["stat"] if "other" in one["path"]]
        del record["work"]["owned"]

    edit(ada, task, hide)
    assert ada.approve(ada.wf("review", "submit", "--verdict", "APPROVED"))["status"] == "accepted"
    [row] = ada.wf("verify", "--accepted", status=1)["commits"]
    assert "owners of src/payments/pay.py" in row["reason"]


def test_two_owners_who_sign_at_the_same_time_both_count(team):
    ada, bob, cy = team
    own(ada, "bob", "cy", count=2)
    task = ada.completed(PAYMENTS)
    ada.wf("review", "submit", "--verdict", "APPROVED")
    ada.wf("task", "publish")
    pass_on(bob, cy)
    for owner in (bob, cy):
        assert owner.approve(owner.next(task))["stillNeeds"]
    pass_on(bob, cy, ada)
    assert ada.show(task)["status"] == "accepted" and ada.wf("verify", "--accepted")["ok"]


def test_a_path_s_only_owner_lands_their_own_change_with_someone_else_s_yes(team):
    ada, bob, _ = team
    own(ada, "ada")
    task = ada.completed(PAYMENTS)
    signed = ada.approve(ada.wf("review", "submit", "--verdict", "APPROVED"))
    assert signed["stillNeeds"] == ["someone other than the author"]
    ada.wf("task", "publish"), bob.wf("sync")
    assert bob.approve(bob.next(task))["status"] == "accepted"
    assert bob.wf("verify", "--accepted", f"origin/{ada.branch}")["ok"]


def test_work_from_before_a_path_had_owners_stays_covered(team):
    ada, _, _ = team
    ada.merged(PAYMENTS)
    own(ada, "bob")
    ada.merged({"src/free.py": "1\n"})
    assert ada.wf("verify", "--accepted")["ok"]


def test_a_peer_reviews_from_their_own_clone_and_the_author_cannot(team):
    ada, bob, _ = team
    ada.approve(ada.wf("policy", "set", "review", "peer"))
    task = ada.completed()
    assert "is its author" in review(ada, task, status=1)["error"]["message"]
    assert ada.refused("review", "submit", "--verdict", "APPROVED")["code"] == "review_not_by_peer"
    assert ada.next()["action"] == "wait"
    pass_on(ada, bob)
    assert review(bob, task, status=1)["error"]["code"] == "commits_missing"
    ada.wf("task", "publish")
    assert "peer's review" in bob.wf("sync")["waits"][0]
    assert bob.next(task)["action"] == "review"
    bob.approve(review(bob, task))
    pass_on(bob, ada)
    ada.follow()
    assert "Reviewed: bob@example.com, person, approved in round 1, signed\n" in ada.note("main")
    assert ada.wf("verify", "--reviewed")["ok"]


def test_no_one_signs_a_record_that_names_other_commits_than_it_shows(team):
    ada, bob, _ = team
    ada.approve(ada.wf("policy", "set", "review", "peer"))
    task = ada.completed()
    ada.wf("task", "publish")
    hidden = ada.commit({"src/hidden.py": "1\n"}, hooks=False)
    edit(ada, task, lambda record: record["work"]["commits"].append(hidden))
    pass_on(ada, bob)
    assert review(bob, task, status=1)["error"]["code"] == "record_untrue"


def test_verify_checks_a_review_s_signature(team):
    ada, bob, _ = team
    task = ada.completed()
    name = review(Signing(ada, bob.key), task)["review"]
    ada.approve()
    assert ada.wf("verify", "--accepted")["ok"]
    edit(ada, name, lambda record: record["rounds"][0].update(summary="Read with great care"))
    [row] = ada.wf("verify", "--accepted", status=1)["commits"]
    assert "its review is not signed by bob@example.com" in row["reason"]


@pytest.mark.parametrize(
    "setting",
    [("review", "peer"), ("acceptance", "forge")],
)
def test_a_policy_that_would_rest_on_mere_names_is_refused(project, setting):
    assert project.refused("policy", "set", *setting, status=2)["code"] == "invalid_policy"


def test_an_expired_key_neither_lands_work_nor_changes_the_policy_after_the_fact(team, tmp_path):
    ada, bob, _ = team
    signers = tmp_path / "signers"
    lasting, end = signers.read_text(), time.time() + 15
    limit = time.strftime("%Y%m%d%H%M%S", time.localtime(end))
    signers.write_text(
        lasting.replace("ada@example.com", f'ada@example.com valid-before="{limit}"')
    )
    ada.approve(ada.wf("policy", "set", "approvers", signers)), ada.wf("sync")
    ada.accepted()
    ada.approve(ada.wf("policy", "set", "merge", "squash"))  # as if its date were set back
    time.sleep(max(0, end + 1.5 - time.time()))
    assert ada.refused("task", "merge")["code"] == "key_expired"
    pass_on(bob, ada)
    assert "expired key of ada" in bob.refused("sync")["message"]


def test_a_key_that_expires_keeps_what_it_signed_and_cannot_backdate(plain, tmp_path):
    key, signers = make_key(tmp_path, "ada")
    name, public = signers.read_text().split(" ", 1)
    end = time.time() + 3600
    limit = time.strftime("%Y%m%d%H%M%S", time.localtime(end))
    signers.write_text(f'{name} valid-before="{limit}" {public}')
    ada = Signing(plain, key)
    ada.approve(ada.wf("init", "--approval", "signed", "--approvers", signers))
    ada.merged()
    late = ada.accepted({"src/late.py": "1\n"})

    # The same key as an approvers file has it once its day has passed.
    time.sleep(1)
    limit = time.strftime("%Y%m%d%H%M%S")
    signers.write_text(f'{name} valid-before="{limit}" {public}')
    time.sleep(1.1)
    assert ada.wf("verify", "main", "--accepted", "--approvers", signers)["ok"]
    outside = ("verify", "--accepted", "--approvers", signers)
    assert "expired" in ada.wf(*outside, "main..HEAD", status=1)["commits"][0]["reason"]
    ada.wf("task", "merge", "--id", late)
    failed = [row for row in ada.wf(*outside, status=1)["commits"] if not row["covered"]]
    assert [row["records"] for row in failed] == [[late]]
