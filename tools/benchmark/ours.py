"""What is timed of git workflow. Each round takes one real Task from `task new` to `task merge`."""

import json
import os
import sys

from timing import Server

HERE = os.path.dirname(__file__)
PLAN = {"title": "Warm", "steps": [{"title": "Warm", "paths": ["src/**"]}]}


def write(folder, path, text):
    os.makedirs(os.path.dirname(os.path.join(folder, path)), exist_ok=True)
    with open(os.path.join(folder, path), "w") as file:
        file.write(text)


class Project:
    def __init__(self, samples, column, path):
        self.samples, self.column, self.path = samples, column, path
        self.tool(None, "agent", "install", "claude")
        with open(f"{path}/.claude/settings.local.json") as file:
            self.host_hooks = {
                event: rows[0]["hooks"][0]["command"]
                for event, rows in json.load(file)["hooks"].items()
            }
        self.remote = f"{path}.remote"
        self.git(None, "init", "-q", "--bare", self.remote)
        self.git(None, "remote", "add", "team", self.remote)
        self.tool(None, "sync", "team")
        self.git(None, "push", "-q", "--no-verify", "team", "main")
        self.mcp = Server(["git-workflow", "mcp"], path)
        hello = {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "bench", "version": "1"},
        }
        self.mcp.ask({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})
        self.mcp.tell({"jsonrpc": "2.0", "method": "notifications/initialized"})
        self.api = Server([sys.executable, f"{HERE}/api_server.py"], path)

    def close(self):
        self.mcp.close()
        self.api.close()

    def run(self, row, command, stdin=""):
        return self.samples.run(row and (row, self.column), command, self.path, stdin)

    def git(self, row, *arguments):
        return self.run(row, ["git", *arguments])

    def tool(self, row, *arguments):
        return self.run(row, ["git-workflow", *arguments])

    def answer(self, row, *arguments):
        return json.loads(self.tool(row, *arguments, "--json"))

    def approve(self, row, outcome):
        return self.answer(row, "approve", outcome["next"]["requiredHumanGate"]["confirmationCode"])

    def host_hook(self, row, event, **payload):
        payload |= {"hook_event_name": event, "cwd": self.path}
        assert self.run(row, ["sh", "-c", self.host_hooks[event]], json.dumps(payload)) == ""

    def warm(self, row, server, message):
        answer, seconds = server.ask(message)
        assert "error" not in answer and not answer.get("result", {}).get("isError"), answer
        self.samples.seconds[row, self.column].append(seconds)

    def mcp_call(self, row, name, **arguments):
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": name, "arguments": arguments},
        }
        self.warm(row, self.mcp, call)

    def round(self, number):
        """Yields after each command, so that the projects take turns.

        Each read follows a change.
        """
        new = self.answer(
            "task new", "task", "new", f"Round {number}", "--path", "src/**", "--check", "true"
        )
        short, file = new["id"][-8:], f"src/round{number}.py"
        yield self.approve("approve", new)
        yield self.tool("next, choosing a Task", "next", "--json")
        yield self.tool("task list", "task", "list")
        yield self.answer("step start", "step", "start", "--id", short)
        yield self.tool("status", "status")
        edit = {"tool_name": "Edit", "tool_input": {"file_path": f"{self.path}/{file}"}}
        yield self.host_hook("edit hook", "PreToolUse", **edit)
        yield self.host_hook("prompt hook", "UserPromptSubmit", prompt="Please carry on")
        for row, options in (
            ("commit without hooks", ("-c", "core.hooksPath=/dev/null")),
            ("commit", ()),
        ):
            write(self.path, file, row)
            self.git(None, "add", file)
            yield self.git(row, *options, "commit", "-qm", "Work")
        yield self.tool("next, during a Step", "next", "--json")
        yield self.mcp_call("MCP next", "next")
        yield self.warm("API next", self.api, None)
        yield self.answer("step complete", "step", "complete")
        yield self.tool("next --id", "next", "--id", short, "--json")
        yield self.tool("show", "show", short)
        reviewed = self.answer("review submit", "review", "submit", "--verdict", "APPROVED")
        yield self.approve(None, reviewed)
        yield self.answer("task merge", "task", "merge")
        yield self.tool("why", "why", "HEAD^2")
        yield self.tool("log", "log", short)
        yield self.tool("gateway handshake", "gateway", "handshake", "--json")
        yield self.git("pre-push", "push", "-q", "--dry-run", "team", "main")
        self.git(None, "push", "-q", "--no-verify", "team", "main")
        self.tool(None, "sync", "team")
        yield self.mcp_call("MCP write", "plan", plan=PLAN)
        yield self.tool("sync one change", "sync", "team")
        yield self.warm("API write", self.api, PLAN)

    def question(self, rounds):
        """Complete an honest fix with its test, with the questioning on and off.

        The check itself takes no time, and reports 2,000 tests.
        """
        cases = "".join(f'<testcase classname="tests.a" name="t{n}"/>' for n in range(2000))
        report = f"{self.path}.xml"
        write("/", report, f"<testsuite>{cases}</testsuite>")
        check = f'cp {report} "$GIT_WORKFLOW_JUNIT"; test "$(cat src/n.py)" -ge "$(cat tests/n)"'
        for number in range(2 * rounds + 2):
            level = "full" if number % 2 else "checks"
            self.approve(None, self.answer(None, "policy", "set", "evidence", level))
            paths = ("--path", "src/**", "--path", "tests/**")
            self.approve(
                None, self.answer(None, "task", "new", "Fix", *paths, "--check", check, "--start")
            )
            for file in ("src/n.py", "tests/n"):
                write(self.path, file, str(number))
            self.git(None, "add", "src/n.py", "tests/n")
            self.git(None, "commit", "-qm", "Fix")
            row = f"step complete, 2,000 tests, evidence {level}" if number > 1 else None
            assert not self.answer(row, "step", "complete")["cautions"]
            self.approve(None, self.answer(None, "review", "submit", "--verdict", "APPROVED"))
            self.tool(None, "task", "merge")

    def light(self, rounds):
        """Take a small fix through under the rule `everyday`, and then remove the rule."""
        self.approve(None, self.answer(None, "init", "--light"))
        self.git(None, "config", "--remove-section", "workflow.runner")  # no reviewer's time counts
        shell = {"tool_name": "Bash", "tool_input": {"command": "git commit -m Fix"}}
        for number in range(rounds):
            self.tool("under a rule: task new", "task", "new", "Fix", "--path=src/**", "--start")
            write(self.path, "src/light.py", str(number))
            self.git(None, "add", "src/light.py")
            self.host_hook("under a rule: shell hook", "PreToolUse", **shell)
            self.git("under a rule: commit", "commit", "-qm", "Fix")
            self.tool("under a rule: advance to the review", "advance", "--summary", "Fixed")
            reviewed = self.answer(None, "review", "submit", "--verdict", "APPROVED")
            self.tool("next, at a gate with its diff", "next", "--id", reviewed["id"])
            self.approve(None, reviewed)
            self.tool("under a rule: advance to the merge", "advance", "--id", reviewed["id"])
        self.approve(None, self.answer(None, "policy", "standing", "remove", "everyday"))

    def rebase(self):
        """Fifty commits, picked again with the hooks on and off."""
        self.approve(
            None, self.answer(None, "task", "new", "Rebase", "--path", "src/**", "--start")
        )
        for number in range(50):
            self.git(
                None,
                "-c",
                "core.hooksPath=/dev/null",
                "commit",
                "-q",
                "--allow-empty",
                "-m",
                str(number),
            )
        for _ in range(3):
            self.git(
                "rebase 50 without hooks",
                "-c",
                "core.hooksPath=/dev/null",
                "rebase",
                "-q",
                "-f",
                "HEAD~50",
            )
            self.git("rebase 50", "rebase", "-q", "-f", "HEAD~50")
        self.tool(None, "task", "cancel")
        self.git(None, "switch", "-q", "main")

    def verify(self):
        """All the history since `init`, beside Git's own listing of it."""
        for _ in range(3):
            count = len(self.answer("verify", "verify", "--accepted")["commits"])
            self.answer("verify, as an audit", "verify", "--since", "2020-01-01", "--", "src")
            oldest = self.git(None, "rev-list", "--first-parent", "--merges", "HEAD").split()[-1]
            self.git("git log --raw", "log", "--raw", f"{oldest}^..HEAD")
        return count

    def import_items(self, count):
        """Open beads issues, a third of them with a dependency."""
        items = [
            {
                "id": f"bd-{n}",
                "title": f"Build part {n} in src/part{n}.py",
                "description": "Soon.",
                "status": "open",
            }
            for n in range(count)
        ]
        for number in range(3, count, 3):
            items[number]["dependencies"] = [
                {"depends_on_id": f"bd-{number // 2}", "type": "blocks"}
            ]
        write(self.path, "../issues.jsonl", "".join(json.dumps(item) + "\n" for item in items))
        assert (
            len(self.answer(f"import {count:,} items", "import", "../issues.jsonl")["tasks"])
            == count
        )


def stored_kilobytes(samples, path, count=25):
    """What one finished three-Step Task adds to the packed state and notes,
    with every transition made for real.
    """

    def run(*command, stdin=""):
        return samples.run(None, command, path, stdin)

    def tool(*arguments, stdin=""):
        answer = json.loads(run("git-workflow", *arguments, "--json", stdin=stdin))
        if gate := answer["next"].get("requiredHumanGate"):
            tool("approve", gate["confirmationCode"])

    def size():
        run("git", "gc", "-q")
        return int(
            run(
                "git",
                "rev-list",
                "--objects",
                "--disk-usage",
                "refs/workflow/state",
                "refs/notes/workflow",
            )
        )

    before = size()
    for number in range(count):
        steps = [{"title": f"Part {n}", "paths": ["src/**"], "checks": ["true"]} for n in range(3)]
        tool(
            "task",
            "new",
            "--start",
            "--plan",
            "-",
            stdin=json.dumps({"title": f"Stored {number}", "steps": steps}),
        )
        for step in range(3):
            if step:
                tool("step", "start")
            write(path, f"src/stored{number}-{step}.py", "x")
            run("git", "add", "src")
            run("git", "commit", "-qm", "Work")
            tool("step", "complete")
        tool("review", "submit", "--verdict", "APPROVED")
        tool("task", "merge")
    return (size() - before) / count / 1000
