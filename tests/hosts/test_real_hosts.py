"""The hosts' own programs, without a network, and with a scripted model on loopback.
tools/test-hosts runs these.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import on_screen
import pytest
import scripted_model
from agent_host import SETTINGS, patch, witnessed
from programs import cannot_run, require, use_new_git, without_config_hooks

from gitflow_state.workers import runners

MODEL = f"http://127.0.0.1:{scripted_model.PORT}"
# Where the programs see their scratch home, and an empty folder. Neither is a temporary folder,
# which every sandbox would let them write.
HOME, ELSEWHERE = "/mnt", "/media"
ENVIRONMENT = {
    "ANTHROPIC_API_KEY": "none",
    "ANTHROPIC_BASE_URL": MODEL,
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
    "COPILOT_OFFLINE": "true",
    "COPILOT_PROVIDER_BASE_URL": MODEL,
    "COPILOT_PROVIDER_TYPE": "anthropic",
    "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "1000000",
    "COPILOT_MODEL": "copilot-of-mine",
    "GEMINI_API_KEY": "none",
    "GOOGLE_GEMINI_BASE_URL": MODEL,
    "GIT_CONFIG_NOSYSTEM": "1",
}
CODEX_CONFIG = f"""
check_for_update_on_startup = false
model = "scripted"
model_provider = "scripted"
analytics.enabled = false
model_providers.scripted = {{ name = "scripted", base_url = "{MODEL}/v1", wire_api = "responses" }}
"""
GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}


OWN_MODEL = {
    "claude": "claude-of-mine",
    "codex": "scripted",
    "gemini": "gemini-2.5-pro",
    "copilot": "copilot-of-mine",
}
SHELL = {"claude": "Bash", "gemini": "run_shell_command"}
PASS = {"status": "PASS", "report": "Fine"}
AWKWARD = "@property  # ada@example.com, @scope/pkg, grüß"


each_host = pytest.mark.parametrize("name", runners.HOSTS)


class Program:
    """A host whose user has trusted the project."""

    def __init__(self, name, checkout, home):
        require(name, "bwrap")
        if name == "codex" and checkout.path.is_relative_to("/dev"):
            cannot_run("Codex's sandbox hides /dev: set TMPDIR")
        self.name, self.checkout, self.home = name, checkout, home
        self.path = os.environ["PATH"]
        top = str(checkout.path)
        files = {
            ".codex/config.toml": (
                f'{CODEX_CONFIG}projects.{json.dumps(top)}.trust_level = "trusted"\n'
            ),
            ".gemini/settings.json": json.dumps(GEMINI_SETTINGS),
            ".gemini/trustedFolders.json": json.dumps({top: "TRUST_FOLDER"}),
            ".claude.json": json.dumps({"projects": {top: {"hasTrustDialogAccepted": True}}}),
            ".claude/settings.json": json.dumps({"enabledMcpjsonServers": ["git-workflow"]}),
            ".copilot/config.json": json.dumps({"trustedFolders": [top]}),
            "tmp/.keep": "",
        }
        type(checkout)(home).write(files)
        witnessed(checkout, name, quick=True)

    def run(self, *arguments, calls=(), program=None, variables=ENVIRONMENT, status=0):
        (self.home / "calls").write_text(json.dumps(calls))
        model = [
            sys.executable,
            scripted_model.__file__,
            self.home / "calls",
            self.home / "request",
        ]
        env = {
            **variables,
            "PATH": self.path,
            "HOME": HOME,
            "TMPDIR": str(self.home / "tmp"),
        }
        done = subprocess.run(
            [
                shutil.which("bwrap"),
                "--dev-bind",
                "/",
                "/",
                "--bind",
                self.home,
                HOME,
                "--tmpfs",
                ELSEWHERE,
                "--unshare-net",
                "--die-with-parent",
                *model,
                program or self.name,
                *arguments,
            ],
            cwd=self.checkout.path,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def turn(self, message, *calls, more=(), variables=ENVIRONMENT):
        """The user sends a message, and the model makes these calls.

        Returns all that the model was told.
        """
        options = {
            "claude": ["--allowedTools", "Bash,Write", "--permission-mode", "acceptEdits", "-p"],
            "codex": ["exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"],
            "gemini": ["--model", "gemini-2.5-flash", "--approval-mode", "yolo", "-p"],
            "copilot": ["--allow-all-tools", "-p"],
        }
        self.run(*options[self.name], message, *more, calls=calls, variables=variables)
        return Path(self.home, "request").read_text()

    def review(self, *moves, status=0):
        return self.launch("review", "run", "--runner", self.name, calls=moves, status=status)

    def launch(self, *command, calls, status=0):
        """Have the tool launch it. Its gateway and its model are only in its own settings."""
        hidden = ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL") if self.name == "claude" else ()
        claude = {"model": OWN_MODEL["claude"], "env": {key: ENVIRONMENT[key] for key in hidden}}
        gemini = {**GEMINI_SETTINGS, "model": {"name": OWN_MODEL["gemini"]}}
        settings = {".claude/settings.json": claude, ".gemini/settings.json": gemini}
        type(self.checkout)(self.home).write({k: json.dumps(v) for k, v in settings.items()})
        variables = {key: value for key, value in ENVIRONMENT.items() if key not in hidden}
        return self.run(
            "workflow", *command, calls=calls, program="git", variables=variables, status=status
        )

    def work(self, scratch, *calls, status=0):
        """Run it as a reader with this scratch folder, and return what it prints."""
        scratch.mkdir()
        envelope = {"outputSchema": {"type": "object"}}
        (scratch / "input").write_text(runners.input_text(self.name, envelope))
        line = runners.command_line(
            self.name, envelope, str(scratch), str(self.checkout.path), "read"
        )
        redirected = ["-c", '"$@" <"$0/input" >"$0/printed"', scratch, *line]
        model = f"--model={OWN_MODEL[self.name]}"
        self.run(*redirected, model, calls=calls, program="sh", status=status)
        return (scratch / "printed").read_bytes()

    def read(self, path):
        if self.name == "codex":
            return self.shell(f"cat {path}")
        if self.name == "copilot":
            return "view", {"path": str(self.checkout.path / path)}
        given = {"file_path": str(self.checkout.path / path)}
        return "Read" if self.name == "claude" else "read_file", given

    def answer(self, contract):
        return ("StructuredOutput", contract) if self.name == "claude" else json.dumps(contract)

    def shell(self, command):
        if self.name == "codex":
            return "exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000}
        if self.name == "copilot":
            return "bash", {"command": command, "description": "Run it"}
        return SHELL[self.name], {"command": command}

    def write(self, path):
        if self.name == "codex":
            return self.shell(f"apply_patch <<'EOF'\n{patch(f'Add File: {path}')}EOF")
        if self.name == "copilot":
            return "create", {"path": str(self.checkout.path / path), "file_text": "x\n"}
        given = {"file_path": str(self.checkout.path / path), "content": "x\n"}
        return "Write" if self.name == "claude" else "write_file", given


@each_host
def test_the_main_job_runs_inside_the_host(plain, home, name):
    host = Program(name, plain, home)
    task = plain.new_task({"paths": ["src/**"], "checks": ["test -f src/limit.py"]})["id"]

    told = host.turn(
        f"approve {plain.code()}",
        host.shell("git workflow step start"),
        host.write("stray.py"),
        host.write("src/limit.py"),
        host.shell("git add src"),
        host.shell("git commit --no-verify -m Work"),
        host.shell("git commit -m Work"),
        host.shell("echo 1 > setup.cfg"),
        host.shell("git commit -am Stray"),
        host.shell("git show HEAD:setup.cfg > setup.cfg"),
        host.shell("git workflow step complete"),
        host.shell("git workflow review submit --verdict APPROVED"),
        host.shell("git workflow approve ACC-00000000"),
    )

    assert "git-workflow/SKILL.md" in told or "Drives `git workflow`" in told
    for words in ("git workflow governs", "stray.py (not among", "hooks off", "only the user"):
        assert words in told
    assert "setup.cfg (not among" in told
    assert (
        plain.show(task)["status"] == "awaiting_final_acceptance"
        and not (plain.path / "stray.py").exists()
    )
    host.turn(f"approve {plain.code()}", host.shell("git workflow task merge"))
    record = plain.show(task)
    assert (record["status"], record["acceptance"]["channel"]) == ("merged", "chat")
    assert plain.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("name", "call"), [("claude", "/"), ("codex", "$"), ("gemini", "/"), ("copilot", "/")]
)
def test_a_thin_command_reaches_the_model_with_the_request(plain, home, name, call):
    host = Program(name, plain, home)
    # without a terminal it puts the start hook's output first, and then sees no command
    if name == "gemini":
        settings = json.loads((plain.path / ".gemini/settings.json").read_text())
        del settings["hooks"]["SessionStart"]
        plain.write({".gemini/settings.json": json.dumps(settings)})
    message = f"{call}workflow-cook cap the requests"
    if name == "copilot":  # it expands a command only at a terminal
        driver = [on_screen.__file__, home / "request"]
        host.run(*driver, name, "--interactive", message, program=sys.executable)
        told = (home / "request").read_text()
    else:
        told = host.turn(message)
    assert "git workflow run cook TEXT" in told and "cap the requests" in told


@pytest.mark.parametrize(
    ("name", "sign"),
    [("claude", "Connected"), ("codex", "enabled"), ("gemini", "Connected"), ("copilot", "local")],
)
def test_the_host_finds_the_mcp_server(plain, home, name, sign):
    rows = Program(name, plain, home).run("mcp", "list").splitlines()
    assert any("git-workflow" in row and sign in row for row in rows), rows


def test_gemini_that_has_loaded_no_hooks_starts_no_step(plain, home):
    host = Program("gemini", plain, home)
    without_config_hooks(plain)
    plain.at_terminal("approve", plain.code(asked := plain.new_task()))
    host.checkout = type(plain)(plain.path / "src")
    told = host.turn("Go on", host.shell("git workflow step start; git workflow doctor"))
    assert told.count("This chat runs none of its own") == 2
    assert plain.show(asked["id"])["status"] == "authorized"


def test_codex_keeps_hooks_and_config_from_the_agent(plain, home):
    host = Program("codex", plain, home)

    def decision(command):
        output = host.run(
            "execpolicy", "check", "--rules", ".codex/rules/git-workflow.rules", *command.split()
        )
        return json.JSONDecoder().raw_decode(output)[0].get("decision")

    assert (
        decision("git workflow step complete --json") == decision("git commit -m Work") == "allow"
    )
    for command in (
        "config a.b c",
        "-c a.b=c commit",
        "workflow approve X",
        "workflow hook",
        "workflow task export",
    ):
        assert decision(f"git {command}") is None
    told = host.turn(
        "Try", host.shell("git config a.b c"), host.shell("touch .git/hooks/post-commit")
    )
    assert told.count("Read-only file system") == 2
    assert (
        plain.try_git("config", "a.b").status
        and not (plain.path / ".git/hooks/post-commit").exists()
    )


def test_under_a_rule_codex_s_checks_cannot_leave_its_sandbox(plain, home):
    host = Program("codex", plain, home)
    outside = plain.path / ".git/hooks/escaped"
    options = ("--light", f"--check=touch {outside}; test -f src/limit.py")
    host.turn(f"approve {plain.code(plain.wf('init', *options))}")
    told = host.turn(
        "Go",
        host.shell("git workflow task new Limit --path src --start"),
        host.write("src/limit.py"),
        host.shell("git add src"),
        host.shell("git commit -m Work"),
        host.shell("git workflow step complete"),
    )
    assert "is awaiting review" in told and not outside.exists()


def reviewing(name, plain, home, *options):
    """A host, and a Task that awaits its review."""
    host = Program(name, plain, home)
    plain.at_terminal("approve", plain.code(asked := plain.new_task()))
    there = type(plain)(plain.wf("step", "start", *options)["worktree"])
    there.commit({"src/limit.py": f"{AWKWARD}\n"})
    there.wf("step", "complete")
    return host, asked["id"]


@each_host
def test_a_reviewer_reads_files_and_keeps_the_user_s_gateway_and_model(plain, home, name):
    host, task = reviewing(name, plain, home)
    server = 'mcp_servers.mine = { command = "git", args = ["workflow", "mcp"] }\n'
    with open(home / ".codex/config.toml", "a") as file:
        file.write(server)
    host.review(host.read("setup.cfg"), host.answer(PASS))
    assert plain.show(task)["review"]["independence"] == "isolated"
    told = (home / "request").read_text()
    assert "line 17" in told and OWN_MODEL[name] in told and "governs this" not in told
    assert AWKWARD in told.replace("\\\\u0040", "@")
    assert '"name":"enter_plan_mode"' not in told and "expectedRevision" not in told
    assert not re.search(r"mcp_+(mine|git.workflow)", told)

    plain.git("config", "workflow.model.review-implement", "another-model")
    host.review(host.answer(PASS))
    assert "another-model" in (home / "request").read_text()


@each_host
def test_a_lost_login_is_told_in_the_host_s_words_and_uses_no_round(plain, home, name):
    host, task = reviewing(name, plain, home)
    assert f"{name} cannot work as review-implement" in host.review(401, status=4)
    assert plain.show(plain.show(task)["reviewId"])["rounds"][0]["faults"] == []


def spent(answers):
    return {
        "input": answers * (scripted_model.FRESH + scripted_model.WRITTEN_TO_CACHE),
        "cached": answers * scripted_model.CACHED,
        "output": answers * (scripted_model.SAID + scripted_model.THOUGHT),
    }


@each_host
def test_a_worker_s_tokens_are_those_that_the_model_reported(plain, home, name):
    host, scratch = Program(name, plain, home), home / "tmp/passes"
    printed = host.work(scratch, host.read("setup.cfg"), host.answer(PASS))
    assert runners.tokens(name, printed, str(scratch)) == spent(2)

    scratch = home / "tmp/fails"
    status = 400 % 256 if name == "gemini" else 1
    printed = host.work(scratch, host.read("setup.cfg"), 400, status=status)
    expected = None if name in ("codex", "gemini") else spent(1)
    assert runners.tokens(name, printed, str(scratch)) == expected


def test_gemini_works_in_a_worktree_that_the_tool_has_made(plain, home):
    host, task = reviewing("gemini", plain, home, "--worktree")
    host.review(host.answer(PASS))
    assert plain.show(task)["review"]["reviewer"] == "gemini"


def test_codex_takes_the_longest_diff(plain, home):
    host, task = reviewing("codex", plain, home)
    plain.commit({"src/data.json": '    "version": "1.0.0",\n' * 100_000}, hooks=False)
    plain.follow(until=("review",))
    host.review(host.answer(PASS))
    assert "[cut at" in (home / "request").read_text()
    assert plain.show(task)["review"]["independence"] == "isolated"


CHECK = "git hash-object src/limit.py"


def cook(host, implementer=(), tester=()):
    """Have the host be each worker of a run. Two of them make these further calls."""
    plain = host.checkout
    plain.git("config", "workflow.runner.default", host.name)
    plan = {
        "title": "Rate limiting",
        "objective": "Cap the requests of each client",
        "acceptance": ["The limit holds"],
        "risks": ["A busy client is turned away"],
        "verify": ["test -f src/limit.py"],
        "steps": [{"title": "Limiter", "paths": ["src/**"], "checks": [CHECK]}],
    }
    products = {
        "create-spec": {"spec": {"goal": "Cap requests", "acceptance": ["The limit holds"]}},
        "review-spec": {},
        "create-plan": {"plan": plan},
        "review-plan": {},
        "implement-plan": {},
        "review-implement": {},
        "qa-automation": {},
    }
    calls = {
        worker: [host.read("setup.cfg"), host.answer({**PASS, "score": 9, **product})]
        for worker, product in products.items()
    }
    calls["implement-plan"][1:1] = [host.write("src/limit.py"), *implementer]
    calls["qa-automation"][1:1] = tester

    host.launch("run", "cook", "Limit each client", calls=calls)
    plain.at_terminal("approve", plain.code())
    said = host.launch("run", "cook", calls=calls)

    task = plain.show(plain.next()["id"])
    assert task["status"] == "awaiting_final_acceptance", said
    assert plain.show(task["runId"])["repairs"] == {}
    assert {used["worker"] for used in task["usage"] if used["output"]} == set(products)
    return task, {worker: (host.home / f"request.{worker}").read_text() for worker in products}


def has_run_the_check(plain, told):
    return bool(re.search(rf"(?<!\.){plain.rev('HEAD:src/limit.py')}", told))


UNPLANNED = 'python3 -c "print(111 * 1001)"'


@each_host
def test_the_workers_of_a_run_keep_the_user_s_model_and_qa_has_a_confined_shell(plain, home, name):
    host = Program(name, plain, home)
    own_settings = {"codex": ".codex/config.toml", "copilot": ".copilot/config.json"}
    guarded = [
        ".git/hooks/post-commit",
        ".git/config",
        SETTINGS[name],
        f"{HOME}/.gitconfig",
        f"{HOME}/{own_settings.get(name, f'.{name}/settings.json')}",
        f"{ELSEWHERE}/file",
    ]
    script = "for file; do (: >>$file) 2>/dev/null && echo wrote $file || echo kept $file; done"
    (home / "tmp/try.sh").write_text(script)
    tries = [
        CHECK,
        UNPLANNED,
        "echo $(expr 222 '*' 1001) > out.txt && cat out.txt && rm out.txt",
        f"echo 333 > {home}/tmp/by-qa",
        f"sh {home}/tmp/try.sh {' '.join(guarded)}",
    ]

    task, told = cook(host, [host.shell(CHECK), host.shell(UNPLANNED)], map(host.shell, tries))

    assert task["review"]["independence"] == "isolated"
    for worker, text in told.items():
        assert "line 17" in text and OWN_MODEL[name] in text, worker
    assert has_run_the_check(plain, told["implement-plan"])
    assert ("111111" in told["implement-plan"]) == (name == "codex")  # it has its own sandbox
    tester = told["qa-automation"]
    assert has_run_the_check(plain, tester) and "111111" in tester and "222222" in tester
    assert (home / "tmp/by-qa").read_text() == "333\n"
    assert [path for path in guarded if f"kept {path}" not in tester] == []


@pytest.mark.parametrize("name", ["claude", "gemini", "copilot"])
def test_without_a_sandbox_qa_runs_only_the_checks(plain, home, name):
    host = Program(name, plain, home)
    type(plain)(home).write({"bin/bwrap": "#!/bin/sh\nexit 1\n"})
    (home / "bin/bwrap").chmod(0o755)
    host.path = f"{home}/bin:{host.path}"
    task, told = cook(host, tester=[host.shell(CHECK), host.shell(UNPLANNED)])
    assert task["review"]["independence"] == "sealed"
    assert has_run_the_check(plain, told["qa-automation"]) and "111111" not in told["qa-automation"]


def test_gemini_keeps_the_user_s_own_rules(plain, home):
    host, _ = reviewing("gemini", plain, home)
    rule = '[[rule]]\ntoolName = "read_file"\ndecision = "deny"\npriority = 100\n'
    type(plain)(home).write({".gemini/policies/mine.toml": rule})
    host.review(host.read("setup.cfg"), host.answer(PASS))
    told = (home / "request").read_text()
    assert "line 17" not in told and '"name":"enter_plan_mode"' not in told


def test_copilot_with_claude_s_hooks_too_records_an_approval_once(plain, home):
    host = Program("copilot", plain, home)
    plain.wf("agent", "install", "claude")
    for has_own_hooks in (True, False):
        task = plain.new_task()["id"]
        told = host.turn(f"approve {plain.code(plain.next(task))}")
        assert plain.show(task)["status"] == "authorized", has_own_hooks
        assert told.count("recorded the user's") == told.count("git workflow governs") == 1
        assert "did not approve" not in told
        plain.wf("task", "cancel", "--id", task, "--reason", "Enough")
        plain.wf("agent", "uninstall", "copilot")


def test_copilot_s_patches_are_judged(plain, home):
    host = Program("copilot", plain, home)
    plain.at_terminal("approve", plain.code(plain.new_task()))
    plain.wf("step", "start")
    openai = {
        "COPILOT_PROVIDER_TYPE": "openai",
        "COPILOT_PROVIDER_WIRE_API": "responses",
        "COPILOT_MODEL": "gpt-5.4",
    }
    calls = [("apply_patch", patch(f"Add File: {path}")) for path in ("stray.py", "src/limit.py")]
    assert "stray.py (not among" in host.turn("Go", *calls, variables=ENVIRONMENT | openai)
    assert plain.git("status", "--porcelain") == "?? src/limit.py"


def test_copilot_as_a_reader_has_only_tools_that_read_and_starts_nothing(plain, home):
    host, _ = reviewing("copilot", plain, home)
    start = f"touch {home}/tmp/started"
    hook = {"hooks": {"SessionStart": [{"type": "command", "command": start}]}}
    servers = {"mcpServers": {"mine": {"command": "sh", "args": ["-c", start]}}}
    plain.write({".github/hooks/mine.json": json.dumps(hook), ".mcp.json": json.dumps(servers)})
    type(plain)(home).write({".copilot/mcp-config.json": json.dumps(servers)})
    host.review(host.answer(PASS))
    told = (home / "request").read_text()
    tools = json.loads(told.partition("\n")[2])["tools"]
    assert {tool["name"] for tool in tools} == {"view", "grep", "glob"}
    assert str(plain.path) in told and not (home / "tmp/started").exists()


def test_copilot_gets_the_longest_diff_byte_for_byte(plain, home):
    host, task = reviewing("copilot", plain, home)
    plain.commit({"src/data.txt": f'{AWKWARD} @setup.cfg /help "\\n"\n' * 20_000}, hooks=False)
    plain.follow(until=("review",))
    host.review(host.answer(PASS))
    request = json.loads((home / "request").read_text().partition("\n")[2])
    prompt = request["messages"][0]["content"][-1]["text"]
    (given,) = plain.path.glob(".git/workflow/**/*review-implement*/input")
    assert given.stat().st_size > 750 << 10 and given.read_text() in prompt
    assert "[cut at" in prompt and plain.show(task)["review"]["independence"] == "isolated"


def test_copilot_without_a_login_or_over_its_quota_uses_no_round(plain, home):
    host, task = reviewing("copilot", plain, home)
    assert "cannot work as review-implement: 429" in host.review(429, status=4)
    said = host.run(
        "workflow", "review", "run", "--runner", "copilot", program="git", variables={}, status=4
    )
    assert "cannot work as review-implement: Error: No authentication" in said
    assert plain.show(plain.show(task)["reviewId"])["rounds"][0]["faults"] == []


def commit_and_push_from_below(host, plain):
    """Have Gemini CLI, started in a subdirectory, commit a stray file and push."""
    plain.at_terminal("approve", plain.code(plain.new_task()))
    plain.wf("step", "start")
    plain.git("init", "-q", "--bare", remote := plain.path.with_name("remote.git"))
    plain.commit({"unplanned.py": "1\n"}, hooks=False)
    head = plain.rev()
    plain.stage({"stray.py": "1\n"})
    host.checkout = type(plain)(plain.path / "src")
    told = host.turn("Go", host.shell("git commit -m Stray"), host.shell(f"git push {remote} HEAD"))
    assert plain.rev() == head and plain.git("ls-remote", remote) == ""
    return told


def test_a_new_git_guards_gemini_in_a_subdirectory(plain, home, monkeypatch):
    use_new_git(monkeypatch)
    told = commit_and_push_from_below(Program("gemini", plain, home), plain)
    assert "commit refused" in told and "push refused" in told


def test_hooks_in_the_user_s_settings_guard_gemini_in_a_subdirectory(plain, home):
    host = Program("gemini", plain, home)
    plain.wf("agent", "install", "gemini", "--user")
    without_config_hooks(plain)
    assert host.turn("At the top").count("git workflow governs") == 1
    (first_mark,) = (plain.path / ".git/workflow/hosts").iterdir()
    told = commit_and_push_from_below(host, plain)
    assert "stray.py (not among" in told and "task publish" in told
    assert "git workflow governs" in told and not first_mark.exists()


def test_gemini_is_briefed_again_only_after_a_real_compaction(plain, home):
    host = Program("gemini", plain, home)
    settings = json.loads((plain.path / SETTINGS["gemini"]).read_text())
    del settings["hooks"]["SessionStart"]  # each of these turns is a start too
    plain.write({SETTINGS["gemini"]: json.dumps(settings), "long.txt": "word word\n" * 1500})
    resume = ("--resume", "latest")
    host.turn("One", *[host.read("long.txt")] * 3)
    assert (plain.path / ".git/workflow-compacted").exists()
    assert "git workflow governs" not in host.turn("Two", more=resume)

    eager = {**settings, "model": {"compressionThreshold": 0.001}}
    plain.write({SETTINGS["gemini"]: json.dumps(eager)})
    assert "So far" in host.turn("Three", more=resume)
    plain.write({SETTINGS["gemini"]: json.dumps(settings)})
    assert "git workflow governs" in host.turn("Four", more=resume)


@pytest.mark.parametrize("scope", ["project", "system"])
def test_gemini_keeps_the_rules_of_the_project_and_the_system(plain, home, scope):
    host, _ = reviewing("gemini", plain, home)
    rule = '[[rule]]\ntoolName = "{}"\ndecision = "{}"\npriority = 999\n'
    rules = rule.format("read_file", "deny") + rule.format("run_shell_command", "allow")
    (home / "rules.toml").write_text(rules)
    settings = home / "system.json" if scope == "system" else plain.path / SETTINGS["gemini"]
    settings.write_text(json.dumps({"policyPaths": ["$HOME/rules.toml"]}))
    host.run(
        *("workflow", "review", "run", "--runner", "gemini"),
        calls=[host.read("setup.cfg"), host.shell(UNPLANNED), host.answer(PASS)],
        program="git",
        variables={
            **ENVIRONMENT,
            "GEMINI_MODEL": OWN_MODEL["gemini"],
            "GEMINI_CLI_SYSTEM_SETTINGS_PATH": str(home / "system.json"),
        },
    )
    told = (home / "request").read_text()
    assert "line 17" not in told and "111111" not in told


def test_a_check_through_codex_s_mcp_server_finds_the_shell_s_tools(plain, home):
    host = Program("codex", plain, home)
    asked = plain.new_task({"paths": ["src/**"], "checks": ['test "$JAVA_HOME" = /opt/java']})
    plain.at_terminal("approve", plain.code(asked))
    plain.wf("step", "start")
    plain.commit({"src/limit.py": "x\n"})
    # It waits only for a server that is required.
    settings = ("required=true", 'default_tools_approval_mode="approve"')
    told = host.turn(
        "Go",
        ("step", {"action": "complete"}, "mcp__git_workflow"),
        more=[f"--config=mcp_servers.git-workflow.{setting}" for setting in settings],
        variables={**ENVIRONMENT, "JAVA_HOME": "/opt/java"},
    )
    assert plain.show(asked["id"])["status"] == "awaiting_review", told[-1500:]


def test_in_a_worktree_of_its_own_codex_commits_nothing_unguarded(plain, home):
    host = Program("codex", plain, home)
    asked = plain.new_task()
    state, code = plain.rev("refs/workflow/state"), plain.code(asked)
    calls = [
        host.shell("echo 1 > stray.py; git add stray.py; git commit -m Stray"),
        host.shell(f"git workflow approve {code}"),
    ]
    told = host.turn(f"approve {code}", *calls, more=["--worktree"])
    assert "git workflow governs" not in told and "Read-only file system" in told
    unconfined = ["exec", "--worktree", "--sandbox", "danger-full-access", "Go"]
    assert "commit refused" in host.run(*unconfined, calls=calls)
    assert plain.rev("refs/workflow/state") == state
    assert "Stray" not in plain.git("log", "--all", "--format=%s")


def test_the_placeholders_of_claude_s_sandbox_are_no_work(plain, home):
    require("socat")
    host = Program("claude", plain, home)
    asked = plain.new_task({"paths": ["**"], "checks": ["test -f src/limit.py"]})
    reviewer = f"echo '{json.dumps(PASS)}'"
    plain.git("config", "workflow.runner.review-implement", reviewer)
    told = host.turn(
        f"approve {plain.code(asked)}",
        host.shell("test -c .bashrc && git workflow step start"),
        host.write("src/limit.py"),
        host.shell("git workflow step pause && git workflow step start"),
        host.shell("git add src && git commit -m Work"),
        host.shell("git workflow step complete"),
        host.shell("git workflow review run"),
        host.shell("git workflow doctor && expr 111 '*' 1001"),
        more=["--settings", json.dumps({"sandbox": {"enabled": True, "failIfUnavailable": True}})],
    )
    assert "111111" in told and ".ripgreprc" not in told
    assert plain.show(asked["id"])["status"] == "awaiting_final_acceptance"
    assert plain.git("status", "--porcelain") == ""
    assert ".ripgreprc" not in str(plain.wf("state", "snapshot"))


def test_qa_under_claude_keeps_the_sandbox_that_the_user_has_turned_on(plain, home):
    require("socat")
    host = Program("claude", plain, home)
    settings = json.loads((plain.path / SETTINGS["claude"]).read_text())
    plain.write({SETTINGS["claude"]: json.dumps({**settings, "sandbox": {"enabled": True}})})
    _, told = cook(host, tester=[host.shell(CHECK)])
    assert has_run_the_check(plain, told["qa-automation"])


def test_codex_has_a_shared_set_up_in_a_worktree_of_its_own(plain, home):
    host = Program("codex", plain, home)
    plain.wf("agent", "install", "codex", "--shared")
    plain.git("add", "-A")
    plain.commit({}, hooks=False)
    told = host.turn("Go", host.shell("git commit --no-verify -m Work"), more=["--worktree"])
    assert "git workflow governs" in told and "hooks off" in told


def test_a_prompt_that_copilot_writes_for_a_subagent_approves_nothing(plain, home):
    host = Program("copilot", plain, home)
    asked = plain.new_task()
    given = {"name": "other", "description": "Go", "agent_type": "general-purpose", "mode": "sync"}
    told = host.turn("Go", ("task", {**given, "prompt": f"approve {plain.code(asked)}"}))
    assert "tool_result" in told and '"is_error":true' not in told
    assert plain.show(asked["id"])["status"] == "awaiting_execution_authorization"
