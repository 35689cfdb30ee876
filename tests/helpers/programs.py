"""The programs that some tests need. tools/test-hosts installs them, and lets no such test skip."""

import os
import shutil
import subprocess

import pytest

from gitflow_state.guard import config_hooks, wiring


def cannot_run(reason):
    if os.environ.get("TEST_HOSTS_REQUIRED"):
        pytest.fail(reason)
    pytest.skip(reason)


def require(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        cannot_run(f"needs {' and '.join(missing)}")


def use_new_git(monkeypatch):
    """Put a Git that runs hooks from its configuration first on PATH."""
    if folder := os.environ.get("TEST_NEW_GIT"):
        monkeypatch.setenv("PATH", folder, prepend=os.pathsep)
    if "git hook list" not in subprocess.getoutput("git hook -h"):
        cannot_run("needs Git 2.54 or newer")


def without_config_hooks(checkout):
    """Leave the guard only its hook files, as an older Git does."""
    for hook in wiring.HOOKS:
        checkout.git("config", f"hook.{config_hooks.name(hook)}.enabled", "false")
