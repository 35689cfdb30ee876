"""Raising the state's format."""

from gitflow_state.actions.context import Context
from gitflow_state.state import layout
from gitflow_state.store.lock import locked
from gitflow_state.store.transaction import Transaction


def raise_format(ctx: Context) -> None:
    """No record changes: only the format's number, and what is derived."""
    with locked(ctx.repo):
        state = ctx.state()
        state.require_pinned_version()
        if state.format < layout.FORMAT:
            tx = Transaction(ctx.repo, state, ctx.actor, f"upgrade to format {layout.FORMAT}")
            tx.format = layout.FORMAT
            tx.write([])
