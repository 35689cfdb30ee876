"""Other tools, doing the nearest thing to `next`, `task new` and a guarded commit.

Each starts with ten tasks.
"""

import json
import os
import subprocess
import sys

from ours import write

QUIET = {
    "DO_NOT_TRACK": "1",
    "OPENSPEC_TELEMETRY": "0",
    "TASKMASTER_SKIP_AUTO_UPDATE": "1",
    "CI": "1",
}
NPM = {
    "Backlog.md": "backlog.md",
    "OpenSpec": "@fission-ai/openspec",
    "Task Master": "task-master-ai",
}
TRIVIAL = "repos: [{repo: local, hooks: [{id: t, name: t, entry: 'true', language: system}]}]\n"

# For each task tool: its set-up, what is nearest to `next`, and how it creates a task.
TASK_TOOLS = {
    "Backlog.md": (
        "backlog init Bench --defaults --integration-mode none",
        "backlog task list --plain",
        "backlog task create Task{}",
    ),
    "OpenSpec": (
        "openspec init --tools none",
        "openspec list --json",
        "openspec new change task{}",
    ),
    "Task Master": (
        None,
        "task-master next",
        "task-master add-task --title Task{} --description Work",
    ),
}


def install(folder, hook_managers, task_tools):
    """Install what is missing into `folder`, put it on PATH, and return the versions."""
    versions = {}
    if task_tools:
        if not os.path.exists(f"{folder}/node_modules"):
            subprocess.run(
                ["npm", "install", "--silent", "--prefix", folder, *NPM.values()], check=True
            )
        for name, package in NPM.items():
            with open(f"{folder}/node_modules/{package}/package.json") as file:
                versions[name] = json.load(file)["version"]
    if not os.path.exists(f"{folder}/venv"):
        subprocess.run([sys.executable, "-m", "venv", f"{folder}/venv"], check=True)
    subprocess.run(
        [f"{folder}/venv/bin/pip", "install", "-q", "--disable-pip-version-check", *hook_managers],
        check=True,
    )
    for name in hook_managers:
        versions[name] = subprocess.check_output(
            [f"{folder}/venv/bin/{name}", "--version"], text=True
        ).split()[1]
    os.environ.update(QUIET, PATH=f"{os.environ['PATH']}:{folder}/node_modules/.bin")
    return versions


class Peer:
    def __init__(self, samples, name, path):
        self.samples, self.name, self.path = samples, name, path
        os.makedirs(path)
        self.run(None, "git init -q")

    def run(self, row, line):
        self.samples.run(row and (row, self.name), line.split(), self.path)


class TaskTool(Peer):
    def __init__(self, samples, name, path):
        super().__init__(samples, name, path)
        set_up, self.ask, self.create = TASK_TOOLS[name]
        if set_up:
            self.run(None, set_up)
        else:  # its own `init` would turn telemetry on
            write(
                path,
                ".taskmaster/config.json",
                json.dumps({"global": {"anonymousTelemetry": False}}),
            )
            write(
                path,
                ".taskmaster/tasks/tasks.json",
                json.dumps({"master": {"tasks": [], "metadata": {}}}),
            )
        for number in range(10):
            self.run(None, self.create.format(f"-first{number}"))

    def round(self, number):
        yield self.run("create a task", self.create.format(number))
        yield self.run("what next", self.ask)


class HookManager(Peer):
    def __init__(self, samples, name, path, folder):
        super().__init__(samples, name, path)
        write(path, ".pre-commit-config.yaml", TRIVIAL)
        self.run(None, "git add .")
        self.run(None, f"{folder}/venv/bin/{name} install")

    def round(self, number):
        for row, options in (
            ("commit without hooks", "-c core.hooksPath=/dev/null"),
            ("commit", ""),
        ):
            write(self.path, "src/file.py", f"{row} {number}")
            self.run(None, "git add .")
            yield self.run(row, f"git {options} commit -qm Work")
