"""What is deterministic about speed: the processes and the imports of the hot commands.
tools/bench has the times.
"""

import json
import os
import subprocess
import sys

import pytest

# Reports, as the process ends, each module that the tool's own run imported.
PROBE = """
import sys
before = set(sys.modules)
from gitflow_state.__main__ import run
status = run(sys.argv[1:])
print(*set(sys.modules) - before, file=sys.stderr)
sys.exit(status)
"""
SLOW_TO_IMPORT = {"dataclasses", "hashlib", "pathlib", "subprocess", "tempfile", "typing"}


def cost(project, *arguments, stdin=""):
    """The Git commands that a run starts, and the top-level modules that it imports."""
    trace = project.path.with_name("trace")
    trace.write_text("")
    done = subprocess.run(
        [sys.executable, "-c", PROBE, *arguments],
        cwd=project.path,
        input=stdin,
        text=True,
        capture_output=True,
        env={**os.environ, "GIT_TRACE2_EVENT": str(trace)},
    )
    assert done.returncode == 0, done.stderr
    events = map(json.loads, trace.read_text().splitlines())
    return [e["name"] for e in events if e["event"] == "cmd_name"], {
        name.split(".")[0] for name in done.stderr.split()
    }


@pytest.fixture
def working(project):
    project.merged(), project.started("lib/**")
    project.commit({"lib/a": "a"}), project.stage({"lib/b": "b"})
    return project


def test_next_and_the_hooks_start_few_processes_and_import_only_the_cheap_standard_library(working):
    edit = {
        "cwd": str(working.path),
        "tool_name": "Edit",
        "tool_input": {"file_path": f"{working.path}/lib/a"},
    }
    prompt = {"cwd": str(working.path), "prompt": "Please carry on"}
    for arguments, payload, most in (
        (("next", "--json"), None, 4),
        (("next",), None, 4),
        (("hook", "pre-commit"), None, 4),
        (("hook", "claude", "tool"), edit, 3),
        (("hook", "claude", "prompt"), prompt, 0),
    ):
        commands, modules = cost(working, *arguments, stdin=json.dumps(payload))
        assert len(commands) <= most, (arguments, commands)
        assert (
            modules - sys.stdlib_module_names == {"gitflow_state"} and not modules & SLOW_TO_IMPORT
        ), arguments


def test_reads_do_not_load_the_models(working):
    for command in ("show", "status", "task list"):
        commands, modules = cost(working, *command.split())
        assert len(commands) <= 7 and not modules & {"pydantic_core", "dulwich"}, (
            command,
            commands,
        )


def test_a_write_for_a_script_loads_nothing_for_people(working):
    commands, modules = cost(working, "task", "new", "More", "--path", "src", "--json")
    assert len(commands) <= 6 and not modules & {
        "rich",
        "jinja2",
        "jsonschema",
        "markdown_it",
        "email",
    }, commands


def test_an_ordinary_commit_starts_python_once(working):
    log, common = working.path.with_name("starts"), working.path / ".git/hooks/workflow/common.sh"
    common.write_text(common.read_text().replace("judge() {", f"judge() {{\n\techo $1 >>{log}"))
    working.git("commit", "-qm", "Work")
    assert log.read_text() == "pre-commit\n"
