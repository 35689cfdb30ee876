import gc
import os
import pkgutil
import shutil
import sys
from importlib import import_module

import invariants
import pytest
from harness import GIT_CONFIG, Checkout

import gitflow_state
from gitflow_state.evidence import environment
from gitflow_state.git.repo import Repo
from gitflow_state.model.base import Model
from gitflow_state.state import local

# The user's settings, and the marks of a CI job or an agent host that may be running the tests.
FOREIGN = (
    "GIT_",
    "XDG_",
    "SSH_AUTH",
    "AI_AGENT",
    "CLAUDECODE",
    "CODEX_",
    "COPILOT_",
    "CURSOR_",
    "GEMINI_",
    "OPENCODE",
    "CI_",
    "GH_",
    "GITEA_",
    "GITHUB_",
    "GITLAB_",
    "WORKFLOW_",
)

# These play long histories, or start many programs. `tools/test -m long` runs them, and so does CI.
LONG = (
    "tests/actions/test_landing.py",
    "tests/actions/test_milestones.py",
    "tests/agenda/",
    "tests/audit/test_signed",
    "tests/cli/test_ci_recipes.py",
    "tests/cli/test_manual.py",
    "tests/cli/test_working_day.py",
    "tests/evidence/test_shortcuts.py",
    "tests/forge/",
    "tests/git/test_repositories.py",
    "tests/hosts/test_agent_install.py",
    "tests/pipeline/",
    "tests/sharing/",
    "tests/state/test_format.py",
    "tests/state/test_stored_state.py",
    "tests/store/",
    "tests/web/",
    "tests/wording/test_true_words.py",
    "tests/workers/test_review_run.py",
    "tests/workspace/test_nothing_lost.py",
    "tests/workspace/test_worktrees.py",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(LONG):
            item.add_marker("long")


@pytest.fixture(scope="session", autouse=True)
def warm():
    """The harness forks this process for each command, so what is loaded here is loaded once."""
    for module in pkgutil.walk_packages(gitflow_state.__path__, "gitflow_state."):
        if "mcp" not in module.name:
            import_module(module.name)
    models = [Model]
    for model in models:
        models += model.__subclasses__()
        model.model_rebuild()
    import_module("ulid")
    invariants.only_rules_change_records()
    invariants.other_clones_would_take_what_is_written()
    gc.freeze()  # so that a forked command does not copy these pages when it collects


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's configuration, or the repository that the tests run in."""
    for name in [name for name in os.environ if name.startswith(FOREIGN)]:
        monkeypatch.delenv(name)
    for name in environment.left_out(str(tmp_path)):  # a failing check would name them
        monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    (tmp_path / "home/.gitconfig").write_text(GIT_CONFIG + "[maintenance]\nauto = false\n")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_EDITOR", "true")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def off_path(monkeypatch):
    """Call it to take the tool off PATH."""
    return lambda: monkeypatch.setenv("PATH", "/usr/bin:/bin")


@pytest.fixture
def plain(tmp_path):
    """A repository before `init`."""
    return Checkout.create(tmp_path / "project")


@pytest.fixture
def project(tmp_path, tmp_path_factory):
    """A governed repository under the policy `relayed`, with its Knowledge Map approved.

    One `init` serves all.
    """
    original = tmp_path_factory.getbasetemp() / "governed"
    if not original.exists():
        Checkout.create(tmp_path / "original").init().path.rename(original)
    copy = Checkout(shutil.copytree(original, tmp_path / "project", symlinks=True))
    copy.git("update-index", "--refresh")
    with Repo(str(copy.path)) as repo:  # so that it is the same clone, and no copy of it
        os.remove(local.path(repo, "place"))
        local.name_clone(repo)
    return copy
