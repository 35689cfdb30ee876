"""Records the answers to gates that the user types in the chat."""

from __future__ import annotations

from gitflow_state.errors import WorkflowError
from gitflow_state.hosts import messages
from gitflow_state.hosts.repositories import governed
from gitflow_state.store.reading import load_libraries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.reader import State


def respond(directory: str, message: str) -> tuple[str, str] | None:
    """Answer a message that mentions a gate's code.

    Return what to tell the agent and the person.
    """
    with governed(directory) as state:
        if state is None:
            return None
        load_libraries()
        if answer := messages.answer_in(message):
            return _record(state.repo.work_tree, *answer)
        return _exact_lines(state, messages.codes_in(message))


def _record(top: str, verb: str, code: str, reason: str) -> tuple[str, str]:
    from gitflow_state.actions import gates
    from gitflow_state.actions.context import Context
    from gitflow_state.views.answers import answer_text, outcome_text

    with Context(top, via="chat") as ctx:
        try:
            if verb == "approve":
                outcome = gates.approve_witnessed(ctx, code, "chat")
            else:
                outcome = gates.reject(ctx, code, reason)
        except WorkflowError as error:
            text = error.as_text(f"git workflow did not {verb} {code}")
            return text, text
    done = f"git workflow recorded the user's `{verb} {code.upper()}`: {outcome_text(outcome)}"
    return (
        (
            f"{done}That gate needs nothing more. `git workflow next` now"
            f" says:\n{answer_text(outcome['next'])}"
        ),
        done,
    )


def _exact_lines(state: State, codes: list[str]) -> tuple[str, str] | None:
    """Say how to answer, if the message mentions an open gate without answering it."""
    from gitflow_state.actions import gates

    for written in codes:
        try:
            code = gates.find(state, written)["requiredHumanGate"]["confirmationCode"]
        except WorkflowError:
            continue
        text = (
            f"git workflow recorded nothing, and the gate {code} is still open. An answer is a"
            f" message whose first line is exactly one of:\napprove {code}\nreject {code} REASON"
        )
        return (
            (
                f"{text}\nOnly the user can send it. If they meant to answer, give them the line"
                " and end the turn."
            ),
            text,
        )
    return None
