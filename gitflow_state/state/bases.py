"""The base branch, here and on the remote that the team shares."""

from __future__ import annotations

from gitflow_state.git.repo import Repo
from gitflow_state.state.reader import State


def home_ref(repo: Repo, base: str) -> str | None:
    """The base branch of the remote `upstream` if there is one, else that of `origin`."""
    refs = (f"refs/remotes/{remote}/{base}" for remote in ("upstream", "origin"))
    return next((ref for ref in refs if repo.objects.id(ref)), None)


def home_tip(state: State) -> str | None:
    ref = home_ref(state.repo, state.settings["base"])
    return ref and state.repo.objects.id(ref)


def base_tip(state: State) -> str | None:
    """The commit that new Tasks start from."""
    local = state.repo.tip(state.settings["base"])
    return (home_tip(state) or local) if state.settings["landing"] == "forge" else (local or home_tip(state))
