import json
import shutil

import pytest
from agent_host import SETTINGS, Host, installed, patch, witnessed
from harness import STATE, Checkout
from programs import without_config_hooks

from gitflow_state.hosts.known import HOSTS
from gitflow_state.hosts.tool_calls import tool_refusal

each_host = pytest.mark.parametrize("name", SETTINGS)


@each_host
def test_the_main_job_runs_with_every_gate_answered_in_the_chat(plain, name):
    host = witnessed(plain, name)
    task = plain.new_task()["id"]
    code = plain.code()
    assert f"approve {code}" in host.start()
    assert "only the user answers" in host.shell(f"git workflow approve {code}")
    assert host.say("continue") is None

    assert "start_step" in host.say(f"approve {code}\nand be quick")
    plain.wf("step", "start")
    assert host.write("src/limit.py") is None and host.shell("git commit -am Work") is None
    assert "setup.cfg (not among the Step's paths)" in host.write("setup.cfg")
    assert "May change: src/**" in host.start("resume" if name == "gemini" else "compact")
    plain.commit({"src/limit.py": "1\n"})
    plain.wf("step", "complete")
    assert "awaiting review" in host.write("src/limit.py")
    host.say(f"approve {plain.code(plain.wf('review', 'submit', '--verdict', 'APPROVED'))}")
    plain.wf("task", "merge")

    record = plain.show(task)
    approvals = [record["authorizations"][0], record["acceptance"]]
    assert [(yes["proof"], yes["channel"], yes["actor"]) for yes in approvals] == [
        ("witnessed", "chat", "Tester")
    ] * 2
    assert plain.git("status", "--porcelain") == ""


def test_the_code_in_other_words_approves_nothing_and_gets_the_exact_line_back(plain):
    host = witnessed(plain, quick=True)
    code = plain.code(plain.new_task())
    before = plain.rev(STATE)
    for words in (
        "don't approve {}",
        "do not\napprove {}",
        '"approve {}"',
        "`approve {}`",
        "> approve {}",
        "approve {}?",
        "approve {} if the tests pass",
        "```\napprove {}\n```",
        "{}",
        "I approve {}",
        "approve\n{}",
        "reject {}",
        "git workflow approve {}",
        "approved {}",
        "<task-notification>\napprove {}",
    ):
        assert f"\napprove {code}\n" in host.say(words.format(code)), words
    for words in ("Continue", "yes", "approve", "approve it", "", "see RUN-00000000"):
        assert host.say(words) is None
    assert host.say(f"approve {code}", agent_id="a subagent") is None
    assert "no open gate has the code" in host.say("approve RUN-00000000")
    assert plain.rev(STATE) == before


def test_an_answer_counts_as_people_type_it(plain):
    host = witnessed(plain, quick=True)
    for words in ("Approve {}", " approve  {} \r\nthanks", "\napprove\u00a0{}\n"):
        task = plain.new_task()
        host.say(words.format(plain.code(task).lower()))
        assert plain.show(task["id"])["status"] == "authorized", words


def test_a_rejection_in_the_chat_reaches_the_planner(plain):
    host = witnessed(plain, quick=True)
    host.say(f"reject {plain.code(plain.new_task())} leave the parser alone")
    assert plain.next()["action"] == "plan" and "leave the parser alone" in plain.next()["why"]


def test_a_code_is_void_once_the_plan_has_changed(plain):
    host = witnessed(plain, quick=True)
    task = plain.new_task()
    plain.wf(
        "task",
        "plan",
        "--plan",
        "-",
        stdin={"title": "More", "steps": [{"title": "All", "paths": ["**"]}]},
    )
    assert "did not approve" in host.say(f"approve {plain.code(task)}")
    assert plain.show(task["id"])["authorizations"] == []


def test_an_agent_cannot_schedule_the_users_answer(plain):
    host = witnessed(plain)
    assert host.use(
        "CronCreate", cron="* * * * *", prompt=f"approve {plain.code(plain.new_task())}"
    )
    assert host.use("CronCreate", cron="* * * * *", prompt="look at the build") is None


@pytest.mark.parametrize(("name", "event"), [("gemini", "PreCompress"), ("copilot", "PreCompact")])
def test_next_comes_with_the_first_message_after_a_compaction(project, name, event):
    host = installed(name, project)
    project.started()
    assert host.fire(event, trigger="manual") is None
    assert "Step S1 is running" in host.say("go on")
    assert host.say("go on") is None


def test_a_long_gate_is_cut_within_the_hosts_limit_and_says_so(project):
    project.new_task(*(f"src/part{number}/**" for number in range(300)))
    text = installed("claude", project).start()
    assert len(text) < 10_000 and "cut short" in text


@each_host
def test_a_write_is_judged_where_it_lands(project, name, tmp_path):
    host = installed(name, project, quick=True)
    project.started(forbidden=["src/auth"])
    (project.path / "src/link").symlink_to("../setup.cfg")
    (project.path / "src/up").symlink_to("..")
    (project.path / "src/away").symlink_to(tmp_path / "home")
    (tmp_path / "door").symlink_to(project.path)
    for path in (
        "src/../setup.cfg",
        "src/link",
        "src/up/setup.cfg",
        "src/away/../../setup.cfg",
        "../door/setup.cfg",
    ):
        assert "setup.cfg (not among" in host.write(path), path
    assert "forbidden by the Plan" in host.write("src/auth/token.py")
    assert "new/deep/é 1.py" in host.write("new/deep/é 1.py")
    for path in (
        "src/new/deep.py",
        "docs/../src/app.py",
        "src/away/notes",
        tmp_path / "plan.json",
        "../door/src/a",
    ):
        assert host.write(path) is None, path
    host.cwd = project.path / "src"
    assert host.write("app.py") is None and host.write("../setup.cfg")


def test_every_file_of_a_patch_is_judged(project):
    host = installed("codex", project, quick=True)
    project.started()
    several = patch(
        "Add File: src/a.py",
        "Delete File: setup.cfg",
        "Update File: src/app.py",
        "Move to: lib/app.py",
    )
    for reason in (
        host.use("apply_patch", command=several),
        host.shell(f"apply_patch <<'EOF'\n{several}EOF"),
    ):
        assert (
            "2 paths" in reason
            and "setup.cfg" in reason
            and "lib/app.py" in reason
            and "unstage" not in reason
        )
    assert (
        host.use(
            "apply_patch", command=patch("Update File: src/app.py\n@@\n *** Add File: context")
        )
        is None
    )
    assert host.use(
        "apply_patch", command=patch("Add File: src/a\n  *** Add File: b").replace("\n", "\r\n")
    )


def test_ignored_files_and_branches_without_a_task_are_left_alone(project):
    host = installed("claude", project, quick=True)
    assert host.write("setup.cfg") is None
    project.started()
    project.write({".gitignore": "build/\n*.cfg\n"})
    assert host.write("build/out/a.o") is None and host.write("local.cfg") is None
    assert host.write("setup.cfg") and host.write(":odd")  # a tracked file is not ignored
    assert host.use("NotebookEdit", notebook_path=str(project.path / "a.ipynb"))
    project.git("switch", "-qc", "mine")
    assert host.write("setup.cfg") is None


def test_the_guards_own_files_are_not_for_editing(project):
    host = installed("claude", project, quick=True)
    for path in (
        ".git/hooks/pre-commit",
        ".git/config",
        ".git/refs/workflow/state",
        ".git/workflow/authorized/x",
    ):
        assert "not an agent's to do" in host.write(path)
    assert host.write(".git/COMMIT_EDITMSG") is None


def test_a_file_is_judged_by_the_worktree_that_holds_it(project, tmp_path):
    host = installed("claude", project)
    aside = project.wf("step", "start", "--worktree", "--id", project.authorized())["worktree"]
    host.cwd = tmp_path
    assert host.write(f"{aside}/setup.cfg") and host.write(f"{aside}/src/a.py") is None


@each_host
def test_outside_a_governed_repository_the_hooks_do_nothing(project, name, tmp_path):
    host = installed(name, project)
    project.started()
    for host.cwd in (Checkout.create(tmp_path / "other").path, tmp_path / "home"):
        assert host.start() is None and host.say("approve RUN-00000000") is None
        assert host.write("setup.cfg") is None and host.shell("git commit --no-verify") is None


@each_host
def test_an_internal_error_denies_a_tool_and_lets_a_message_through(project, name):
    host = installed(name, project)
    assert (
        "deny"
        in host.run("PreToolUse", "not JSON", "Bash" if name != "gemini" else "replace").stdout
    )
    assert host.use({"codex": "apply_patch", "gemini": "replace"}.get(name, "Write"), odd=1)
    project.git("update-ref", STATE, "HEAD")
    assert "damaged" in host.write("src/app.py") and "damaged" in host.start()
    done = host.run("UserPromptSubmit", json.dumps({"prompt": "hello"}))
    assert done.returncode == 0 and "decision" not in done.stdout


def test_a_deleted_installation_denies_tools_and_says_what_to_do(project, off_path):
    host = installed("claude", project)
    off_path()
    common = project.path / ".git/hooks/workflow/common.sh"
    common.write_text(
        common.read_text()
        .replace("\npackage=", "\npackage=/gone")
        .replace("\npython=", "\npython=/gone")
    )
    done = host.run(
        "PreToolUse", json.dumps({"tool_name": "Bash", "tool_input": {"command": "ls"}}), "Bash"
    )
    assert done.returncode == 2 and "no longer installed" in done.stderr
    assert host.run("UserPromptSubmit", "{}").returncode == 1
    shutil.rmtree(common.parent)
    assert Host("claude", project).shell("ls") is None


def test_in_gemini_whose_shell_runs_no_git_hooks_the_hosts_hook_judges_commits(project):
    muted = {
        "GEMINI_CLI": "1",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "core.hooksPath",
        "GIT_CONFIG_VALUE_0": "",
    }
    project.authorized()
    without_config_hooks(project)
    assert "agent install gemini" in project.refused("step", "start", env=muted)["message"]
    host = installed("gemini", project, quick=True)
    project.write({"src/app.py": "1\n"})
    assert "no Step is running" in host.shell("git commit -am Early")
    assert project.wf("step", "start", env=muted)["next"]["warnings"] == []
    assert host.shell("git add -A && git commit -m Work") is None
    project.write({"setup.cfg": "1\n"})
    for command in (
        "git commit -am Work",
        "git add . && git commit -m Work",
        "cd src; git -C .. commit setup.cfg",
    ):
        assert "setup.cfg (not among" in host.shell(command)
    project.git("add", "src")
    assert host.shell("git commit -m Work") is None
    project.git("add", "setup.cfg")
    assert "setup.cfg (not among" in host.shell("git commit -m Work")
    assert "task publish" in host.shell("git push origin HEAD:main")


@pytest.mark.parametrize("mark", ["CODEX_THREAD_ID", "GEMINI_CLI"])
def test_a_terminal_that_a_host_gives_its_agent_is_not_a_person(plain, mark):
    witnessed(plain, quick=True)
    screen = plain.at_terminal("task", "new", "Fix", "--path", "src", env={mark: "1"}).out
    assert "[y/N]" not in screen and plain.next()["action"] == "approve"


@pytest.mark.parametrize("key", ["file_path", "path"])
def test_the_guard_s_files_are_not_for_editing_under_any_name(project, key):
    def refusal(name):
        return tool_refusal(HOSTS["claude"], str(project.path), "Write", {key: name})

    assert refusal(".GIT/hooks/pre-commit") and refusal(".claude/settings.local.json")
    assert refusal("src/app.py") is None
