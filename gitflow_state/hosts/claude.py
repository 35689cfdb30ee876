"""Claude Code."""

from __future__ import annotations

import json
import os

from gitflow_state.hosts import output
from gitflow_state.hosts.host import WORKER_PROMPT, Host
from gitflow_state.values import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.hosts.host import Access
    from gitflow_state.hosts.settings import Part


# The last three can send a message that comes back as if the user had typed it.
_WATCHED_TOOLS = (
    "Edit|Write|MultiEdit|NotebookEdit|Bash|Monitor|CronCreate|ScheduleWakeup|SendMessage"
)


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    loose_marks = ("CLAUDECODE",)
    edit_tools = ("Edit", "Write", "MultiEdit", "NotebookEdit")
    shell_tools = ("Bash", "Monitor")
    places = (".claude", ".mcp.json")
    private_settings = (".claude/settings.local.json",)
    own_files = ("~/.claude", "~/.claude.json", "$CLAUDE_CONFIG_DIR")
    own_settings = (
        "settings.json",
        "CLAUDE.md",
        "agents",
        "commands",
        "hooks",
        "plugins",
        "skills",
    )

    def parts(self, shared: bool) -> list[Part]:
        from gitflow_state.hosts import common_parts

        git = 'git -C "${CLAUDE_PROJECT_DIR:-.}"'  # it runs hooks wherever the agent has gone
        hooks = {
            event: {"command": common_parts.hook_command(self.name, ours, git)}
            for event, ours in common_parts.USUAL_EVENTS.items()
        }
        if shared:
            settings = ".claude/settings.json"
        else:
            settings = ".claude/settings.local.json"
        return [
            common_parts.hooks(settings, hooks, matchers={"PreToolUse": _WATCHED_TOOLS}),
            *common_parts.skills(".claude/skills"),
            common_parts.server(".mcp.json"),
        ]

    def command_line(
        self, envelope: Json, scratch: str, work_tree: str, access: Access
    ) -> list[str]:
        line = ["claude", "--print", WORKER_PROMPT, "--output-format", "json"]
        line += ["--json-schema", json.dumps(envelope["outputSchema"]), "--no-session-persistence"]
        if access == "read":
            line += ["--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob"]
            return [*line, "--safe-mode", "--strict-mcp-config", "--setting-sources", "user"]
        line += ["--permission-mode", "acceptEdits"]
        if access == "shell":
            line += ["--allowedTools", "Bash"]
        elif checks := envelope.get("checks"):
            line += ["--allowedTools", *(f"Bash({check})" for check in checks)]
        return line

    def has_own_sandbox(self, work_tree: str) -> bool:
        """The first of these settings that says so decides."""
        home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
        for file in (
            "/etc/claude-code/managed-settings.json",
            "/Library/Application Support/ClaudeCode/managed-settings.json",
            f"{work_tree}/.claude/settings.local.json",
            f"{work_tree}/.claude/settings.json",
            f"{home}/settings.json",
        ):
            match output.json_file(file):
                case {"sandbox": {"enabled": bool(is_enabled)}}:
                    return is_enabled
        return False

    def tokens(self, printed: bytes, scratch: str) -> Json | None:
        read = cached = written = 0
        for model in output.members(output.json_object(printed).get("modelUsage")):
            read += output.count(model, "inputTokens")
            read += output.count(model, "cacheCreationInputTokens")
            cached += output.count(model, "cacheReadInputTokens")
            written += output.count(model, "outputTokens")
        return output.tokens(read=read + cached, cached=cached, written=written)
