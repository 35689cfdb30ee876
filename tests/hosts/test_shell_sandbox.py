"""The sandbox in which QA may run any command."""

import subprocess

import pytest
from harness import Checkout

from gitflow_state.git.repo import Repo
from gitflow_state.workers import sandbox


def test_in_a_linked_worktree_only_that_worktree_can_be_written(plain):
    plain.git("worktree", "add", "--detach", there := plain.path / "inner")
    with Repo(there) as repo:
        if sandbox.find(repo, "claude") is None:
            pytest.skip("needs a sandbox that works, and does not hide the repository")
        prefix = sandbox.find_for_shell(repo, "claude").prefix
    places = ["new", ".git", "../new", "../.git/config", "../.git/worktrees/inner/HEAD"]
    written = [
        place
        for place in places
        if subprocess.run([*prefix, "touch", place], cwd=there, capture_output=True).returncode == 0
    ]
    assert written == ["new"]


def test_a_sandbox_that_lets_git_s_directory_be_written_is_none(plain, home, monkeypatch):
    passes_all = '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n'
    Checkout(home).write({"bin/bwrap": passes_all})
    (home / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=":")
    with Repo(plain.path) as repo:
        assert sandbox.find(repo, "claude").leak
        assert sandbox.find_for_shell(repo, "claude") is None
