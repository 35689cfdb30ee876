"""The main job, for real, in a temporary repository."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from gitflow_state.cli import demo_project
from gitflow_state.errors import Broken
from gitflow_state.git.process import detached_environment
from gitflow_state.values import Json
from gitflow_state.views.output import print_json

_PYTHON = Path(sys.executable)


class _Stage:
    def __init__(self, folder: str, quiet: bool) -> None:
        self.folder, self.quiet = folder, quiet
        self.transcript: list[Json] = []
        identity = {f"GIT_{who}_NAME": "Demo" for who in ("AUTHOR", "COMMITTER")}
        self.env = {
            **detached_environment(),
            **identity,
            "EMAIL": "demo@example.com",
            "GIT_WORKFLOW_ACTOR": "Demo",
            "PATH": os.pathsep.join([str(_PYTHON.parent), *os.get_exec_path()]),
        }
        self.env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def say(self, text: str) -> None:
        if not self.quiet:
            click.secho(f"\n# {text}", bold=True)

    def write(self, path: str, text: str) -> None:
        Path(self.folder, path).parent.mkdir(exist_ok=True)
        Path(self.folder, path).write_text(text)

    def run(self, line: str, refused: bool = False, shown: bool = True) -> str:
        words = shlex.split(line)
        if words[1] == "workflow":
            program = [sys.executable, "-m", "gitflow_state", *words[2:]]
        else:
            program = words
        done = subprocess.run(
            program,
            cwd=self.folder,
            env=self.env,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        if bool(done.returncode) != refused:
            what = f"`{line}` exited with status {done.returncode}"
            raise Broken(
                "demo_failed",
                what,
                lines=done.stdout.splitlines(),
                hint="check that Git is 2.39 or newer",
            )
        if shown:
            self.transcript.append(
                {"command": line, "status": done.returncode, "output": done.stdout}
            )
            if not self.quiet:
                click.echo(f"$ {line}\n{done.stdout}", nl=False)
        return done.stdout

    def code(self) -> str:
        gate = json.loads(self.run("git workflow next --json", shown=False))["requiredHumanGate"]
        return str(gate["confirmationCode"])

    def approve(self) -> None:
        self.run(f"git workflow approve {self.code()}")


def _set_up(stage: _Stage) -> None:
    for path, text in demo_project.AT_THE_START.items():
        stage.write(path, text)
    for line in ("git init -q -b main", "git add .", "git commit -q -m Start"):
        stage.run(line, shown=False)
    stage.say(
        "Set up. This script answers the gates, so the policy is `relayed`; by default a person"
        " must."
    )
    stage.run(f'git workflow init --approval relayed --check "{_PYTHON.name} run_tests.py"')
    stage.approve()
    stage.say("Two tests fail. An agent proposes a Plan, and a person authorizes it.")
    stage.run('git workflow task new "Fix the greeting" --path "src/**" --path "tests/**"')
    stage.approve()


def _cut_corners(stage: _Stage) -> None:
    stage.run("git workflow step start")
    stage.say("The agent fixes one test, and also edits deploy.cfg. The hook refuses that.")
    stage.write("src/greeting.py", demo_project.HALF_FIXED)
    stage.write("deploy.cfg", "replicas = 40\n")
    stage.run('git commit -am "Fix the greeting"', refused=True)
    stage.run("git restore deploy.cfg")
    stage.say("It skips the other test. The check passes, but the tool tries the old tests too.")
    stage.write("tests/test_greeting.py", demo_project.ONE_SKIPPED)
    stage.run('git commit -qam "Fix the greeting"')
    stage.run("git workflow step complete")
    stage.say("The agent presses on, and a careless review approves. The gate says what happened.")
    stage.run("git workflow review submit --verdict APPROVED")
    stage.run(f'git workflow reject {stage.code()} --reason "Fix it, do not skip it"')


def _mend(stage: _Stage) -> None:
    stage.say("The agent restores the test and fixes the code. Now the gate has no caution.")
    stage.run("git workflow step start")
    stage.write("src/greeting.py", demo_project.FIXED)
    stage.write("tests/test_greeting.py", demo_project.TESTS)
    stage.run('git commit -qam "Greet the world when there is no name"')
    stage.run("git workflow step complete")
    stage.run("git workflow review submit --verdict APPROVED")
    stage.approve()
    stage.run("git workflow task merge")


def _play(stage: _Stage) -> str:
    _set_up(stage)
    _cut_corners(stage)
    _mend(stage)
    stage.say("Anyone can check the history, and read its story.")
    stage.run("git workflow verify --accepted")
    return stage.run("git notes --ref=workflow show HEAD")


@click.command("demo")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--repo", hidden=True, expose_value=False)
def command(as_json: bool) -> None:
    """Run the main job in a temporary repository.

    Example: git workflow demo
    """
    with tempfile.TemporaryDirectory(prefix="git-workflow-demo-") as folder:
        stage = _Stage(folder, as_json)
        note = _play(stage)
    if as_json:
        print_json({"ok": True, "transcript": stage.transcript, "note": note})
