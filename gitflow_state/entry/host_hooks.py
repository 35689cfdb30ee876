"""What an agent host's hooks call: `hook HOST EVENT`, with the host's JSON on stdin and the answer
on stdout.

Without an objection it prints nothing, since a host reads `allow` as leave to skip its own
permission prompt.
"""

from __future__ import annotations

import json
import os
import sys

from gitflow_state.errors import BadInput, Broken, WorkflowError
from gitflow_state.hosts.host import WORKER_MARK, Host
from gitflow_state.hosts.known import HOSTS
from gitflow_state.values import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.reader import State

_MOST_CHARACTERS = 9000  # hosts cut a hook's output at 10,000
_INTRODUCTION = (
    "git workflow governs this repository, and the git-workflow skill says how. `git workflow next`"
    " says:\n"
)


def main(arguments: list[str]) -> int | None:
    events = {
        "tool": _before_tool,
        "prompt": _on_prompt,
        "start": _on_start,
        "compact": _before_compaction,
    }
    if len(arguments) != 2 or arguments[0] not in HOSTS or arguments[1] not in events:
        return None
    named, event = HOSTS[arguments[0]], arguments[1]
    host = next((host for host in HOSTS.values() if host.is_calling_hook()), named)
    # Its own hook takes the message. A tool call is judged twice, which does no harm.
    if host is not named and event != "tool" and host.has_own_hooks():
        return 0
    try:
        answer = events[event](host, _payload())
    except Exception as error:  # a hook that crashes lets the tool run
        text = _explained(error).as_text("git workflow")
        if event == "tool":
            answer = host.denial(_clipped(text))
        else:
            answer = _context(host, event, text, to_person=text)
    if answer:
        sys.stdout.write(json.dumps(answer) + "\n")
    return 0


def _payload() -> Json:
    try:
        payload = json.loads(sys.stdin.buffer.read().decode(errors="surrogateescape"))
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        raise BadInput(
            "invalid_payload",
            "the host did not send its hook a JSON object",
            hint="run `git workflow doctor`",
        )
    return {**payload, "cwd": payload.get("cwd") or os.getcwd()}


def _explained(error: Exception) -> WorkflowError:
    if isinstance(error, WorkflowError):
        return error
    return Broken(
        "hook_failed",
        f"the hook failed: {error!r}",
        hint="ask the user to run `git workflow doctor`",
    )


def _clipped(text: str) -> str:
    if len(text) <= _MOST_CHARACTERS:
        return text
    return (
        text[:_MOST_CHARACTERS]
        + "\n(cut short: `git workflow next` prints the current answer whole)"
    )


def _context(host: Host, event: str, to_agent: str, to_person: str = "") -> Json:
    """Return the answer by which a hook adds text to the chat."""
    name = "SessionStart" if event == "start" else host.prompt_event
    answer = host.context(name, _clipped(to_agent))
    if to_person:
        answer["systemMessage"] = to_person.strip()[:900]
    return answer


def _before_tool(host: Host, payload: Json) -> Json | None:
    from gitflow_state.hosts.tool_calls import tool_refusal

    refusal = tool_refusal(host, payload["cwd"], payload["tool_name"], payload["tool_input"])
    if refusal is None:
        return None
    return host.denial(_clipped(refusal.as_text("git workflow refused this")))


def _on_prompt(host: Host, payload: Json) -> Json | None:
    from gitflow_state.hosts.messages import codes_in

    is_the_user = not payload.get("agent_id")  # a subagent's prompt was written by an agent
    if is_the_user and codes_in(message := host.typed_message(payload["prompt"])):
        from gitflow_state.entry import chat

        if reply := chat.respond(payload["cwd"], message):
            return _context(host, "prompt", *reply)
    if host.briefs_after_compaction or not is_the_user or os.environ.get(WORKER_MARK):
        return None
    from gitflow_state.hosts import compactions
    from gitflow_state.hosts.repositories import governed

    with governed(payload["cwd"]) as state:
        if state and compactions.take(state.repo, host):
            return _context(host, "prompt", _briefing(state))
    return None


def _on_start(host: Host, payload: Json) -> Json | None:
    from gitflow_state.hosts.repositories import governed

    with governed(payload["cwd"]) as state:
        if not state or os.environ.get(WORKER_MARK):
            return None
        if not host.runs_git_hooks:
            from gitflow_state.guard import gemini_shell

            gemini_shell.sweep_marks(state.repo)
        return _context(host, "start", _briefing(state))


def _before_compaction(host: Host, payload: Json) -> None:
    """Leave a mark, so that the next message carries `next`. Some hosts have no later event."""
    from gitflow_state.hosts import compactions
    from gitflow_state.hosts.repositories import governed

    with governed(payload["cwd"]) as state:
        if state and not os.environ.get(WORKER_MARK):
            compactions.note(state.repo, host, payload)


def _briefing(state: State) -> str:
    from gitflow_state.agenda.reading import ask
    from gitflow_state.views.answers import answer_text

    return _INTRODUCTION + answer_text(ask(state, None))
