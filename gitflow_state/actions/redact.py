"""`redact`: asks a person to remove a text, or a stored file, from the state and its history."""

from collections.abc import Sequence

from gitflow_state.actions.context import Context
from gitflow_state.sharing.redaction import asking, scrubbing
from gitflow_state.state import local_gates
from gitflow_state.state.layout import PROJECT_ID
from gitflow_state.store.lock import locked
from gitflow_state.values import Json


def redact(ctx: Context, text: str | None = None, paths: Sequence[str] = ()) -> Json:
    """Open the gate. `paths` are files that exceptions have stored."""
    texts = [] if text is None else asking.lines_of(text)
    with ctx.transaction("redact") as tx:
        record = asking.request(tx, texts, list(paths))
        asked = local_gates.open_gate(tx.state, PROJECT_ID)
        if (
            asked and asked["question"]["kind"] == "false_alarm"
        ):  # which it has turned out not to be
            local_gates.drop(ctx.repo, PROJECT_ID)
    return ctx.outcome(record.id)


def scrub(ctx: Context) -> None:
    with locked(ctx.repo):
        scrubbing.scrub(ctx.repo, ctx.actor)
