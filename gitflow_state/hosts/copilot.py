"""GitHub Copilot CLI. It also runs Claude Code's hooks, and names its tools to a hook likewise."""

from __future__ import annotations

import json
import os
import sys

from gitflow_state.hosts import output
from gitflow_state.hosts.host import WORKER_PROMPT, Host
from gitflow_state.values import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.hosts.host import Access
    from gitflow_state.hosts.settings import Part


_HOOKS = ".github/hooks/git-workflow.json"
_PROJECT = "COPILOT_PROJECT_DIR"  # its hooks have this variable, and its agent's commands do not
# The last two can send a message that comes back as if the user had typed it.
_WATCHED_TOOLS = "Edit|Write|Bash|manage_schedule|write_agent"
# Its own rules can allow only a whole program, so a hook allows exactly the commands of `argv`.
_ALLOW_CHECKS = """\
import json, sys
asked = json.load(sys.stdin)
if asked["toolName"] == "bash" and asked["toolInput"]["command"] in sys.argv[1:]:
    print(json.dumps({"behavior": "allow"}))
"""


class Copilot(Host):
    name = "copilot"
    title = "GitHub Copilot CLI"
    agent_marks = ("COPILOT_CLI",)
    edit_tools = ("Edit", "Write")
    shell_tools = ("Bash",)
    briefs_after_compaction = False
    places = (".github", ".mcp.json")
    private_settings = (_HOOKS, ".github/copilot/settings.local.json")
    trust_advice = "Trust the folder there: until then Copilot skips its hooks."
    own_files = ("~/.copilot", "$COPILOT_HOME")
    own_settings = ("config.json", "settings.json", "mcp-config.json", "hooks", "installed-plugins")

    def is_calling_hook(self) -> bool:
        return _PROJECT in os.environ

    def has_own_hooks(self) -> bool:
        return os.path.exists(os.path.join(os.environ[_PROJECT], _HOOKS))

    def context(self, event: str, text: str) -> Json:
        return {"additionalContext": text}

    def parts(self, shared: bool) -> list[Part]:
        from gitflow_state.hosts import common_parts

        hooks = {
            event: {"command": common_parts.hook_command(self.name, ours)}
            for event, ours in {**common_parts.USUAL_EVENTS, "PreCompact": "compact"}.items()
        }
        return [
            common_parts.hooks(_HOOKS, hooks, matchers={"PreToolUse": _WATCHED_TOOLS}),
            *common_parts.skills(".github/skills"),
            common_parts.server(".mcp.json"),  # where this file is, it reads no .github/mcp.json
        ]

    def input_text(self, envelope: Json) -> str:
        """It takes its prompt from an option or from stdin, never from both."""
        return f"{WORKER_PROMPT}\n\n{super().input_text(envelope)}"

    def command_line(
        self, envelope: Json, scratch: str, work_tree: str, access: Access
    ) -> list[str]:
        # It unpacks its own code before it starts, and in a sandbox the user's cache is read-only.
        line = ["env", f"COPILOT_PKG_CACHE_HOME={scratch}/program", "copilot"]
        line += ["--output-format", "json", "--stream", "off", "--no-ask-user"]
        line += ["--no-auto-update", "--usage-output-file", f"{scratch}/usage.json"]
        if access == "read":
            return [*line, *_as_reader(scratch, work_tree)]
        line += ["--allow-tool", "write"]
        if access == "shell":  # it also judges the paths and the addresses in a command
            return [*line, "--allow-tool", "shell", "--allow-all-paths", "--allow-all-urls"]
        if checks := envelope.get("checks"):
            line += ["--plugin-dir", _plugin_that_allows(checks, scratch)]
        return line

    def answer(self, printed: bytes, scratch: str) -> bytes:
        for event in reversed(output.events(printed)):
            match event:
                case {"type": "session.error"}:
                    raise ValueError(f"{self.name} reported an error")
                case {"type": "assistant.message", "data": {"content": str(said)}} if said:
                    return said.encode(errors="replace")
        return b""

    def _error_in(self, printed: bytes) -> str:
        for event in reversed(output.events(printed)):
            match event:
                case {"type": "session.error", "data": {"message": str(said), **more}}:
                    return f"{said} ({more.get('errorType', 'error')})"
        return ""

    def tokens(self, printed: bytes, scratch: str) -> Json | None:
        models = output.members(output.json_file(f"{scratch}/usage.json").get("modelMetrics"))
        return output.tokens(
            read=sum(output.count(model, "usage", "inputTokens") for model in models),
            cached=sum(output.count(model, "usage", "cacheReadTokens") for model in models),
            written=sum(output.count(model, "usage", "outputTokens") for model in models),
        )


def _as_reader(scratch: str, work_tree: str) -> list[str]:
    """Leave it only the tools that read.

    No option keeps it from the hooks and the servers of a trusted folder, so it starts in another.
    """
    os.makedirs(empty := f"{scratch}/empty", exist_ok=True)
    line = ["-C", empty, "--add-dir", work_tree, "--no-custom-instructions"]
    line += ["--available-tools", "view,grep,rg,glob", "--disable-builtin-mcps"]
    home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    match output.json_file(f"{home}/mcp-config.json"):
        case {"mcpServers": dict(servers)}:
            line += [f"--disable-mcp-server={name}" for name in servers]
    return line


def _plugin_that_allows(checks: list[str], scratch: str) -> str:
    """Write a plugin that lets these commands run unasked, and return its folder."""
    import shlex

    command = shlex.join([sys.executable, "-I", "-S", "-c", _ALLOW_CHECKS, *checks])
    files = {
        "plugin.json": {"name": "git-workflow-checks", "hooks": "hooks.json"},
        "hooks.json": {"hooks": {"PermissionRequest": [{"type": "command", "command": command}]}},
    }
    os.makedirs(folder := f"{scratch}/plugin", exist_ok=True)
    for name, content in files.items():
        with open(f"{folder}/{name}", "w", encoding="utf-8") as file:
            json.dump(content, file)
    return folder
