"""Codex."""

from __future__ import annotations

import json
from contextlib import suppress

from gitflow_state.hosts import output
from gitflow_state.hosts.host import WORKER_PROMPT, Host
from gitflow_state.values import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.hosts.host import Access
    from gitflow_state.hosts.settings import Part


_STRICT_KEYWORDS = ("type", "enum", "description", "$ref", "required")
# What may leave Codex's sandbox, which mounts .git read-only. Left out: whatever answers a gate,
# changes hooks or configuration, writes to a path of the caller's choice, or contacts a remote.
# Reads work inside it.
_RULES: list[list[str | list[str]]] = [
    ["git", ["add", "commit"]],
    [
        "git",
        "workflow",
        [
            "advance",
            "allow",
            "discovery",
            "graph",
            "job",
            "lease",
            "project-memory",
            "refresh",
            "run",
            "step",
        ],
    ],
    [
        "git",
        "workflow",
        "task",
        [
            "backport",
            "block",
            "cancel",
            "explain",
            "knowledge-rebind",
            "merge",
            "new",
            "plan",
            "reopen",
            "revert",
            "unblock",
        ],
    ],
    ["git", "workflow", "review", ["cancel", "open", "respond", "run", "submit", "wait"]],
    ["git", "workflow", "milestone", ["amend", "cancel", "new", "validate"]],
]
# Beside HOME, PATH and a few more, an MCP server gets only the variables that its entry names, and
# no pattern works. These tell checks and runners where their tools are. None is meant for a secret.
_VARIABLES = """
VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION PYTHONPATH UV_PROJECT_ENVIRONMENT
NODE_ENV NVM_DIR PNPM_HOME VOLTA_HOME CARGO_HOME CARGO_TARGET_DIR RUSTUP_HOME RUSTUP_TOOLCHAIN
GOROOT GOPATH GOCACHE GOMODCACHE JAVA_HOME GRADLE_USER_HOME ANDROID_HOME DOTNET_ROOT
GEM_HOME GEM_PATH BUNDLE_GEMFILE CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS
LD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH SDKROOT DEVELOPER_DIR
XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME GIT_CONFIG_GLOBAL
CODEX_HOME CLAUDE_CONFIG_DIR COPILOT_HOME GEMINI_CLI_HOME
"""


class Codex(Host):
    name = "codex"
    title = "Codex"
    agent_marks = ("CODEX_SANDBOX", "CODEX_THREAD_ID")
    shell_tools = ("Bash",)
    agent_sandbox = ("codex", "sandbox", "--permission-profile", ":workspace", "--")
    places = (".agents", ".codex")
    trust_advice = (
        "Trust the project there, then its hooks with /hooks: until then Codex skips them."
    )
    own_files = ("~/.codex", "$CODEX_HOME")
    sandbox_title = "Codex's read-only sandbox"
    sandbox_entrance = ("codex", "sandbox", "--permission-profile", ":read-only", "--")

    def parts(self, shared: bool) -> list[Part]:
        import shlex

        from gitflow_state.hosts import common_parts, settings

        # It runs hooks in the user's own shell, which may be fish.
        hooks = {
            event: {"command": f"sh -c {shlex.quote(common_parts.hook_command(self.name, ours))}"}
            for event, ours in common_parts.USUAL_EVENTS.items()
        }
        rules = "".join(
            f'prefix_rule(pattern={json.dumps(rule)}, decision="allow")\n' for rule in _RULES
        )
        table = ("mcp_servers", common_parts.SERVER)
        earlier = {**common_parts.SERVER_COMMAND, "tool_timeout_sec": common_parts.TOOL_SECONDS}
        server = {**earlier, "env_vars": _VARIABLES.split()}
        return [
            common_parts.hooks(
                ".codex/hooks.json", hooks, matchers={"PreToolUse": "apply_patch|Bash"}
            ),
            settings.OwnFile(".codex/rules/git-workflow.rules", f"# {settings.MARK}\n{rules}"),
            *common_parts.skills(".agents/skills"),
            settings.TomlBlock(".codex/config.toml", table, server, earlier),
        ]

    def command_line(
        self, envelope: Json, scratch: str, work_tree: str, access: Access
    ) -> list[str]:
        with open(f"{scratch}/schema.json", "w") as file:
            json.dump(closed_schema(envelope["outputSchema"]), file)
        line = ["codex", "exec", "--json", "--sandbox"]
        if access == "read":
            line += ["read-only", "--ignore-rules", *_without_further_tools()]
        else:
            line.append("workspace-write")
        line += ["--ephemeral", "--output-schema", f"{scratch}/schema.json"]
        return [*line, "--output-last-message", f"{scratch}/answer", WORKER_PROMPT]

    def tokens(self, printed: bytes, scratch: str) -> Json | None:
        """It reports them only for a turn that it has completed."""
        turns = [event for event in output.events(printed) if event.get("type") == "turn.completed"]
        return output.tokens(
            read=sum(output.count(turn, "usage", "input_tokens") for turn in turns),
            cached=sum(output.count(turn, "usage", "cached_input_tokens") for turn in turns),
            written=sum(output.count(turn, "usage", "output_tokens") for turn in turns),
        )

    def _error_in(self, printed: bytes) -> str:
        for event in reversed(output.events(printed)):
            match event:
                case {"type": "turn.failed", "error": {"message": str(said)}}:
                    return said
                case {"type": "error", "message": str(said)}:
                    return said
        return ""

    def answer(self, printed: bytes, scratch: str) -> bytes:
        try:
            with open(f"{scratch}/answer", "rb") as file:
                return file.read()
        except FileNotFoundError:
            return b""


def _without_further_tools() -> list[str]:
    """Turn off what would act outside its sandbox, and the repository's own configuration.

    `--ignore-user-config` would do that too, but drops the user's provider and model.
    """
    import os
    import tomllib

    home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    config: Json = {}
    # With a damaged file Codex stops by itself, and says why.
    with suppress(OSError, ValueError), open(f"{home}/config.toml", "rb") as file:
        config = tomllib.load(file)
    line = [word for name in ("apps", "hooks", "plugins") for word in ("--disable", name)]
    # In an untrusted project it would ask before each command, even in its sandbox.
    line += ["--config", 'approval_policy="never"']
    for table, setting in (
        ("mcp_servers", "enabled=false"),
        ("projects", 'trust_level="untrusted"'),
    ):
        names = (json.dumps(name, ensure_ascii=False) for name in config.get(table, {}))
        entries = ",".join(f"{name}={{{setting}}}" for name in names)
        line += ["--config", f"{table}={{{entries}}}"]
    return line


def closed_schema(schema: Json) -> Json:
    """Translate a schema into the dialect of OpenAI's structured output.

    There objects are closed and all their fields are required, so an optional one may be null.
    """
    found = {key: schema[key] for key in _STRICT_KEYWORDS if key in schema}
    if "items" in schema:
        found["items"] = closed_schema(schema["items"])
    if "anyOf" in schema:
        found["anyOf"] = [closed_schema(option) for option in schema["anyOf"]]
    if schema.get("$defs"):
        found["$defs"] = {name: closed_schema(part) for name, part in schema["$defs"].items()}
    if "properties" in schema:
        fields = {name: closed_schema(part) for name, part in schema["properties"].items()}
        for name in fields.keys() - schema.get("required", []):
            if {"type": "null"} not in fields[name].get("anyOf", []):
                fields[name] = {"anyOf": [fields[name], {"type": "null"}]}
        found |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    return found
