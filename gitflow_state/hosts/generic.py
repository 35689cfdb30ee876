"""The set-up for an agent that has no module here. It has no hooks, and is no runner."""

from __future__ import annotations

from gitflow_state.hosts.host import Setup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.hosts.settings import Part


_NOT_GUARDED = (
    "No hook runs in that agent: unless the policy is `relayed`, an answer in its chat approves"
    " nothing, so run `git workflow approve` at a terminal. Nothing judges its edits or shell"
    " commands before they happen."
    " Git's hooks still judge its commits and pushes, unless it turns them off."
)
_TO_THE_AGENT = (
    "If no message of `git workflow` began this chat, no hook runs in it. Then an answer in the"
    " chat is not recorded: show the gate, and ask the user to run `git workflow approve` at a"
    " terminal. Only under the policy `relayed`, pass their line on with that command yourself."
)


class Generic(Setup):
    name = "generic"
    title = "any other agent"
    places = (".agents", ".mcp.json")

    def parts(self, shared: bool) -> list[Part]:
        from gitflow_state.hosts import common_parts, settings

        note = f"<!-- {settings.MARK} -->\n\n{_TO_THE_AGENT}\n"
        return [
            settings.OwnFile(".agents/skills/git-workflow/without-hooks.md", note),
            *common_parts.skills(".agents/skills"),
            common_parts.server(".mcp.json"),
        ]

    def advice(self) -> list[str]:
        return [
            "Open a new chat. If the agent does not read .agents/skills or .mcp.json, point it at"
            " .agents/skills/git-workflow/SKILL.md, or at the MCP server `git workflow mcp`.",
            _NOT_GUARDED,
        ]
