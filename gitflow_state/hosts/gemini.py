"""Gemini CLI. It turns Git's hooks off, which `git.repo` and `guard.gemini_shell` know too."""

from __future__ import annotations

import json
import os
import re
import sys

from gitflow_state.hosts import output
from gitflow_state.hosts.host import WORKER_PROMPT, Host
from gitflow_state.values import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.hosts.host import Access
    from gitflow_state.hosts.settings import Part


EVENTS = {
    "BeforeTool": "tool",
    "BeforeAgent": "prompt",
    "SessionStart": "start",
    "PreCompress": "compact",
}
_EDIT_TOOLS, _SHELL_TOOLS = ("write_file", "replace"), ("run_shell_command",)
MATCHERS = {"BeforeTool": f"^({'|'.join(_EDIT_TOOLS + _SHELL_TOOLS)})$"}
_SETTINGS = ".gemini/settings.json"
# Without a terminal, leaving plan mode would switch it to an unrestricted shell.
_NO_PLAN_MODE = """\
[[rule]]
toolName = ["enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 999
"""
# The change under review may bring rules that would allow these.
_ONLY_READING = """
[[rule]]
toolName = ["write_file", "replace", "run_shell_command", "web_fetch"]
decision = "deny"
priority = 999
"""
# At the lowest priority, so that each of the user's own rules comes first.
_CHECKS = """
[[rule]]
toolName = "run_shell_command"
commandPrefix = {}
decision = "allow"
priority = 0
"""
_SHELL = """
[[rule]]
toolName = "run_shell_command"
decision = "allow"
allowRedirection = true
allowCommandSubstitution = true
priority = 0
"""


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    agent_marks = ("GEMINI_CLI",)
    edit_tools = _EDIT_TOOLS
    shell_tools = _SHELL_TOOLS
    prompt_event = "BeforeAgent"
    runs_git_hooks = False
    briefs_after_compaction = False
    summary_mark = b"<state_snapshot>"
    places = (".gemini",)
    trust_advice = "Trust the folder there: until then Gemini CLI skips its hooks."
    own_files = ("~/.gemini", "$GEMINI_CLI_HOME/.gemini")
    own_settings = (
        *("settings.json", "trustedFolders.json", "GEMINI.md", ".env"),
        *("commands", "extensions", "policies"),
    )
    worktree_options = ("--skip-trust",)

    def denial(self, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def typed_message(self, prompt: str) -> str:
        """Without a terminal it puts the start hook's output first, with each `<` in it escaped."""
        if prompt.startswith("<hook_context>"):
            return prompt.partition("</hook_context>")[2]
        return prompt

    def parts(self, shared: bool) -> list[Part]:
        from gitflow_state.hosts import common_parts, settings

        hooks = {
            event: {
                "name": f"git-workflow-{ours}",
                "command": common_parts.hook_command(self.name, ours),
            }
            for event, ours in EVENTS.items()
        }
        found = [
            common_parts.hooks(_SETTINGS, hooks, MATCHERS),
            common_parts.gateway(".gemini/skills"),
        ]
        for name, about, prompt in common_parts.thin_commands():
            text = (
                f"# {settings.MARK}\ndescription = {json.dumps(about)}\nprompt ="
                f" {json.dumps(prompt)}\n"
            )
            found.append(settings.OwnFile(f".gemini/commands/{name}.toml", text))
        return [*found, common_parts.server(_SETTINGS, timeout=common_parts.TOOL_SECONDS * 1000)]

    def input_text(self, envelope: Json) -> str:
        """It would take each `@` for the start of a file's name, and rewrite what follows."""
        return super().input_text(envelope).replace("@", "\\u0040")

    def command_line(
        self, envelope: Json, scratch: str, work_tree: str, access: Access
    ) -> list[str]:
        with open(f"{scratch}/policy.toml", "w", encoding="utf-8") as file:
            file.write(_NO_PLAN_MODE)
            if access == "read":
                file.write(_ONLY_READING)
            elif access == "shell":
                file.write(_SHELL)
            elif checks := envelope.get("checks"):
                file.write(_CHECKS.format(json.dumps(checks, ensure_ascii=False)))
        line = ["gemini"]
        for path in (f"{scratch}/policy.toml", *_own_policies(work_tree)):
            line += ["--policy", path]
        line += ["--prompt", WORKER_PROMPT, "--output-format", "json", "--approval-mode"]
        if access == "read":
            return [*line, "default", "--extensions", "none", "--allowed-mcp-server-names", "none"]
        return [*line, "auto_edit"]

    def tokens(self, printed: bytes, scratch: str) -> Json | None:
        """It reports none for a run that has failed."""
        read = cached = written = 0
        match output.json_object(printed):
            case {"stats": {"models": models}}:
                for model in output.members(models):
                    read += output.count(model, "tokens", "prompt")
                    read += output.count(model, "tokens", "tool")
                    cached += output.count(model, "tokens", "cached")
                    written += output.count(model, "tokens", "candidates")
                    written += output.count(model, "tokens", "thoughts")
        return output.tokens(read=read, cached=cached, written=written)


def _own_folder() -> str:
    return os.path.join(os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), ".gemini")


def user_settings() -> str:
    return f"{_own_folder()}/settings.json"


def _own_policies(work_tree: str) -> list[str]:
    """List where the rules of the user, the project and the system are.

    Any `--policy` would take their place.
    """
    folder = "/etc/gemini-cli"
    if sys.platform == "darwin":
        folder = "/Library/Application Support/GeminiCli"
    system = os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or f"{folder}/settings.json"
    defaults = os.path.join(os.path.dirname(system), "system-defaults.json")
    return [
        *_policy_paths(os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or defaults),
        *(_policy_paths(user_settings()) or [f"{_own_folder()}/policies"]),
        *_policy_paths(f"{work_tree}/{_SETTINGS}"),
        *_policy_paths(system),
    ]


def _policy_paths(settings: str) -> list[str]:
    try:
        with open(settings, encoding="utf-8-sig") as file:
            bare = re.sub(r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', r"\1", file.read())
    except (OSError, ValueError):  # with a damaged file it stops by itself
        return []
    match output.json_object(bare.encode()):
        case {"policyPaths": list(paths)}:
            return [os.path.expandvars(path) for path in paths if isinstance(path, str)]
    return []
