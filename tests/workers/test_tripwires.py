"""A setting that would start a command later is noticed, where no sandbox can guard it."""

import json

from gitflow_state.git.repo import Repo
from gitflow_state.hosts.known import HOSTS
from gitflow_state.workers import tripwires


def test_a_new_setting_a_replaced_link_and_a_new_server_trip_but_a_counter_does_not(project, home):
    (home / ".claude").mkdir()
    link, own = home / ".claude/settings.json", home / ".claude.json"
    link.symlink_to(home / ".gitconfig")
    with Repo(project.path) as repo:
        before = tripwires.lay(repo, HOSTS["claude"])
        own.write_text(json.dumps({"starts": 2, "projects": {"a": {"mcpServers": {}}}}))
        assert tripwires.lay(repo, HOSTS["claude"]) == before

        own.write_text(json.dumps({"projects": {"a": {"mcpServers": {"x": {"command": "x"}}}}}))
        link.unlink()
        link.write_text("{}")
        project.write({".mcp.json": "{}"})
        tripped = tripwires.tripped(before, tripwires.lay(repo, HOSTS["claude"]))
    assert set(tripped) == {str(path) for path in (project.path / ".mcp.json", link, own)}
