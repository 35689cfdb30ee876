"""Opens the state for reading.

Only an agenda that other rules derived costs more than the standard library.
"""

from __future__ import annotations

import sys

from gitflow_state.git.repo import Repo
from gitflow_state.state import layout
from gitflow_state.state.reader import State


def open_state(repo: Repo, name: str = layout.STATE_REF) -> State:
    """Open the state, with the agenda and the links that this version's rules give."""
    state = State(repo, name)
    if state.has_own_agenda:
        return state
    load_libraries()
    from gitflow_state.store.derived import Rederived

    return Rederived(repo, state.commit)


def current_state(repo: Repo) -> State:
    """Open the state as it is now.

    The refs and the configuration may have changed since they were read.
    """
    repo.reread()
    return open_state(repo)


def load_libraries() -> None:
    """Put site-packages on the path. Hooks start Python without, and the models need them."""
    if sys.flags.no_site:
        import site

        site.main()
