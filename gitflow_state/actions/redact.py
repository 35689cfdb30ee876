"""`redact`: asks a person to remove a text, or a stored file, from the state and its history."""

from collections.abc import Sequence

from gitflow_state.actions.context import Context
from gitflow_state.sharing.redaction import asking, scrubbing
from gitflow_state.store.lock import locked
from gitflow_state.values import Json


def redact(ctx: Context, text: str | None = None, paths: Sequence[str] = ()) -> Json:
    """Open the gate. `paths` are files that exceptions have stored."""
    texts = [] if text is None else asking.lines_of(text)
    with ctx.transaction("redact") as tx:
        record = asking.request(tx, texts, list(paths))
    return ctx.outcome(record.id)


def scrub(ctx: Context) -> None:
    with locked(ctx.repo):
        scrubbing.scrub(ctx.repo, ctx.actor)
