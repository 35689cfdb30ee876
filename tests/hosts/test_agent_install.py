import json
import re
import tomllib

import pytest
from agent_host import SETTINGS, Host, installed
from harness import STATE, Checkout

each_host = pytest.mark.parametrize("name", SETTINGS)
SKILLS = {
    "claude": ".claude/skills",
    "codex": ".agents/skills",
    "gemini": ".gemini/skills",
    "copilot": ".github/skills",
}
MINE = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint"}]}


def everything(checkout):
    """The work tree, and the files in .git that the set-up touches."""
    paths = [
        path
        for path in checkout.path.rglob("*")
        if ".git" not in path.relative_to(checkout.path).parts
    ]
    paths += [checkout.path / ".git/config", checkout.path / ".git/info/exclude"]
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in paths}


def commit_for_the_team(checkout):
    checkout.git("add", "-A")
    checkout.approve(checkout.wf("allow", "--reason", "Set the agents up"))
    checkout.git("commit", "-qm", "Set the agents up")


@each_host
def test_installing_leaves_the_status_clean_and_uninstalling_leaves_no_trace(project, name):
    before = everything(project)
    assert "Open a new chat" in project.run("agent", "install", name).out
    assert project.git("status", "--porcelain") == "" and project.wf("doctor")["ok"]
    assert project.git("config", "workflow.runner.review-implement") == name
    assert project.wf("agent", "install", name)["files"] == []
    project.wf("agent", "uninstall", name)
    assert everything(project) == before
    assert project.wf("agent", "uninstall", name)["files"] == []


@each_host
def test_the_skill_is_short_and_names_only_commands_that_exist(project, name):
    files = project.wf("agent", "install", name)["files"]
    skill = (project.path / SKILLS[name] / "git-workflow/SKILL.md").read_text()
    assert len(skill.split()) < 600 and skill.startswith("---\nname: git-workflow\ndescription: ")
    thin = [(project.path / path).read_text() for path in files if "/workflow-" in path]
    named = set(re.findall(r"`git workflow ([a-z ]+?)(?: --| [A-Z]|`)", "".join([skill, *thin])))
    assert named >= {
        "run spec",
        "run plan",
        "run implement",
        "run cook",
        "run debug",
        "review open",
    }
    assert [
        command for command in sorted(named) if project.run(*command.split(), "-h").status
    ] == []


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"model": "é", "hooks": {"PreToolUse": [MINE], "Stop": []}}),
        "\ufeff" + json.dumps({"env": {"A": "1"}}, indent="\t").replace("\n", "\r\n"),
        '{"hooks": {}}',
        "",
    ],
)
def test_existing_settings_are_merged_and_come_back_byte_for_byte(project, text):
    file = project.path / SETTINGS["claude"]
    file.parent.mkdir()
    file.write_bytes(text.encode())
    file.chmod(0o600)
    before = everything(project)
    project.wf("agent", "install", "claude")
    merged, mine = json.loads(file.read_bytes()), json.loads(text.encode() or "{}")
    assert all(merged[key] == mine[key] for key in mine.keys() - {"hooks"})
    assert merged["hooks"]["PreToolUse"][:-1] == mine.get("hooks", {}).get("PreToolUse", [])
    assert (b"\r\n\t" in file.read_bytes()) == ("\r\n" in text)
    project.wf("agent", "uninstall", "claude")
    assert everything(project) == before


def test_what_the_user_adds_later_outlives_uninstalling(project):
    host = installed("claude", project)
    settings = json.loads(host.settings.read_text())
    settings["hooks"]["SessionStart"][0]["hooks"] += MINE["hooks"]
    host.settings.write_text(json.dumps({**settings, "model": "mine"}))
    project.write({".claude/skills/mine/SKILL.md": "Mine\n"})
    project.git("config", "workflow.runner.review-plan", "codex")
    with open(project.path / ".git/info/exclude", "a") as exclude:
        exclude.write("/.claude\n")
    project.wf("agent", "uninstall", "claude")
    left = {"hooks": {"SessionStart": [{"hooks": MINE["hooks"]}]}, "model": "mine"}
    assert json.loads(host.settings.read_text()) == left
    assert [path.name for path in (project.path / ".claude/skills").iterdir()] == ["mine"]
    assert (
        project.git("config", "--get-regexp", "workflow.runner")
        == "workflow.runner.review-plan codex"
    )
    assert project.git("status", "--porcelain") == ""


def test_codexs_config_keeps_its_comments(project):
    text = '# mine\nmodel = "m"\n[mcp_servers.other]\ncommand = "x"'
    project.write({".codex/config.toml": text})
    project.wf("agent", "install", "codex")
    merged = (project.path / ".codex/config.toml").read_text()
    assert merged.startswith(text) and tomllib.loads(merged)["mcp_servers"].keys() == {
        "other",
        "git-workflow",
    }
    project.wf("agent", "uninstall", "codex")
    assert (project.path / ".codex/config.toml").read_text() == text


def test_a_server_that_the_user_registered_stays(project):
    project.write(
        {
            ".mcp.json": (
                '{"mcpServers": {"git-workflow": {"command": "git", "args": ["workflow", "mcp"]}}}'
            )
        }
    )
    before = everything(project)
    project.wf("agent", "install", "claude")
    project.wf("agent", "uninstall", "claude")
    assert everything(project) == before


def test_a_runner_that_is_set_stays(project):
    project.git("config", "workflow.runner.default", "./mine")
    project.wf("agent", "install", "claude")
    assert (
        project.git("config", "--get-regexp", "workflow.runner") == "workflow.runner.default ./mine"
    )


@pytest.mark.parametrize(
    ("name", "path", "data", "cause"),
    [
        ("claude", SETTINGS["claude"], b'{\n"a": 1,\n"b": }', "line 3"),
        ("claude", ".mcp.json", b"[]", "JSON object"),
        ("claude", SETTINGS["claude"], b'{"hooks": {"PreToolUse": {}}}', "hooks.PreToolUse"),
        ("claude", ".claude/skills/git-workflow/SKILL.md", b"Mine", "did not write it"),
        ("gemini", SETTINGS["gemini"], b"{\n// mine\n}", "line 2, column 1: a comment"),
        ("gemini", SETTINGS["gemini"], "{}".encode("utf-16"), "not UTF-8 at line 1"),
        ("codex", ".codex/config.toml", b"a = 1\nb =\n", "line 2"),
        ("codex", ".codex/config.toml", b"mcp_servers = {}\n", "inline"),
    ],
)
def test_a_file_that_cannot_be_merged_is_named_and_nothing_changes(plain, name, path, data, cause):
    plain.write({path: ""})
    (plain.path / path).write_bytes(data)
    before = everything(plain)
    for command in (("init", "--agent", name), ("agent", "install", name)):
        message = plain.refused(*command, status=2)["message"]
        assert path in message and cause in message
    assert everything(plain) == before and plain.try_git("rev-parse", "--verify", STATE).status


def test_a_tracked_file_changes_only_with_shared(plain):
    plain.commit({SETTINGS["gemini"]: "{}\n", ".mcp.json": "{}\n"})
    plain.init()
    assert "--shared" in plain.refused("agent", "install", "gemini", status=2)["hint"]
    assert any(
        ".mcp.json is tracked" in line for line in plain.wf("agent", "install", "claude")["setUp"]
    )
    assert plain.git("status", "--porcelain") == ""
    plain.wf("agent", "install", "gemini", "--shared")
    assert " M .gemini/settings.json" in plain.git("status", "--porcelain")
    plain.wf("agent", "uninstall", "gemini")
    assert plain.git("status", "--porcelain") == ""


def test_a_tracked_link_cannot_send_the_files_elsewhere(plain, home):
    (plain.path / ".claude").symlink_to(home)
    plain.git("add", ".claude")
    assert (
        "tracked link .claude" in plain.refused("agent", "install", "claude", status=2)["message"]
    )
    assert [path.name for path in home.iterdir()] == [".gitconfig"]


def test_skills_behind_a_link_leave_the_status_clean(plain):
    plain.commit({".agents/skills/mine/SKILL.md": "Mine\n", ".claude/notes": ""})
    (plain.path / ".claude/skills").symlink_to("../.agents/skills")
    plain.git("add", "-A")
    plain.git("commit", "-qm", "Link")
    plain.init("--agent", "claude", "--agent", "codex")
    assert plain.git("status", "--porcelain") == "" and plain.wf("doctor")["ok"]


@each_host
def test_a_shared_set_up_works_in_any_clone_and_does_nothing_without_the_tool(project, name):
    project.wf("agent", "install", name)
    project.wf("agent", "install", name, "--shared")
    assert not (project.path / SETTINGS["claude"]).exists()
    commit_for_the_team(project)
    assert project.try_git("grep", "-F", "-e", project.path, "-e", "python").status == 1
    theirs = project.clone("theirs")
    host = Host(name, theirs, SETTINGS[name].replace(".local", ""))
    assert host.start() is None and host.shell("git commit -n") is None
    theirs.init()
    assert "idle" in host.start() and theirs.wf("doctor")["ok"]
    assert "--shared" in theirs.wf("agent", "uninstall", name)["setUp"][0]
    theirs.wf("agent", "uninstall", name, "--shared")
    assert {line[:2] for line in theirs.git("status", "--porcelain").splitlines()} == {" D"}


def test_every_worktree_gets_the_set_up_and_loses_it_again(project):
    earlier = project.add_worktree("earlier", "--detach")
    project.wf("agent", "install", "claude")
    later = Checkout(
        project.wf("step", "start", "--worktree", "--id", project.authorized())["worktree"]
    )
    assert Host("claude", later).write("setup.cfg") and Host("claude", earlier).start()
    assert later.git("status", "--porcelain") == ""
    project.wf("uninstall")
    for checkout in (project, earlier, later):
        assert (
            not (checkout.path / ".claude").exists() and checkout.git("status", "--porcelain") == ""
        )


def test_doctor_notices_an_outdated_skill_and_repairs_it(project):
    project.wf("agent", "install", "codex")
    skill = project.path / ".agents/skills/git-workflow/SKILL.md"
    current = skill.read_text()
    skill.write_text(current.replace("## Gates", "## Older words"))
    (fault,) = project.wf("doctor", status=1)["faults"]
    assert (
        fault["lines"] == [".agents/skills/git-workflow/SKILL.md"]
        and "agent install codex" in fault["hint"]
    )
    assert project.wf("doctor", "--repair")["ok"] and skill.read_text() == current


def test_another_agent_gets_the_skill_and_the_server_and_hears_what_is_not_guarded(project):
    before = everything(project)
    said = " ".join(project.run("agent", "install", "generic").out.split())
    assert "approves nothing" in said and "unless it turns them off" in said
    assert (project.path / ".agents/skills/git-workflow/SKILL.md").exists()
    assert "git-workflow" in json.loads((project.path / ".mcp.json").read_text())["mcpServers"]
    assert project.git("status", "--porcelain") == "" and project.wf("doctor")["ok"]
    assert project.try_git("config", "workflow.runner.review-implement").out == ""
    assert project.run("review", "run", "--runner", "generic").status == 2
    project.wf("agent", "uninstall", "generic")
    assert everything(project) == before


@pytest.mark.parametrize(
    "pair", [("generic", "codex"), ("generic", "claude"), ("copilot", "claude")]
)
@pytest.mark.parametrize("goes", [0, 1])
def test_a_file_that_two_set_ups_need_goes_with_the_last(project, pair, goes):
    project.write({".mcp.json": '{"mcpServers":{"mine":{"command":"x"}}}'})
    before = everything(project)
    for name in pair:
        project.wf("agent", "install", name)
    project.wf("agent", "uninstall", pair[goes])
    stays = pair[1 - goes]
    assert project.wf("agent", "install", stays)["files"] == []
    assert project.git("status", "--porcelain", "--", ":!.mcp.json") == ""
    project.wf("agent", "uninstall", stays)
    assert everything(project) == before


def test_a_skill_that_the_team_shares_for_other_agents_is_no_set_up_for_codex(project):
    project.wf("agent", "install", "generic", "--shared")
    commit_for_the_team(project)
    assert project.wf("doctor")["ok"]
    assert project.wf("agent", "uninstall", "codex", "--shared")["files"] == []


RELEASED_SERVER = (
    '\n[mcp_servers.git-workflow]\ncommand = "git"\nargs = ["workflow", "mcp"]\n'
    "tool_timeout_sec = 3600\n"
)


@pytest.mark.parametrize("is_updated", [True, False])
def test_codex_s_server_as_the_last_release_wrote_it_is_updated_and_removed(project, is_updated):
    config = project.path / ".codex/config.toml"
    project.write({".codex/config.toml": "# mine\n"})
    project.wf("agent", "install", "codex")
    current = config.read_text()
    config.write_text(f"# mine\n{RELEASED_SERVER}")
    if is_updated:
        project.wf("agent", "install", "codex")
        assert config.read_text() == current and "VIRTUAL_ENV" in current
    project.wf("agent", "uninstall", "codex")
    assert config.read_text() == "# mine\n"


def test_the_user_s_own_settings_change_only_on_request_and_serve_one_clone(project, home):
    mine = '{\n  "theme": "dark"\n}\n'
    Checkout(home).write({".gemini/settings.json": mine})
    settings = home / ".gemini/settings.json"
    project.wf("agent", "install", "gemini")
    assert settings.read_text() == mine
    assert project.run("agent", "install", "claude", "--user").status == 2

    project.wf("agent", "install", "gemini", "--user")
    other = Checkout.create(project.path.with_name("other")).init()
    for folder, is_served in (
        (project.path / "src", True),
        (project.path, False),
        (other.path / "src", False),
    ):
        assert bool(Host("gemini", Checkout(folder), settings).start()) == is_served
    project.wf("uninstall")
    assert settings.read_text() == mine


def test_a_shared_set_up_is_not_hidden_by_a_personal_one_with_the_same_files(project):
    project.wf("agent", "install", "codex")
    project.wf("agent", "install", "generic", "--shared")
    assert ".agents/skills/git-workflow/SKILL.md" in project.git("status", "--short", "-uall")


@pytest.mark.parametrize("text", ["{}", '{"theme": "x", "l": [1,2]}'])
def test_a_moved_clone_notices_its_user_hooks_and_gives_the_settings_back(project, home, text):
    settings = home / ".gemini/settings.json"
    settings.parent.mkdir()
    settings.write_text(text)
    project.wf("agent", "install", "gemini", "--user", "--shared")
    assert "hooks/workflow/agent" not in settings.read_text()
    project.path = project.path.rename(project.path.with_name("moved"))
    assert "install gemini --user" in project.run("doctor").out
    project.wf("agent", "install", "gemini", "--user")
    assert "/project/" not in settings.read_text()
    project.wf("uninstall")
    assert settings.read_text() == text
