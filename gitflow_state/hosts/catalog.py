"""What each host needs, file by file."""

import json
import shlex
from pathlib import Path

from gitflow_state.hosts.settings import MARK, JsonPart, OwnFile, Part, TomlBlock
from gitflow_state.values import Json

HOSTS = {"claude": "Claude Code", "codex": "Codex", "gemini": "Gemini CLI"}
SERVER = "git-workflow"
SCRIPT = "hooks/workflow/agent"

_TOOL_SECONDS = 3600  # `step complete` runs the checks
_ABOUT = (
    "Use before changing, committing or reviewing anything in this repository, and when the user mentions a Task,"
    " Plan, Step or gate code. Drives `git workflow`."
)
_FOLLOW = "Then follow `git workflow next` as the git-workflow skill says, and end the turn at each gate."
_COMMANDS = {
    "spec": "Turn a request into a spec for the user to approve.",
    "plan": "Turn a request or a spec into a reviewed Plan.",
    "implement": "Implement an authorized Plan, with review and QA.",
    "cook": "Take a request through spec, Plan, implementation, review and QA.",
    "debug": "Investigate a fault and report, changing no file.",
}
_DUAL_REVIEW = (
    "Run `git workflow review open SUBJECT`, with the plan file or range of commits that the user names, or without"
    " SUBJECT for the current Task. Add `--files` if they want the reviewer to answer through files. A separate agent"
    " reviews each round, and you decide on each finding with `git workflow review respond`."
)

# What may leave Codex's sandbox, which mounts .git read-only. Left out: whatever answers a gate, changes hooks or
# configuration, writes to a path of the caller's choice, or contacts a remote. Reads work inside it.
_CODEX_RULES: list[list[str | list[str]]] = [
    ["git", ["add", "commit"]],
    ["git", "workflow", ["allow", "discovery", "graph", "job", "lease", "project-memory", "refresh", "run", "step"]],
    ["git", "workflow", "task", ["block", "cancel", "knowledge-rebind", "merge", "new", "plan", "reopen", "unblock"]],
    ["git", "workflow", "review", ["cancel", "open", "respond", "run", "submit", "wait"]],
    ["git", "workflow", "milestone", ["amend", "cancel", "new", "validate"]],
]


def parts(host: str, shared: bool) -> list[Part]:
    """Only Claude Code has a settings file of its own for what is not shared."""
    server = {"command": "git", "args": ["workflow", "mcp"]}
    if host == "claude":
        tools = "Edit|Write|MultiEdit|NotebookEdit|Bash|Monitor|CronCreate|ScheduleWakeup|SendMessage"
        return [
            _hooks(".claude/settings.json" if shared else ".claude/settings.local.json", host, tools),
            *_skills(".claude/skills"),
            _server(".mcp.json", server),
        ]
    if host == "codex":
        rules = "".join(f'prefix_rule(pattern={json.dumps(rule)}, decision="allow")\n' for rule in _CODEX_RULES)
        values = {**server, "tool_timeout_sec": _TOOL_SECONDS}
        return [
            _hooks(".codex/hooks.json", host, "apply_patch|Bash"),
            OwnFile(".codex/rules/git-workflow.rules", f"# {MARK}\n{rules}"),
            *_skills(".agents/skills"),
            TomlBlock(".codex/config.toml", ("mcp_servers", SERVER), values),
        ]
    return [
        _hooks(".gemini/settings.json", host, "^(write_file|replace|run_shell_command)$"),
        _gateway(".gemini/skills"),
        *(
            OwnFile(
                f".gemini/commands/{name}.toml",
                f"# {MARK}\ndescription = {json.dumps(about)}\nprompt = {json.dumps(body)}\n",
            )
            for name, about, body in _commands()
        ),
        _server(".gemini/settings.json", {**server, "timeout": _TOOL_SECONDS * 1000}),
    ]


def hook_command(host: str, event: str) -> str:
    """The same in every clone and version, since a host asks for trust again when it changes.

    It does nothing for a teammate without the tool. Claude Code runs hooks wherever the agent has gone, and Codex
    runs them in the user's own shell, which may be fish.
    """
    git = 'git -C "${CLAUDE_PROJECT_DIR:-.}"' if host == "claude" else "git"
    find = f'h="$({git} rev-parse --path-format=absolute --git-common-dir 2>/dev/null)/{SCRIPT}"'
    line = f'{find}; [ ! -x "$h" ] || exec "$h" {host} {event}'
    return f"sh -c {shlex.quote(line)}" if host == "codex" else line


def _hooks(path: str, host: str, tools: str) -> Part:
    events = {"PreToolUse": "tool", "UserPromptSubmit": "prompt", "SessionStart": "start"}
    if host == "gemini":
        events = {"BeforeTool": "tool", "BeforeAgent": "prompt", "SessionStart": "start", "PreCompress": "compact"}
    groups = {}
    for name, event in events.items():
        named = {"name": f"git-workflow-{event}"} if host == "gemini" else {}
        hook = {**named, "type": "command", "command": hook_command(host, event)}
        groups[name] = [{**({"matcher": tools} if event == "tool" else {}), "hooks": [hook]}]
    return JsonPart(path, "hooks", groups, SCRIPT)


def _server(path: str, entry: Json) -> Part:
    return JsonPart(path, "mcpServers", {SERVER: entry}, None)


def _commands() -> list[tuple[str, str, str]]:
    """Each thin command's name, description and prompt. The hosts append what the user typed after it."""
    run = "Run `git workflow run {} TEXT`, with the user's request as one quoted TEXT, or without TEXT to resume."
    return [
        *((f"workflow-{name}", about, f"{run.format(name)} {_FOLLOW}") for name, about in _COMMANDS.items()),
        ("workflow-dual-review", "Have a second agent review a plan or a change.", f"{_DUAL_REVIEW} {_FOLLOW}"),
    ]


def _skill(directory: str, name: str, about: str, body: str, more: str = "") -> Part:
    head = f"---\nname: {name}\ndescription: {json.dumps(about)}\n{more}---\n<!-- {MARK} -->\n"
    return OwnFile(f"{directory}/{name}/SKILL.md", f"{head}\n{body.strip()}\n")


def _gateway(directory: str) -> Part:
    return _skill(directory, "git-workflow", _ABOUT, Path(__file__).with_name("gateway.md").read_text("utf-8"))


def _skills(directory: str) -> list[Part]:
    thin = (_skill(directory, *command, "disable-model-invocation: true\n") for command in _commands())
    return [_gateway(directory), *thin]
