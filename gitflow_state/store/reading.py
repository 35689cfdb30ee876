"""Opens the state for reading. Only an agenda that other rules derived costs more than the standard library."""

from __future__ import annotations

import sys

from gitflow_state.git.repo import Repo
from gitflow_state.state import layout
from gitflow_state.state.reader import State


def open_state(repo: Repo, name: str = layout.STATE_REF) -> State:
    """The state, with the agenda and the links that this version's rules give."""
    state = State(repo, name)
    if state.has_own_agenda:
        return state
    load_libraries()
    from gitflow_state.store.derived import Rederived

    return Rederived(repo, state.commit)


def load_libraries() -> None:
    """Hooks start Python without site-packages, which the models need."""
    if sys.flags.no_site:
        import site

        site.main()
