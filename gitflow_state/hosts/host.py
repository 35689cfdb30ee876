"""What the tool needs to know of an agent host.

Every hook imports the hosts, so they import little.
"""

from __future__ import annotations

import json
from abc import ABC, abstractmethod

from gitflow_state.hosts import output
from gitflow_state.values import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from gitflow_state.hosts.settings import Part

    # What a worker may do: read; also edit, and run its envelope's checks; or run any command.
    Access = Literal["read", "checks", "shell"]


WORKER_PROMPT = (
    "Do what `instructions` in the JSON envelope says. Answer with one JSON object that fits its"
    " `outputSchema`."
)


WORKER_MARK = "GIT_WORKFLOW_WORKER"  # set for a launched worker, whose contract is its whole task
_LONGEST_COMPLAINT = 500


class Setup(ABC):
    """What `agent install` writes for an agent."""

    name: str  # as it is typed, and as a host's program is called
    title: str
    places: tuple[str, ...] = ()  # the files and folders of the work tree that `parts` lie in

    @abstractmethod
    def parts(self, shared: bool) -> list[Part]:
        """List what `agent install` writes. `shared` is a set-up that the team commits."""

    @abstractmethod
    def advice(self) -> list[str]:
        """Tell the user what to do, and what to know, after installing."""


class Host(Setup):
    """The protocol of a host's module.

    The defaults are those of Claude Code, which others follow.
    """

    # Telling an agent's commands from a person's.
    agent_marks: tuple[str, ...] = ()  # variables that only its agent's commands have
    loose_marks: tuple[str, ...] = ()  # variables that its users' own terminals have too

    # Its hooks.
    edit_tools: tuple[str, ...] = ()  # those that write one `file_path`
    shell_tools: tuple[str, ...] = ()  # those that run a `command`
    prompt_event = "UserPromptSubmit"
    runs_git_hooks = True
    # if not, its hook before a compaction has the next message brief it
    briefs_after_compaction = True
    # If that hook also runs without a compaction: what a real one adds to the transcript.
    summary_mark = b""

    # Runs a command in its agent's sandbox, out of which its set-up lets this tool.
    agent_sandbox: tuple[str, ...] = ()

    # Its set-up.
    private_settings: tuple[str, ...] = ()  # which hold its hooks, and no commit would show
    trust_advice = ""

    # Running it as a worker.
    own_files: tuple[str, ...] = ()  # what it must be able to write, even in a sandbox
    own_settings: tuple[str, ...] = ()  # in those folders, what says which commands it starts
    worktree_options: tuple[str, ...] = ()  # for a worktree that this tool has made
    sandbox_title = ""
    # Runs a command in the sandbox that it gives a reader itself. That cannot start inside ours.
    sandbox_entrance: tuple[str, ...] = ()

    def advice(self) -> list[str]:
        new_chat = f"Open a new chat, so that {self.title} loads the skill and the hooks."
        return [f"{new_chat} {self.trust_advice}".rstrip()]

    def is_calling_hook(self) -> bool:
        """Has it started this hook? Only a host that also runs another's hooks needs to tell."""
        return False

    def has_own_hooks(self) -> bool:
        """While it calls another host's hook: does it have its own set-up there too?"""
        return False

    def context(self, event: str, text: str) -> Json:
        """Return the answer by which a hook adds text to the chat."""
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}

    def denial(self, reason: str) -> Json:
        """Return the answer by which a hook refuses a tool call."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}

    def typed_message(self, prompt: str) -> str:
        """Return what the user typed, without anything that the host has put before it."""
        return prompt

    @abstractmethod
    def command_line(
        self, envelope: Json, scratch: str, work_tree: str, access: Access
    ) -> list[str]:
        """Return the command that runs a worker, which gets its envelope on stdin.

        It keeps the user's login, provider and model. A reader goes without their further tools,
        and without the repository's configuration, as far as the host allows.
        """

    @abstractmethod
    def tokens(self, printed: bytes, scratch: str) -> Json | None:
        """Return the tokens that it reports for a worker's run, or None. This never raises.

        `input` were read, but not from a cache; `cached` were read from one; `output` were written,
        reasoning included.
        """

    def has_own_sandbox(self, work_tree: str) -> bool:
        """Does it put a worker's commands into a sandbox of its own, which fails inside ours?"""
        return bool(self.sandbox_entrance)

    def input_text(self, envelope: Json) -> str:
        return json.dumps(envelope, ensure_ascii=False)

    def complaint(self, printed: bytes, errors: bytes) -> str:
        """Find the host's own words for why it has failed."""
        said = self._error_in(printed) or self._error_in(errors[errors.rfind(b"\n{") + 1 :])
        if not said:
            lines = errors.decode(errors="replace").strip().splitlines()
            marked = [line for line in lines if line.lower().startswith("error:")]
            said = "".join((marked or lines)[-1:])
        return " ".join(said.strip().splitlines())[:_LONGEST_COMPLAINT]

    def _error_in(self, printed: bytes) -> str:
        match output.json_object(printed):
            case {"error": {"message": str(said), "code": int(status)}}:
                return f"{said} ({status})"
            case {"error": {"message": str(said)}} | {"is_error": True, "result": str(said)}:
                return said
        return ""

    def answer(self, printed: bytes, scratch: str) -> bytes:
        """Take a worker's last words out of the host's wrapping.

        A `ValueError` says why there are none.
        """
        wrapping = output.json_object(printed)
        if not wrapping:
            raise ValueError(f"{self.name} did not print the JSON object that it was asked for")
        if wrapping.get("is_error") or wrapping.get("error"):
            raise ValueError(f"{self.name} reported an error")
        said = (
            wrapping.get("structured_output")
            or wrapping.get("result")
            or wrapping.get("response")
            or ""
        )
        if not isinstance(said, str):
            said = json.dumps(said)
        return said.encode(errors="replace")
