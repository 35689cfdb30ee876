"""The guard as hooks in the configuration of a new Git."""

import pytest
from programs import use_new_git, without_config_hooks

from gitflow_state.guard import wiring

MUTED = ("-c", "core.hooksPath=")


@pytest.fixture
def guarded(plain, monkeypatch):
    use_new_git(monkeypatch)
    return plain.init()


def managed(checkout, folder, text):
    checkout.git("config", "core.hooksPath", folder)
    folder.mkdir(parents=True)
    for hook in wiring.HOOKS:
        (folder / hook).write_text(f"#!/bin/sh\n{text(hook)}\n")
        (folder / hook).chmod(0o755)


def test_the_guard_holds_where_the_hooks_are_someone_else_s(guarded, home):
    managed(guarded, home / "hooks", lambda hook: f"echo {hook} >>{home}/ran")
    assert guarded.wf("doctor")["ok"]
    guarded.started()
    guarded.commit({"src/limit.py": "1\n"})
    assert (home / "ran").read_text().split()[-2:] == ["pre-commit", "prepare-commit-msg"]
    guarded.stage({"stray.py": "1\n"})
    for options in ((), ("--no-verify",)):
        done = guarded.try_git("commit", "-m", "Stray", *options)
        assert done.status and "stray.py (not among" in done.err
    guarded.commit({"stray.py": "1\n"}, hooks=False)
    guarded.git("init", "-q", "--bare", home / "remote.git")
    assert "push refused" in guarded.try_git("push", home / "remote.git", "HEAD").err


@pytest.mark.parametrize("has_lines", [False, True])
def test_the_guard_speaks_once_where_a_hook_file_calls_it(guarded, home, has_lines):
    if has_lines:
        managed(guarded, home / "hooks", wiring.line)
    guarded.started()
    assert guarded.try_commit({"stray.py": "1\n"}).err.count("commit refused") == 1
    assert guarded.try_git(*MUTED, "commit", "-m", "Stray").err.count("commit refused") == 1


def test_the_guard_is_off_where_neither_way_leads_to_it(guarded, home):
    managed(guarded, home / "early", lambda hook: f"exit 0\n{wiring.line(hook)}")
    assert "guard is off" in str(guarded.next()["warnings"])
    managed(guarded, home / "other", lambda hook: "true")
    assert guarded.next()["warnings"] == []
    without_config_hooks(guarded)
    assert "guard is off" in str(guarded.next()["warnings"])


def test_uninstalling_takes_the_hooks_out_of_the_configuration(guarded):
    assert "hook.git-workflow" in guarded.git("config", "--list")
    guarded.wf("uninstall")
    assert "hook." not in guarded.git("config", "--list")
