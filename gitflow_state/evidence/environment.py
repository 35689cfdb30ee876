"""The variables that a check gets. Those that steer a runner are the command's to set."""

import os
import re

from gitflow_state.git.process import detached_environment

_STEERING = re.compile(
    "|".join(
        [
            r"BASH_ENV|BASH_FUNC_.*|BASHOPTS|SHELLOPTS|CDPATH|ENV",
            r"PYTEST_(ADDOPTS|PLUGINS|DISABLE_PLUGIN_AUTOLOAD)",
            r"PYTHON(OPTIMIZE|WARNINGS|INSPECT)|COVERAGE_(RCFILE|PROCESS_START)",
            r"TOXENV|TOX_(SKIP_ENV|OVERRIDE|USER_CONFIG_FILE)|NOXSESSION|SKIP",
            r"NODE_(OPTIONS|PATH|TEST_CONTEXT)|MOCHA_OPTIONS|UPDATE_SNAPSHOTS?",
            r"(?i:npm_config_(script.shell|ignore.scripts|node.options|if.present|prefix))",
            r"(GNU)?MAKEFLAGS|MFLAGS|MAKEFILES|GOFLAGS",
            r"CARGO_TARGET_.*_RUNNER|INSTA_(UPDATE|FORCE_PASS)|NEXTEST_PROFILE",
            r"MAVEN_(ARGS|OPTS)|RUBYOPT|SPEC_OPTS|TESTOPTS|PERL5OPT",
        ]
    )
)


def for_checks(work_tree: str) -> dict[str, str]:
    kept = {
        name: value
        for name, value in detached_environment().items()
        if not _STEERING.fullmatch(name)
    }
    kept.pop("PYTEST_CURRENT_TEST", None)  # see `pytest_reports`
    folders = kept.pop("PYTHONPATH", "").split(os.pathsep)
    if harmless := [folder for folder in folders if folder and _is_harmless(folder, work_tree)]:
        kept["PYTHONPATH"] = os.pathsep.join(harmless)
    return kept


def left_out(work_tree: str) -> list[str]:
    """Name the variables that a check does not get as they are."""
    kept = for_checks(work_tree)
    given = detached_environment()
    given.pop("PYTEST_CURRENT_TEST", None)
    return sorted(name for name, value in given.items() if value and kept.get(name) != value)


def _is_harmless(folder: str, work_tree: str) -> bool:
    """Is a folder part of the work tree, or one that no one here can write to, such as Nix's?"""
    path = os.path.realpath(os.path.join(work_tree, folder))
    if f"{path}/".startswith(f"{os.path.realpath(work_tree)}/"):
        return True
    return os.path.exists(path) and not os.access(path, os.W_OK)
