"""Raising the state's format."""

from gitflow_state.git.repo import Repo
from gitflow_state.state import layout
from gitflow_state.store.lock import locked
from gitflow_state.store.reading import current_state
from gitflow_state.store.transaction import Transaction


def raise_format(repo: Repo, actor: str) -> None:
    """Write the format's number and what is derived. No record changes."""
    with locked(repo):
        state = current_state(repo)
        state.require_pinned_version()
        if state.format < layout.FORMAT:
            tx = Transaction(repo, state, actor, f"upgrade to format {layout.FORMAT}")
            tx.format = layout.FORMAT
            tx.write([])
