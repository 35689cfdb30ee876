"""The parts of a set-up that the hosts share: hooks, skills and the MCP server's entry."""

import json
from pathlib import Path

from gitflow_state.hosts.settings import MARK, JsonPart, OwnFile, Part
from gitflow_state.values import Json

SERVER = "git-workflow"
SCRIPT = "hooks/workflow/agent"

_ABOUT = (
    "Use before changing, committing or reviewing anything in this repository, and when the user"
    " mentions a Task, Plan, Step or gate code. Drives `git workflow`."
)
_FOLLOW = (
    "Then follow `git workflow next` as the git-workflow skill says, and end the turn at each gate."
)
_COMMANDS = {
    "spec": "Turn a request into a spec for the user to approve.",
    "plan": "Turn a request or a spec into a reviewed Plan.",
    "implement": "Implement an authorized Plan, with review and QA.",
    "cook": "Take a request through spec, Plan, implementation, review and QA.",
    "debug": "Investigate a fault and report, changing no file.",
}
_DUAL_REVIEW = (
    "Run `git workflow review open SUBJECT`, with the plan file or range of commits that the user"
    " names, or without SUBJECT for the current Task. For uncommitted work, name its files and add"
    ' `--describe "WHAT AND WHY" --task "WHAT TO LOOK FOR"`. Add `--files` if they want the'
    " reviewer to answer through files. A separate agent reviews each round, and you decide on"
    " each finding with `git workflow review respond`."
)
SERVER_COMMAND = {"command": "git", "args": ["workflow", "mcp"]}
TOOL_SECONDS = 3600  # `step complete` runs the checks
USUAL_EVENTS = {"PreToolUse": "tool", "UserPromptSubmit": "prompt", "SessionStart": "start"}


def hook_command(host: str, event: str, git: str = "git") -> str:
    """Return the shell line of a hook. It does nothing for a teammate without the tool.

    It is the same in every clone and version, since a host asks for trust again when it changes.
    """
    find = f'h="$({git} rev-parse --path-format=absolute --git-common-dir 2>/dev/null)/{SCRIPT}"'
    return f'{find}; [ ! -x "$h" ] || exec "$h" {host} {event}'


def hooks(
    path: str, by_event: dict[str, dict[str, str]], matchers: dict[str, str], sign: str = SCRIPT
) -> JsonPart:
    """Return the hooks in a JSON file: one for each event, for the tools in `matchers` if it has
    any. `sign` is what tells them from the user's.
    """
    groups = {}
    for event, hook in by_event.items():
        group: Json = {}
        if event in matchers:
            group["matcher"] = matchers[event]
        group["hooks"] = [{"type": "command", **hook}]
        groups[event] = [group]
    return JsonPart(path, "hooks", groups, sign)


def server(path: str, **settings: object) -> Part:
    return JsonPart(path, "mcpServers", {SERVER: {**SERVER_COMMAND, **settings}}, None)


def thin_commands() -> list[tuple[str, str, str]]:
    """Each thin command's name, description and prompt.

    The hosts append what the user typed after it.
    """
    run = (
        "Run `git workflow run {} TEXT`, with the user's request as one quoted TEXT, or without"
        " TEXT to resume."
    )
    return [
        *(
            (f"workflow-{name}", about, f"{run.format(name)} {_FOLLOW}")
            for name, about in _COMMANDS.items()
        ),
        (
            "workflow-dual-review",
            "Have a second agent review a plan or a change.",
            f"{_DUAL_REVIEW} {_FOLLOW}",
        ),
    ]


def _skill(directory: str, name: str, about: str, body: str, more: str = "") -> Part:
    head = f"---\nname: {name}\ndescription: {json.dumps(about)}\n{more}---\n<!-- {MARK} -->\n"
    return OwnFile(f"{directory}/{name}/SKILL.md", f"{head}\n{body.strip()}\n")


def gateway(directory: str) -> Part:
    return _skill(
        directory, "git-workflow", _ABOUT, Path(__file__).with_name("gateway.md").read_text("utf-8")
    )


def skills(directory: str) -> list[Part]:
    thin = (
        _skill(directory, *command, "disable-model-invocation: true\n")
        for command in thin_commands()
    )
    return [gateway(directory), *thin]
