"""Landing through a forge, and what `verify` says of it afterwards."""

import pytest
from harness import STATE
from teamwork import NOTES, Forge, member

LINES = [f"line {number}\n" for number in range(1, 21)]


def app(**changed):
    return {
        "src/app.py": "".join(
            changed.get(f"_{number}", line) for number, line in enumerate(LINES, 1)
        )
    }


@pytest.fixture
def remote(plain):
    remote = plain.add_remote()
    plain.init("--landing", "forge")
    return remote


@pytest.fixture
def forge(remote):
    return Forge(remote)


@pytest.fixture
def published(plain, remote):
    """A Task of two commits, each with a hunk of its own, that waits for the forge."""
    task = plain.started()
    plain.commit(app(_2="two\n"))
    plain.commit(app(_2="two\n", _18="eighteen\n"))
    answers = plain.follow()
    assert [answer["action"] for answer in answers][-2:] == ["publish", "wait"]
    return task


def row(checkout, commit, *options, status=0):
    return checkout.wf("verify", f"{commit}^..{commit}", "--accepted", *options, status=status)[
        "commits"
    ][0]


def test_publish_pushes_the_branch_and_the_state_and_prints_a_pull_request(plain, remote):
    task = plain.completed(objective="Cap requests")
    assert plain.refused("task", "publish")["code"] == "wrong_status"
    plain.approve(plain.wf("review", "submit", "--verdict", "APPROVED"))

    text = plain.run("task", "publish").out

    assert task in text and "Cap requests" in text and "First push" in text
    assert (remote.rev(plain.branch), remote.rev(STATE)) == (plain.rev(), plain.rev(STATE))
    assert member(remote, "ci", "--fetch-only").wf(
        "verify", f"main..origin/{plain.branch}", "--accepted"
    )["ok"]


def test_a_squash_onto_a_moved_base_verifies_in_a_fresh_clone_after_gc(
    plain, remote, published, forge
):
    before = forge.others_commit(app(_10="ten\n"))
    squash = forge.land(plain.branch)
    after = forge.others_commit({"other.txt": "1\n"})
    remote.git("gc", "-q", "--prune=now")
    remote.git("clone", "-q", "--no-local", ".", remote.path.with_name("fresh"))
    fresh = type(remote)(remote.path.with_name("fresh"))
    assert fresh.try_git("cat-file", "-e", plain.rev("HEAD^{tree}")).status

    assert fresh.wf("sync", "--fetch-only")["landed"] == [published]

    assert row(fresh, squash)["records"] == [published] and "Accepted: Tester" in fresh.note(squash)
    rows = fresh.wf("verify", f"{before}^..{after}", status=1)["commits"]
    assert [row["commit"] for row in rows if row["covered"]] == [squash]
    assert all(
        fresh.try_git("notes", "--ref=workflow", "show", other).status for other in (before, after)
    )


def test_a_squash_that_differs_in_any_way_is_not_covered(plain, remote, published, forge):
    forge.others_commit(app(_10="ten\n"))
    accepted = {"_2": "two\n", "_10": "ten\n", "_18": "eighteen\n"}
    forge.git("fetch", "-q", "origin", f"{STATE}:{STATE}")
    variants = [
        ({}, 0),
        ({"_6": "line 6\nmore\n"}, 1),
        ({"_18": LINES[17]}, 1),
        ({"_2": "  two\n"}, 1),
    ]
    for variant, status in variants:
        forge.git("switch", "-q", "--detach", "main")
        assert row(forge, forge.commit(app(**{**accepted, **variant})), status=status)[
            "covered"
        ] is not bool(status)


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_sync_recognises_each_kind_of_landing_even_if_two_clones_do_so_at_once(
    plain, remote, published, forge, how
):
    ci = member(remote, "ci")
    moved = forge.others_commit({"other.txt": "1\n"})
    assert plain.wf("sync")["next"]["action"] == "wait"
    landed = forge.land(plain.branch, how)

    assert plain.wf("sync", "--fetch-only")["landed"] == ci.wf("sync")["landed"] == [published]
    assert plain.wf("sync")["next"]["action"] == "idle"

    assert plain.show(published)["landing"]["commit"] == landed
    assert "Accepted: Tester" in remote.note(landed) and remote.rev(NOTES) == plain.rev(NOTES)
    assert remote.wf("verify", f"{moved}..main", "--accepted")["ok"]


def test_refresh_recognises_a_squash_under_local_landing_too(project):
    forge = Forge(project.add_remote())
    task = project.accepted()
    project.wf("task", "publish")
    landed = forge.land(project.branch)
    project.git("fetch", "-q")

    assert project.wf("refresh")["status"] == "merged" and task in project.note(landed)


def test_a_task_merged_locally_can_still_be_published(project):
    remote = project.add_remote()
    task, forge = project.merged(), Forge(remote)

    landed = forge.land(project.wf("task", "publish", "--id", task)["branch"])

    assert row(remote, landed)["records"] == [task]


def test_changes_asked_for_on_the_pull_request_go_through_reopen(plain, remote, published, forge):
    forge.others_commit({"other.txt": "1\n"})
    plain.wf("task", "reopen", "--reason", "Rename it")
    plain.git("pull", "-q", "--rebase", "origin", "main")

    answers = plain.follow(lambda answer: {"src/limit.py": "1\n"})

    assert [answer["action"] for answer in answers] == [
        "start_step",
        "work",
        "review",
        "approve",
        "publish",
        "wait",
    ]
    assert remote.rev(plain.branch) == plain.rev()
    forge.land(plain.branch)
    assert plain.wf("sync")["landed"] == [published]


def test_publish_never_overwrites_what_someone_else_pushed(plain, remote, published, forge):
    forge.git("switch", "-q", plain.branch)
    theirs = forge.others_commit({"src/theirs.py": "1\n"})
    plain.git("-c", "core.hooksPath=/dev/null", "commit", "-q", "--amend", "-m", "Reworded")

    plain.wf("task", "publish", status=1)
    assert remote.rev(plain.branch) == theirs and (plain.path / "src/theirs.py").exists()
    assert plain.next()["step"]["title"] == "Repair"


def test_a_landing_that_differs_becomes_an_exception_gate_that_shows_the_difference(
    plain, remote, published, forge
):
    forge.others_commit({"other.txt": "1\n"})
    landed = forge.land(plain.branch, then={"src/extra.py": "added on the forge\n"})
    assert plain.wf("sync")["landed"] == []
    assert plain.refused("task", "merge", "--landed", "HEAD")["code"] == "not_on_base"
    assert plain.refused("task", "merge", "--landed", "main")["code"] == "not_a_landing"

    asked = plain.wf("task", "merge", "--landed", landed)

    shown = asked["next"]["requiredHumanGate"]["shows"]
    assert "+added on the forge" in shown and "+two" not in shown
    assert (
        plain.show(published)["status"] == "accepted"
        and not row(plain, landed, status=1)["covered"]
    )
    plain.approve(asked)
    plain.wf("sync")
    assert plain.show(published)["landing"]["how"] == "exception"
    assert row(member(remote, "fresh"), landed)["records"] == [asked["id"]]


def test_landed_needs_no_gate_for_the_same_change(plain, published, forge):
    landed = forge.land(plain.branch)
    plain.git("fetch", "-q")
    assert plain.wf("task", "merge", "--landed", landed)["status"] == "merged"


def test_pre_push_says_when_the_state_is_not_synced(plain, remote):
    plain.completed()
    assert "git workflow sync" in plain.try_git("push", "--dry-run", "origin", "HEAD").err
    plain.wf("sync")
    assert plain.try_git("push", "-q", "origin", "HEAD").text == ""


def test_a_shallow_clone_is_told_what_to_fetch(plain, remote, published, forge):
    forge.land(plain.branch)
    shallow = type(remote)(remote.path.with_name("shallow"))
    remote.git("clone", "-q", "--depth=1", remote.path.as_uri(), shallow.path)
    shallow.wf("sync", "--fetch-only")

    for commit_range in ("HEAD", "HEAD~..HEAD"):
        assert "git fetch --unshallow" in shallow.refused("verify", commit_range, status=4)["hint"]
    shallow.git("fetch", "-q", "--unshallow")
    assert shallow.wf("verify", "HEAD", "--accepted")["ok"]


def test_the_only_member_with_the_tool_is_never_refused_for_ordinary_teamwork(plain):
    upstream, fork = plain.add_remote("upstream"), plain.add_remote()
    plain.init("--landing", "forge")
    team = Forge(upstream)
    team.others_commit({"a.txt": "1\n"})
    plain.git("pull", "-q", "upstream", "main")
    plain.git("push", "-q", "origin", "main")  # syncing the fork

    first = plain.started()
    plain.commit({"src/one.py": "1\n"})
    team.others_commit({"b.txt": "1\n"})
    plain.git("pull", "-q", "--rebase", "upstream", "main")
    team.others_commit({"c.txt": "1\n"})
    plain.git("pull", "-q", "--no-rebase", "upstream", "main")
    plain.follow()
    beneath = plain.branch
    second = plain.started(title="Stacked")
    plain.git("merge", "-q", beneath)
    plain.commit({"src/two.py": "2\n"})
    plain.git("push", "-q", "origin", "HEAD")
    plain.follow(record=second)

    team.git("pull", "-q", "--no-rebase", "--no-ff", fork.path, beneath)
    team.git("push", "-q")
    assert plain.wf("sync")["landed"] == [first]
    plain.follow(record=second)
    assert fork.rev(plain.branch) == plain.rev() and plain.wf("verify", "--accepted")["ok"]


def test_merging_a_teammates_unlanded_branch_takes_one_allow(plain, remote, forge):
    forge.git("switch", "-qc", "theirs")
    for name in ("a.txt", "b.txt"):
        forge.commit({name: "1\n"})
    forge.git("push", "-q", "origin", "theirs")
    plain.started()
    plain.commit({"src/mine.py": "1\n"})
    plain.git("pull", "-q", "--no-rebase", "origin", "theirs")
    assert plain.try_git("push", "origin", "HEAD").status

    plain.approve(
        plain.wf("allow", "--commit", "origin/main..origin/theirs", "--reason", "Builds on it")
    )

    assert plain.follow()[-1]["action"] == "wait" and plain.wf("verify", "--accepted")["ok"]
