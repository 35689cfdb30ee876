"""`next` always has a way on."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from harness import Checkout
from scripted import Script, is_gone, until
from teamwork import Forge, member


def actions(answers):
    return [answer["action"] for answer in answers]


def follow_past_a_refusal(checkout, work=None):
    """A command that opens a repair Step exits 1, and `next` then goes on."""
    answer = checkout.follow(work, until=("merge", "idle"))[-1]
    assert "repair Step" in checkout.wf(*answer["command"][2:], status=1)["error"]["hint"]


@pytest.mark.parametrize("paths", [["src"], ["src", "index.txt"]])
def test_a_check_that_regenerates_a_tracked_file_on_the_new_base_opens_a_repair(plain, paths):
    plain.commit({"index.txt": "", "lib/keep": ""}), plain.init()
    step = {"paths": paths, "checks": ["cat lib/* > index.txt"]}
    task = plain.accepted(None, step)
    plain.git("switch", "-q", "main"), plain.merged({"lib/new": "new\n"}, "lib", title="Other")
    follow_past_a_refusal(plain)

    answers = plain.follow(lambda answer: {"index.txt": (plain.path / "index.txt").read_text()})
    assert actions(answers).count("approve") == (1 if "index.txt" in paths else 2)
    assert plain.show(task)["status"] == "merged" and plain.wf("verify", "--accepted")["ok"]


def test_what_a_check_left_outside_its_task_is_not_in_the_next_one_s_way(project):
    project.write({"src/mine.txt": "1\n"})
    project.started({"paths": ["lib"], "checks": ["touch src/report.out"]}, title="First")
    project.follow(lambda answer: {"lib/a": "1\n"})
    project.started(), project.commit({"src/a.py": "1\n"})
    message = project.refused("step", "complete")["message"]
    assert "src/mine.txt" in message and "report.out" not in message


def test_what_a_check_left_stays_overlooked_until_it_is_written_to(project):
    project.started({"paths": ["src"], "checks": ["touch src/report.out"]}, "src", "src")
    project.commit({"src/a": "1\n"}), project.wf("step", "complete"), project.wf("step", "start")
    (project.path / "src/report.out").chmod(0o600)
    project.commit({"src/b": "1\n"}), project.wf("step", "complete"), project.wf("step", "start")
    project.commit({"src/c": "1\n"}), project.write({"src/report.out": "mine now\n"})
    assert "src/report.out" in project.refused("step", "complete")["message"]


def test_a_repair_step_can_be_given_one_more_path(project):
    task = project.accepted()
    project.wf("task", "reopen"), project.wf("step", "start")
    assert "task plan --path" in project.try_commit({"setup.cfg": "more\n"}).err
    asked = project.wf("task", "plan", "--path", "setup.cfg")
    assert "+ A repair may also change: setup.cfg" in asked["next"]["requiredHumanGate"]["shows"]
    project.approve(asked)
    assert (
        project.wf("task", "plan", "--plan", "-", stdin=project.run("task", "export").out)["status"]
        == "in_progress"
    )
    project.follow(lambda answer: {"setup.cfg": "more\n"})
    assert project.show(task)["status"] == "merged" and project.wf("verify", "--accepted")["ok"]


def test_a_folder_that_the_base_renamed_is_put_to_a_person(project):
    task = project.accepted()
    project.git("switch", "-q", "main"), project.started(["src", "lib"], title="Rename")
    project.git("mv", "src", "lib"), project.git("commit", "-qm", "Rename")
    project.follow(record=project.next()["id"])
    follow_past_a_refusal(project)
    assert (
        "+ A repair may also change: lib/limit.py" in project.next()["requiredHumanGate"]["shows"]
    )
    project.follow(until=("work",))
    (
        project.try_git("merge", "main"),
        project.git("add", "-A"),
        project.git("commit", "-q", "--no-edit"),
    )
    project.follow()
    assert project.show(task)["status"] == "merged" and project.wf("verify", "--accepted")["ok"]


def test_an_editor_that_needs_a_terminal_is_not_started_without_one(project):
    project.authorized()
    assert (
        project.refused("task", "plan", "--edit", status=2, env={"GIT_EDITOR": "vi"})["code"]
        == "no_terminal"
    )


@pytest.mark.parametrize("how", ["reject", "reopen"])
def test_unattended_work_that_is_sent_back_gets_a_task_that_mends_it(project, how):
    Script(project)
    task = project.new_task(verify=["test -f src/a.py"])["id"]
    project.approve(project.wf("milestone", "new", "Night", "--unattended", "--task", task))
    project.follow(lambda answer: {"src/a.py": "wrong\n"}, until=["review"])
    project.wf("review", "run"), project.wf("task", "merge"), project.wf("milestone", "cancel")
    if how == "reject":
        project.wf("reject", project.code(), "--reason", "It is wrong")
    else:
        project.wf("task", "reopen", "--id", task, "--reason", "It is wrong")
    assert "was sent back" in json.dumps(project.wf("verify", "--accepted", status=1))

    answers = project.follow(lambda answer: {"src/a.py": "right\n"})
    assert (
        "It is wrong" in str(answers[0])
        and answers[-2]["id"] == task
        and "It is wrong" in str(answers[-2])
    )
    assert project.wf("verify", "--accepted")["ok"] and project.wf("doctor")["ok"]


def test_after_a_milestone_is_approved_in_the_chat_the_agent_is_told_to_start(project):
    asked = project.wf("milestone", "new", "Release", "--task", project.new_task()["id"])
    payload = {"cwd": str(project.path), "prompt": f"approve {project.code(asked)}"}
    told = json.loads(project.run("hook", "claude", "prompt", stdin=payload).out)[
        "hookSpecificOutput"
    ]
    assert "now says:\nstart_step" in told["additionalContext"]


@pytest.fixture
def pair(plain):
    """Two clones under `landing: forge`, and a Task that the first has planned."""
    remote = plain.add_remote()
    task = plain.init("--landing", "forge").new_task()["id"]
    plain.wf("sync")
    return plain, member(remote, "other"), Forge(remote), task


def test_plain_next_leaves_an_unauthorized_task_to_the_clone_that_planned_it(pair):
    one, other, _, task = pair
    assert (one.next()["action"], other.next()["action"]) == ("approve", "wait")
    assert other.next(task)["action"] == "approve"


@pytest.mark.parametrize("winner", [0, 1])
def test_two_clones_that_both_did_a_task_and_choose_one_version_finish_it(pair, winner):
    *clones, forge, task = pair
    for number, clone in enumerate(clones):
        clone.follow(
            lambda answer, number=number: {"src/a.py": f"{number}\n"},
            record=task,
            until=["publish"],
        )
    clones[0].wf("task", "publish"), clones[1].wf("sync", status=3), clones[0].wf("sync", status=3)
    for number, clone in enumerate(clones):
        clone.wf("resolve", "--take", "ours" if number == winner else "theirs")
    for _ in range(2):
        for clone in clones:
            assert clone.follow()[-1]["action"] == "wait"
            assert clone.wf("sync")["diverged"] == []

    forge.land(clones[winner].show(task)["branch"])
    assert (forge.path / "src/a.py").read_text() == f"{winner}\n"
    for clone in clones:
        clone.wf("sync")
        assert (
            clone.next()["action"] == "idle"
            and clone.wf("verify", "--accepted", "origin/main")["ok"]
        )


def test_two_tasks_with_one_branch_name_are_both_published(pair):
    one, other, _, _ = pair
    other.new_task()
    for clone, path in ((one, "src/a.py"), (other, "src/b.py")):
        clone.follow(lambda answer, path=path: {path: "1\n"}, until=["publish"])
    assert [clone.wf("task", "publish")["branch"] for clone in (one, other)] == [
        "task/rate-limiting",
        "task/rate-limiting-2",
    ]


@pytest.mark.parametrize("is_reopened", [False, True])
def test_a_suggestion_that_a_teammate_pushed_is_taken_in_and_judged(pair, is_reopened):
    one, _, forge, task = pair
    one.follow(lambda answer: {"src/a.py": "1\n"})
    forge.git("fetch", "-q"), forge.git("switch", "-q", "task/rate-limiting")
    suggestion = forge.commit({"src/a.py": "2\n"}, "Apply suggestion")
    forge.git("push", "-q"), forge.git("switch", "-q", "main")
    if is_reopened:
        one.wf("task", "reopen"), one.follow(lambda answer: {"src/b.py": "1\n"}, until=["publish"])

    assert one.wf("sync")["next"]["action"] == "refresh"
    assert actions(one.follow())[-4:] == ["review", "approve", "publish", "wait"]
    assert suggestion in one.show(task)["result"]["commits"]
    forge.land("task/rate-limiting")
    assert (
        one.wf("sync")["landed"] == [task] and one.wf("verify", "--accepted", "origin/main")["ok"]
    )


@pytest.mark.parametrize("is_amended", [False, True])
def test_a_branch_that_the_forge_rebased_is_followed(pair, is_amended):
    one, _, forge, task = pair
    one.follow(lambda answer: {"src/a.py": "1\n"})
    (
        one.git("switch", "-q", "main"),
        one.accepted({"docs/a": "1\n"}, "docs/**", title="Other"),
        one.wf("task", "publish"),
    )
    forge.land("task/other")
    forge.git("switch", "-q", "task/rate-limiting"), forge.git("rebase", "-q", "main")
    if is_amended:
        forge.commit({"src/b.py": "2\n"}, "Apply suggestion")
    forge.git("push", "-qf"), forge.git("switch", "-q", "main")

    one.wf("sync"), one.follow()
    assert one.wf("verify", "--accepted", "origin/main..origin/task/rate-limiting")["ok"]
    (
        forge.git("fetch", "-q"),
        forge.git("merge", "--no-ff", "--no-edit", "origin/task/rate-limiting"),
        forge.git("push"),
    )
    assert (
        one.wf("sync")["landed"] == [task] and one.wf("verify", "--accepted", "origin/main")["ok"]
    )


def test_a_suggestion_that_was_merged_before_the_author_synced_is_judged_and_then_done(pair):
    one, _, forge, task = pair
    one.follow(lambda answer: {"src/a.py": "1\n"})
    (
        forge.git("fetch", "-q"),
        forge.git("switch", "-q", "task/rate-limiting"),
        forge.commit({"src/a.py": "2\n"}),
    )
    (
        forge.git("push", "-q"),
        forge.git("switch", "-q", "main"),
        forge.git("merge", "--squash", "task/rate-limiting"),
    )
    forge.git("commit", "-qm", "Squashed"), forge.git("push", "-q")
    one.wf("sync"), one.follow()
    assert one.show(task)["status"] == "merged"


def test_a_step_starts_on_a_detached_head_as_in_a_host_s_own_worktree(project):
    hosts = project.add_worktree("hosts", "--detach")
    task = project.authorized()
    assert hosts.wf("step", "start")["worktree"] == str(hosts.path)
    hosts.wf("step", "pause"), hosts.git("switch", "-q", "--detach")
    hosts.follow(lambda answer: {"src/a.py": "1\n"})
    assert project.show(task)["status"] == "merged"


def test_a_takeover_keeps_the_commits_of_a_detached_head_on_a_branch(project):
    aside = project.wf("step", "start", "--worktree", "--id", project.authorized())["worktree"]
    project.git("worktree", "remove", aside), project.git("switch", "-q", "--detach")
    mine = project.commit({"mine": "1\n"}, hooks=False)
    assert project.wf(*project.next()["command"][2:])["next"]["action"] == "work"
    assert project.rev(f"detached-{mine[:12]}") == mine


def test_what_a_check_left_is_not_shelved_as_an_edit(project):
    task = project.started({"paths": ["src"], "checks": ["touch src/report.out"]}, "src")
    project.commit({"src/a": "1\n"}), project.wf("step", "complete"), project.wf("step", "start")
    project.wf("step", "pause"), project.started("lib", title="Other"), project.wf("step", "pause")
    project.wf("step", "start", "--id", task), project.commit({"src/b": "1\n"})
    assert project.wf("step", "complete")["status"] == "awaiting_review"


def test_the_main_worktree_merges_a_task_that_has_its_own(project):
    aside = Checkout(
        project.wf("step", "start", "--worktree", "--id", project.authorized())["worktree"]
    )
    aside.follow(lambda answer: {"src/a.py": "1\n"}, until=["merge"])
    assert actions(project.follow()) == ["merge", "idle"]


@pytest.mark.parametrize(
    "evidence",
    [
        "json.load raises on this",
        "`os.path.join` drops it",
        "request.json: is None",
        "net/http.Get leaks",
    ],
)
def test_a_finding_that_starts_with_a_dotted_name_cites_no_file(project, evidence):
    Script(
        project,
        f"c.update(status='NEEDS_REVISION', score=7, findings=[finding(evidence={evidence!r})])",
    )
    project.completed()
    assert project.wf("review", "run", "--panel")["verdict"] == "NEEDS_WORK"
    (
        project.wf("step", "start"),
        project.commit({"src/limit.py": "fixed\n"}),
        project.wf("step", "complete"),
    )
    assert project.wf("review", "respond", "--accept", "F1", "Fixed")["undecided"] == []


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGKILL])
def test_a_check_ends_with_the_command_that_runs_it(project, number):
    mark = project.path.with_name("pid")
    (
        project.started({"paths": ["src"], "checks": [f"echo $$ >{mark}; sleep 60"]}),
        project.commit({"src/a": "1"}),
    )
    with subprocess.Popen(["git-workflow", "step", "complete"], cwd=project.path) as tool:
        until(lambda: mark.exists() and mark.read_text())
        tool.send_signal(number)
    until(lambda: is_gone(int(mark.read_text())), 5)


def test_a_check_s_log_keeps_its_start_and_its_end_and_old_logs_go(project):
    logs = project.path / ".git/workflow/logs"
    logs.mkdir(), (logs / "20200101-000000-old.log").touch()
    os.utime(logs / "20200101-000000-old.log", (0, time.time() - 30 * 86400))
    check = "echo first; head -c 50000000 /dev/zero; echo last"
    project.completed({"notes.md": "x"}, {"paths": ["notes.md"], "checks": [check]})
    [log] = (file.read_bytes() for file in logs.iterdir())
    assert (
        len(log) < 3 << 20
        and log.startswith(b"first\n")
        and log.endswith(b"last\n")
        and b"left out" in log
    )


@pytest.mark.parametrize("value", ["-5", "0", "nan", "inf"])
def test_a_time_limit_must_be_a_number_above_zero(project, value):
    project.started({"paths": ["src"], "checks": ["true"]}), project.commit({"src/a": "1"})
    project.git("config", "workflow.checkTimeout", value)
    assert project.refused("step", "complete", status=2)["code"] == "invalid_config"


def run_after(project, preparation, *arguments, env=None):
    program = f"import sys\nfrom gitflow_state.__main__ import main\n{preparation}\nmain()"
    command, env = [sys.executable, "-c", program, *arguments], {**os.environ, **(env or {})}
    return subprocess.run(command, cwd=project.path, env=env, capture_output=True, text=True)


def test_the_project_s_own_modules_never_stand_in_for_the_tool_s_libraries(project):
    project.started({"paths": ["lib", "*.py"], "checks": ["python -c 'from click import MINE'"]})
    project.commit({"lib/click/__init__.py": "MINE = 1\n", "pydantic.py": ""})
    done = run_after(project, "", "step", "complete", env={"PYTHONPATH": "lib"})
    assert done.returncode == 0, done.stderr


def test_front_matter_is_read_without_the_c_part_of_pyyaml(project):
    project.write(
        {"../plan.md": "---\ntitle: From YAML\n---\n## Execution Boundary\n- src/app.py\n"}
    )
    done = run_after(
        project, "sys.modules['yaml._yaml'] = None", "task", "new", "--plan", "../plan.md"
    )
    assert "From YAML" in done.stdout, done.stderr


def test_windows_gets_a_plain_refusal(project):
    done = run_after(project, "sys.platform = 'win32'; sys.modules['fcntl'] = None", "init")
    assert (
        done.returncode == 4
        and "does not run on Windows" in done.stderr
        and "Traceback" not in done.stderr
    )
