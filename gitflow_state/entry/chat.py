"""Records the answers to gates that the user types in the chat."""

from __future__ import annotations

from gitflow_state.errors import WorkflowError
from gitflow_state.hosts import messages
from gitflow_state.hosts.repositories import governed
from gitflow_state.store.reading import load_libraries
from gitflow_state.values import Json, inert, short_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.actions.context import Context
    from gitflow_state.hosts.messages import Reply
    from gitflow_state.state.reader import State

_LONGEST_WORDS = 1000  # the agent has the whole message anyway


def respond(directory: str, message: str) -> tuple[str, str] | None:
    """Answer a message that mentions a gate's code.

    Return what to tell the agent and the person.
    """
    with governed(directory) as state:
        if state is None:
            return None
        load_libraries()
        if replies := messages.replies_in(message):
            return _record(state.repo.work_tree, replies)
        return _exact_lines(state, messages.codes_in(message))


def _record(top: str, replies: list[Reply]) -> tuple[str, str]:
    from gitflow_state.actions.context import Context
    from gitflow_state.views.answers import answer_text, outcome_text

    done, upcoming = "", None
    with Context(top, via="chat") as ctx:
        for reply in replies:
            for code in reply.codes:
                try:
                    outcome = _answer(ctx, reply, code)
                except WorkflowError as error:
                    done += error.as_text(f"git workflow did not {reply.verb} {code}")
                    continue
                said = " --drop ".join([f"{reply.verb} {code.upper()}", *reply.dropped])
                told = outcome_text({**outcome, "id": short_id(outcome["id"])})
                done += f"git workflow recorded the user's `{said}`: {told}"
                upcoming = outcome["next"]
    if upcoming is None:
        return done, done
    added = "".join(
        f"The user adds: {inert(reply.words[:_LONGEST_WORDS])}\n"
        for reply in replies
        if reply.verb == "approve" and reply.words
    )
    return f"{done}{added}`git workflow next` now says:\n{answer_text(upcoming)}", done


def _answer(ctx: Context, reply: Reply, code: str) -> Json:
    from gitflow_state.actions import gates

    if reply.verb == "reject":
        return gates.reject(ctx, code, reply.words)
    if reply.dropped:
        from gitflow_state.actions.drop import drop

        outcome, rest = drop(ctx, code, reply.dropped, "witnessed")
        return gates.approve_witnessed(ctx, rest, "chat") if rest else outcome
    return gates.approve_witnessed(ctx, code, "chat")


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
            f" message that begins, with no condition after it, as one of:\n"
            f"approve {code}\nreject {code} REASON"
        )
        if code.startswith("MS"):
            text += f"\napprove {code} --drop ID"
        return (
            (
                f"{text}\nOnly the user can send it. If they meant to answer, give them the line"
                " and end the turn."
            ),
            text,
        )
    return None
