"""Nothing of the user's is lost, and nothing that no one approved leaves the clone."""

import shutil
import signal
import subprocess
import sys
import time

import pytest
from harness import STATE, Checkout
from scripted import Script, team
from teamwork import member

SECRET = "hunter2-0f9e8d7c"


def everything_in(repository):
    """The content of every object."""
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, cwd=repository.path, capture_output=True).stdout.decode(
        errors="replace"
    )


@pytest.mark.parametrize("command", ["task merge", "step start --worktree", "step start"])
def test_a_worktree_that_is_out_of_sight_keeps_its_index(project, command):
    mine = project.add_worktree("mine")
    mine.stage({"notes.txt": "staged\n"})
    task = project.accepted() if command == "task merge" else project.authorized()
    if command == "step start":
        project.git("switch", "-q", "--orphan", "elsewhere")
    away = mine.path.rename(mine.path.with_name("away"))

    project.wf(*command.split(), "--id", task)

    away.rename(mine.path)
    assert mine.git("status", "--porcelain") == "A  notes.txt" and mine.branch == "mine"


def test_the_tool_s_own_moved_worktree_lets_go_of_its_branch_and_keeps_its_index(project):
    task = project.authorized()
    aside = Checkout(project.wf("step", "start", "--worktree")["worktree"])
    aside.stage({"src/half.py": "half\n"})
    away = aside.path.rename(aside.path.with_name("away"))

    project.wf("lease", "takeover", "--id", task)

    away.rename(aside.path)
    assert (
        aside.git("status", "--porcelain") == "A  src/half.py"
        and project.branch == "task/rate-limiting"
    )


def test_the_base_is_not_moved_under_a_worktree_that_is_out_of_sight(project):
    task = project.accepted()
    mine, before = project.add_worktree("mine", "--detach"), project.rev("main")
    mine.git("switch", "-q", "main")
    away = mine.path.rename(mine.path.with_name("away"))
    assert project.refused("task", "merge", "--id", task)["code"] == "base_out_of_sight"
    assert project.rev("main") == before
    away.rename(mine.path)
    assert project.wf("task", "merge", "--id", task)["status"] == "merged"


def test_a_merge_does_not_overwrite_an_ignored_file(project):
    aside = Checkout(
        project.wf("step", "start", "--worktree", "--id", project.authorized())["worktree"]
    )
    aside.commit({"src/local.cfg": "theirs\n"}), aside.wf("step", "complete")
    aside.approve(aside.wf("review", "submit", "--verdict", "APPROVED"))
    project.write({".git/info/exclude": "local.cfg\n", "src/local.cfg": "mine\n"})
    assert "src/local.cfg" in aside.refused("task", "merge")["message"]
    assert (project.path / "src/local.cfg").read_text() == "mine\n"


@pytest.mark.parametrize("answer", ["rejected", "unanswered", "approved but never committed"])
def test_an_exception_s_files_stay_here_until_they_are_approved_and_committed(project, answer):
    remote = project.add_remote()
    project.stage({".env": f"TOKEN={SECRET}\n"})
    gate = project.wf("allow", "--reason", "Settings")
    if answer == "rejected":
        project.wf("reject", project.code(gate), "--reason", "That is a secret")
    elif answer != "unanswered":
        project.approve(gate)
    project.wf("sync"), project.wf("state", "export", "../state.bundle")
    remote.git("fetch", "-q", project.path.with_name("state.bundle"), f"{STATE}:refs/exported")
    assert SECRET not in everything_in(remote)


def test_an_exception_that_removes_an_unapproved_secret_does_not_publish_it(project):
    remote = project.add_remote()
    project.commit({"setup.cfg": SECRET}, hooks=False), project.stage({"setup.cfg": "clean\n"})
    (
        project.approve(project.wf("allow", "--reason", "Remove it")),
        project.git("commit", "-qm", "Remove it"),
    )
    project.wf("sync")
    assert SECRET not in everything_in(remote) and "clean\n" in everything_in(remote)


def test_a_committed_exception_can_be_replayed_elsewhere_after_a_rebase_and_gc(project):
    remote = project.add_remote()
    project.wf("sync")
    other = member(remote, "other")
    for clone, line in ((other, "line 1\n"), (project, "line 20\n")):
        clone.stage({"setup.cfg": (clone.path / "setup.cfg").read_text().replace(line, "fixed\n")})
        clone.approve(clone.wf("allow", "--reason", "A typo")), clone.git("commit", "-qm", "Typo")
    other.wf("sync"), other.git("push", "-q")
    project.git("pull", "-q", "--rebase")
    project.git("reflog", "expire", "--expire=now", "--all"), project.git("gc", "-q", "--prune=now")
    project.wf("sync"), project.git("push", "-q")
    project.git("clone", "-q", "--no-local", remote.path, "../fresh")
    fresh = Checkout(project.path.with_name("fresh"))
    fresh.wf("sync", "--fetch-only")
    assert [row["covered"] for row in fresh.wf("verify", "--accepted")["commits"]] == [True, True]


@pytest.mark.parametrize(
    "branch, is_behind, is_pushed",
    [
        ("production", True, True),
        ("release/1.x", False, False),
        ("mine", True, False),
        ("ours", False, True),
    ],
)
def test_step_start_never_takes_a_branch_that_others_use_or_that_would_move(
    project, branch, is_behind, is_pushed
):
    project.add_remote(), project.merged()
    project.git("switch", "-qc", branch, "main^" if is_behind else "main")
    if is_pushed:
        project.git("push", "-q", "origin", branch)
    before = project.rev()
    project.started(title="More")
    assert project.branch == "task/more" and project.rev(branch) == before


@pytest.mark.parametrize("how", ["pause", "pause and switch", "block"])
def test_a_paused_task_s_edits_stay_with_it_and_return_as_they_were(project, how):
    remote = project.add_remote()
    project.write({"src/local.py": "mine\n"})
    first = project.started(title="First")
    project.stage({"src/staged.py": f"{SECRET}\n"})
    project.write({"src/app.py": "half done\n", "src/new.py": "new\n", "src/staged.py": "later\n"})
    status = project.git("status", "--porcelain")
    (
        project.wf("task", "block", "--reason", "Later")
        if how == "block"
        else project.wf("step", "pause")
    )
    if how == "pause and switch":
        project.git("switch", "-q", "main")

    second = project.wf("step", "start", "--id", project.authorized(title="Second"))
    assert (
        project.git("status", "--porcelain") == "?? src/local.py"
        and "shelved" in second["next"]["warnings"][0]
    )
    project.commit({"src/other.py": "other\n"}), project.wf("step", "pause"), project.wf("sync")
    project.git("gc", "-q", "--prune=now")

    if how == "block":
        project.approve(project.wf("task", "unblock", "--id", first))
    project.wf("step", "start", "--id", first)
    assert (
        "?? src/new.py" in status
        and project.git("status", "--porcelain") == status
        and project.git("stash", "list") == ""
    )
    assert (project.path / "src/app.py").read_text() == "half done\n" and project.git(
        "show", ":src/staged.py"
    ) == SECRET
    assert SECRET not in everything_in(remote)


def test_a_shelf_does_not_overwrite_a_file_that_is_ignored_by_now(project):
    first = project.started(title="First")
    (
        project.stage({"src/cfg.py": "old\n"}),
        project.wf("step", "pause"),
        project.started("tests/**", title="Second"),
    )
    (
        project.write({".git/info/exclude": "cfg.py\n", "src/cfg.py": "new\n"}),
        project.wf("step", "pause"),
    )
    assert "git stash list" in project.wf("step", "start", "--id", first)["next"]["warnings"][0]
    assert (project.path / "src/cfg.py").read_text() == "new\n" and project.git(
        "show", "stash@{0}:src/cfg.py"
    ) == "old"


def test_a_paused_task_s_edits_follow_it_into_a_worktree(project):
    task = project.started()
    (
        project.write({"src/app.py": "half done\n"}),
        project.wf("step", "pause"),
        project.git("switch", "-q", "main"),
    )
    aside = Checkout(project.wf("step", "start", "--worktree", "--id", task)["worktree"])
    assert (
        project.git("status", "--porcelain") == ""
        and (aside.path / "src/app.py").read_text() == "half done\n"
    )


def test_a_refused_switch_leaves_the_edits_where_they_were(project):
    other = project.started("lib/**", title="Other")
    project.commit({"lib/a": "1\n"}), project.wf("step", "pause"), project.started()
    project.write({"src/app.py": "half done\n", "lib/a": "mine\n"}), project.wf("step", "pause")
    assert project.refused("step", "start", "--id", other)["code"] == "switch_failed"
    assert (project.path / "src/app.py").read_text() == "half done\n"


def test_an_exception_that_was_committed_on_a_detached_head_shares_its_files(project):
    remote = project.add_remote()
    project.git("switch", "-q", "--detach"), project.stage({"src/app.py": "urgent fix\n"})
    (
        project.approve(project.wf("allow", "--reason", "Urgent")),
        project.git("commit", "-qm", "Fix"),
        project.wf("sync"),
    )
    assert "urgent fix" in everything_in(remote)


def test_only_secrets_are_masked(project):
    env = (
        "DB_PASSWORD=password\nPASS=postgres\nAPI_TOKEN='my long"
        " secret'\nSLACK_WEBHOOK_URL=https://h.example/T1\n"
    )
    project.write({".git/info/exclude": ".env\n", ".env": env})
    task = project.completed()
    told = "The password is postgres, src/postgres.py has my long secret and https://h.example/T1"
    finding = {"severity": "major", "summary": told, "evidence": "It does"}
    project.wf(
        "review",
        "submit",
        "--file",
        "-",
        stdin={"status": "FAIL", "report": "No", "findings": [finding]},
    )
    stored = project.show(project.show(task)["reviewId"])["rounds"][0]["findings"][0]["summary"]
    assert stored == "The password is [.env], src/postgres.py has [.env] and [.env]"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_what_the_user_changes_after_a_run_is_interrupted_is_not_committed(project, number):
    mark = project.path.with_name("once")
    body = f"""
        import os, time
        if worker == "implement-plan" and not os.path.exists("{mark}"):
            open("{mark}", "w").close()
            time.sleep(30)
    """
    team(project, body)
    task = project.authorized()
    command = [sys.executable, "-m", "gitflow_state", "run", "implement", "--id", task]
    with subprocess.Popen(command, cwd=project.path, stdout=subprocess.DEVNULL) as running:
        while not mark.exists() and running.poll() is None:
            time.sleep(0.02)
        running.send_signal(number)
    time.sleep(0.6)  # longer than a killed controller's last sign of life counts for
    project.write({"src/local_settings.py": SECRET, "src/app.py": "mine\n"})

    assert (
        "src/app.py" in project.wf("run", "implement", "--id", task, status=1)["error"]["message"]
    )
    project.git("restore", "src/app.py")
    assert project.wf("run", "implement", "--id", task)["status"] == "awaiting_final_acceptance"
    assert project.git("diff", "--name-only", "main") == "src/limit.py"


@pytest.mark.parametrize("is_shelved", [False, True])
def test_a_cancelled_task_s_paused_edits_go_to_the_stash(project, is_shelved):
    first = project.started(title="First")
    project.write({"src/app.py": "half done\n"}), project.wf("step", "pause")
    if is_shelved:
        project.started(title="Second")
    assert "git stash list" in project.wf("task", "cancel", "--id", first)["next"]["warnings"][0]
    assert project.git("show", "stash@{0}:src/app.py") == "half done"


@pytest.mark.parametrize("command", ["run cook Limit", "review run"])
def test_what_a_worker_writes_stays_in_the_clone(project, command):
    remote = project.add_remote()
    project.write({".git/info/exclude": ".env\n", ".env": f"API_TOKEN={SECRET}\n"})
    body = f"""
        c["report"] = "It holds quoted-data"
        if worker == "review-implement":
            c["findings"] = [finding("minor", "The token {SECRET} is weak",
                                     "src/app.py:3 has quoted-data")]
    """
    team(project, body)
    if command == "review run":
        project.completed()
    project.wf(*command.split()), project.follow(until=("merge",))
    project.wf("sync")

    assert SECRET not in everything_in(remote) and "quoted-data" not in everything_in(remote)
    review = project.wf("show")["reviewId"]
    assert (
        project.show(review)["rounds"][0]["findings"][0]["evidence"]
        == "src/app.py:3 has quoted-data"
    )
    theirs = member(remote, "other").show(review)["rounds"][0]["findings"][0]
    assert theirs["summary"] == "The token [.env] is weak" and theirs["evidence"].startswith(
        "src/app.py:3[kept"
    )


def test_an_answer_that_is_no_contract_stays_in_the_clone_too(project):
    remote = project.add_remote()
    Script(
        project,
        "c['findings'] = [finding()]; c['findings'][0]['confidence'] = '7'; c['score'] ="
        f" ['{SECRET}']",
    )
    project.completed(), project.wf("review", "run", status=1)
    Script(project, f"c.update(status='WAITING_USER', questions=['Is {SECRET} right?'])")
    project.follow(until=("review",)), project.wf("review", "run", status=1)
    project.wf("sync")
    assert SECRET not in everything_in(remote)


@pytest.mark.parametrize("is_started", [False, True])
def test_the_controller_commits_only_what_its_worker_changed(project, is_started):
    team(project)
    project.write({"src/local_settings.py": SECRET})
    task = project.started() if is_started else project.authorized()
    assert project.wf("run", "implement", "--id", task)["status"] == "awaiting_final_acceptance"
    assert project.git("diff", "--name-only", "main") == "src/limit.py"
    assert project.git("status", "--porcelain") == "?? src/local_settings.py"


def test_the_controller_commits_neither_the_user_s_edit_nor_their_file_that_a_worker_touched(
    project,
):
    team(project, "if worker == 'implement-plan': open('src/local_settings.py', 'a').write('more')")
    task = project.started()
    project.write({"src/local_settings.py": SECRET, "src/app.py": "mine\n"})
    assert (
        "src/app.py" in project.wf("run", "implement", "--id", task, status=1)["error"]["message"]
    )
    project.git("restore", "src/app.py")
    assert "src/local_settings.py" in project.wf("run", "implement", "--id", task)["stopped"]
    assert project.git("diff", "--name-only", "main") == "src/limit.py"


def test_a_lock_that_a_slow_git_holds_is_left(project, monkeypatch):
    monkeypatch.setattr("gitflow_state.git.locks.STALE_SECONDS", 0.2)
    command = ["git", "update-ref", "--stdin"]
    with subprocess.Popen(
        command, cwd=project.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as git:
        git.stdin.write(
            f"start\ncreate refs/heads/slow {project.rev()}\nverify {STATE}"
            f" {project.rev(STATE)}\nprepare\n"
        )
        git.stdin.flush()
        assert [git.stdout.readline(), git.stdout.readline()] == ["start: ok\n", "prepare: ok\n"]
        assert project.wf("doctor", "--repair", status=1)["faults"][0]["code"] == "lock_held"
        assert project.refused("task", "new", "X", status=4)["code"] == "ref_not_written"
        git.communicate("commit\n")
    assert git.returncode == 0 and project.rev("slow") == project.rev()


def test_a_copy_is_another_clone_and_never_touches_the_original(project):
    task = project.authorized()
    aside = Checkout(project.wf("step", "start", "--worktree")["worktree"])
    copy = Checkout(shutil.copytree(project.path, project.path.with_name("copy"), symlinks=True))
    assert "another clone" in copy.next(task)["why"]

    copy.wf("lease", "takeover", "--id", task), copy.wf("agent", "install", "claude")

    assert (
        copy.branch == aside.branch == "task/rate-limiting"
        and not (aside.path / ".claude").exists()
    )
    assert copy.show(task)["lease"]["clone"] != project.show(task)["lease"]["clone"]
    assert copy.next()["action"] == aside.next()["action"] == "work"


def test_a_moved_clone_is_the_same_clone(project):
    project.started()
    assert Checkout(project.path.rename(project.path.with_name("moved"))).next()["action"] == "work"


@pytest.fixture
def witnessed(plain):
    plain.at_terminal("init", "--no-light")
    return plain


def test_another_state_replaces_this_one_only_with_a_person_s_yes(witnessed, tmp_path):
    Checkout.create(tmp_path / "lax").init().wf("state", "export", tmp_path / "lax.bundle")
    importing = ("state", "import", tmp_path / "lax.bundle")
    assert witnessed.refused(*importing, status=3)["code"] == "unrelated_state"
    asked = witnessed.wf(*importing, "--join", status=1)
    assert "approval: from witnessed to relayed" in asked["error"]["message"]
    assert witnessed.refused("approve", witnessed.code(asked))["code"] == "approval_not_witnessed"
    assert witnessed.wf("policy", "show")["approval"] == "witnessed"

    assert witnessed.at_terminal(*importing, "--join").status == 0
    assert witnessed.wf("policy", "show")["approval"] == "relayed"


def test_an_unapproved_state_with_a_later_baseline_does_not_replace_an_approved_one(
    witnessed, tmp_path
):
    (
        witnessed.commit({"stray": "1\n"}, hooks=False),
        witnessed.git("clone", "-q", ".", tmp_path / "later"),
    )
    later = Checkout(tmp_path / "later")
    (
        later.wf("init", "--approval", "witnessed"),
        later.wf("state", "export", tmp_path / "later.bundle"),
    )
    assert (
        witnessed.refused("state", "import", tmp_path / "later.bundle", status=3)["code"]
        == "unrelated_state"
    )


@pytest.mark.parametrize("is_reopened", [False, True])
def test_accepted_work_is_cancelled_only_with_a_person_s_yes(witnessed, is_reopened):
    witnessed.at_terminal("task", "new", "Limit", "--path", "src", "--start")
    witnessed.commit({"src/a.py": "1\n"}), witnessed.wf("step", "complete")
    witnessed.at_terminal("review", "submit", "--verdict", "APPROVED")
    if is_reopened:
        witnessed.wf("task", "reopen")
    assert witnessed.refused("task", "cancel")["code"] == "gate_needs_person"
    witnessed.wf("reject", witnessed.code(), "--reason", "Keep it")
    assert witnessed.next()["action"] == ("start_step" if is_reopened else "merge")

    task = witnessed.wf("task", "cancel", status=1)["next"]["id"]
    witnessed.at_terminal("approve", witnessed.code())
    assert witnessed.show(task)["status"] == "cancelled"
