"""A solo developer and an agent under the rule `everyday`, with all that each of them must do."""

import re

from agent_host import Host
from harness import Checkout
from scripted import Script
from shell import type_in

# As quick as a check can be that fails when the source is wrong or gone.
CHECK = "for test in tests/*.sh; do sh -e $test || exit; done"
FILES = {
    "README.md": "# Calculator\n",
    "CHANGELOG.md": "# Changelog\n",
    "package.json": '{"name": "calc", "version": "1.0.0"}\n',
    "src/calc.sh": "add() { echo $(($1 - $2)); }\n",
    "tests/calc.sh": '. src/calc.sh\ntest "$(add 2 0)" = 2\n',
}
FIX = {
    "src/calc.sh": "add() { echo $(($1 + $2)); }\n",
    "tests/add.sh": '. src/calc.sh\ntest "$(add 2 3)" = 5\n',
}


def feature(name, value=1):
    """A new function in a file of its own, with its test."""
    return {
        f"src/{name}.sh": f"{name}() {{ echo {value}; }}\n",
        f"tests/{name}.sh": f'. src/{name}.sh\ntest "$({name})" = {value}\n',
    }


def light(folder, *options, files=FILES):
    """A repository after `init --light`, under the policy `relayed`, with a reviewer."""
    project = Checkout(folder / "project")
    project.path.mkdir()
    project.git("init", "-q", "-b", "main")
    project.commit(files, "Start")
    Script(project)
    return project.init("--light", f"--check={CHECK}", *options)


def begun(project, *paths, title="Work", start=True):
    """The answer of `task new`, for a Task that starts as soon as it may."""
    options = [f"--path={path}" for path in paths or ("src/**", "tests/**")]
    return project.wf("task", "new", title, *options, *["--start"] * start)


def shown(answer):
    return "\n".join(answer.get("next", answer)["requiredHumanGate"]["shows"])


def landed(project, files, *paths, title="Work"):
    """Take a Task under the rule to the base."""
    task = begun(project, *paths, title=title)["id"]
    project.commit(files)
    project.approve(project.wf("advance"))
    assert project.wf("advance", "--id", task)["status"] == "merged"
    return task


class Day:
    """Counts the person's answers, and the agent's calls with all that the tool tells it.

    The policy is the default one, and the person answers in the chat. No call may be refused.
    """

    def __init__(self, folder):
        self.project = project = Checkout(folder / "project")
        project.path.mkdir()
        project.git("init", "-q", "-b", "main")
        project.commit(FILES, "Start")
        opened = project.wf("init", "--light", f"--check={CHECK}", "--agent", "claude")
        project.git("config", "--remove-section", "workflow.runner")
        Script(project)
        self.host = Host("claude", project, quick=True)
        self.host.say(f"approve {project.code(opened)}")
        self.answers = self.calls = 0
        self.told = self.screen = ""

    def call(self, *arguments, at=None):
        done = (at or self.project).run(*arguments)
        assert done.status == 0, done.text
        self.calls += 1
        self.told += done.text
        self.screen = done.text
        return done.text

    def new(self, title, *paths, options=("--start",)):
        said = self.call("task", "new", title, *(f"--path={path}" for path in paths), *options)
        return re.match(r"TASK-\w+", said)[0]

    def advance(self, summary=None, at=None):
        return self.call("advance", *(("--summary", summary) if summary else ()), at=at)

    def answer(self, verb="approve", words=""):
        """The person answers the gate that the agent has just shown."""
        [code] = re.findall(r"approve (\w+-\w{8})", self.screen)
        self.screen = self.host.say(f"{verb} {code} {words}")
        assert "recorded the user's" in self.screen, self.screen
        self.answers += 1
        self.told += self.screen

    def finish(self, files, summary="Done", at=None):
        (at or self.project).commit(files)
        assert "Accept this Result?" in self.advance(summary, at), self.screen
        self.answer()
        return self.advance(at=at)

    def by_hand(self, command):
        done = type_in(self.project.path, command, ["y"])
        assert done.status == 0, done.out
        self.answers += 1
