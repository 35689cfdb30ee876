"""Plays an agent host: reads the hooks from its settings file,
and feeds them its documented payloads.
"""

import json
import os
import re
import subprocess

SETTINGS = {
    "claude": ".claude/settings.local.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".github/hooks/git-workflow.json",
}
GEMINI_EVENTS = {"PreToolUse": "BeforeTool", "UserPromptSubmit": "BeforeAgent"}


def patch(*headers):
    return "\n".join(
        ["*** Begin Patch", *(f"*** {header}\n+x" for header in headers), "*** End Patch\n"]
    )


class Host:
    """With `quick`, a payload goes to the hook's entry point in a fork,
    and not through the installed command.
    """

    def __init__(self, name, checkout, settings=None, quick=False):
        self.name, self.checkout, self.cwd, self.quick = name, checkout, checkout.path, quick
        self.settings = checkout.path / (settings or SETTINGS[name])

    def event(self, name):
        return GEMINI_EVENTS.get(name, name) if self.name == "gemini" else name

    def command(self, event, tool=""):
        groups = json.loads(self.settings.read_text())["hooks"][self.event(event)]
        hooks = [
            hook
            for group in groups
            if re.search(group.get("matcher", ""), tool)
            for hook in group["hooks"]
        ]
        (command,) = [hook["command"] for hook in hooks if "workflow" in hook["command"]]
        return command

    def run(self, event, stdin, tool=""):
        env = {**os.environ, "CLAUDE_PROJECT_DIR": str(self.checkout.path)}
        command = self.command(event, tool)
        return subprocess.run(
            command, shell=True, cwd=self.cwd, env=env, input=stdin, capture_output=True, text=True
        )

    def fire(self, event, **fields):
        payload = {
            "session_id": "1",
            "cwd": str(self.cwd),
            "hook_event_name": self.event(event),
            **fields,
        }
        if self.quick:
            done = self.checkout.run(
                "hook", self.name, "tool" if "tool_name" in fields else "prompt", stdin=payload
            )
            status, out, err = done.status, done.out, done.err
        else:
            done = self.run(event, json.dumps(payload), fields.get("tool_name", ""))
            status, out, err = done.returncode, done.stdout, done.stderr
        assert (status, err) == (0, "")
        return json.loads(out) if out else None

    def use(self, tool, **given):
        """The reason for which the call is denied, or None."""
        answer = self.fire("PreToolUse", tool_name=tool, tool_input=given)
        if answer is None:
            return None
        if self.name == "gemini":
            assert answer.keys() == {"decision", "reason"} and answer["decision"] == "deny"
            return answer["reason"]
        reason = answer["hookSpecificOutput"].pop("permissionDecisionReason")
        assert answer == {
            "hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}
        }
        return reason

    def write(self, path):
        if self.name == "codex":
            return self.use("apply_patch", command=patch(f"Update File: {path}"))
        if self.name == "gemini":
            return self.use("write_file", file_path=str(path), content="x")
        if self.name == "copilot":
            return self.use("Write", path=os.path.join(self.cwd, path), file_text="x")
        return self.use("Write", file_path=os.path.join(self.cwd, path), content="x")

    def shell(self, command):
        return self.use("run_shell_command" if self.name == "gemini" else "Bash", command=command)

    def _context(self, event, **fields):
        if (answer := self.fire(event, **fields)) is None:
            return None
        if self.name == "copilot":
            return answer["additionalContext"]
        assert answer["hookSpecificOutput"]["hookEventName"] == self.event(event)
        assert answer.keys() <= {"hookSpecificOutput", "systemMessage"}
        return answer["hookSpecificOutput"]["additionalContext"]

    def say(self, prompt, **fields):
        return self._context("UserPromptSubmit", prompt=prompt, **fields)

    def start(self, source="startup"):
        return self._context("SessionStart", source=source)


def installed(name, checkout, quick=False):
    checkout.wf("agent", "install", name)
    return Host(name, checkout, quick=quick)


def witnessed(plain, name="claude", quick=False):
    """A host in a repository under the default policy,
    whose first gate the user has answered in the chat.
    """
    code = plain.code(plain.wf("init", "--agent", name))
    host = Host(name, plain, quick=quick)
    assert "recorded the user's" in host.say(f"approve {code}")
    return host
