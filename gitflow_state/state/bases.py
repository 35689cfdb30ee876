"""The base branch, here and on the remote that the team shares."""

from __future__ import annotations

from gitflow_state.git.repo import Repo
from gitflow_state.state.reader import State


def home_ref(repo: Repo, base: str) -> str | None:
    """The base branch of the remote `upstream` if there is one, else that of `origin`."""
    refs = (f"refs/remotes/{remote}/{base}" for remote in ("upstream", "origin"))
    return next((ref for ref in refs if repo.objects.id(ref)), None)


def home_tip(state: State) -> str | None:
    """The base's tip on the remote that the team shares, as it was last fetched."""
    ref = home_ref(state.repo, state.settings["base"])
    return ref and state.repo.objects.id(ref)


def local_tip(state: State) -> str | None:
    return state.repo.tip(state.settings["base"])


def base_tip(state: State) -> str | None:
    """The commit that new Tasks start from."""
    if state.settings["landing"] == "forge":
        return home_tip(state) or local_tip(state)
    return local_tip(state) or home_tip(state)


def baseline(state: State, tip: str) -> list[str]:
    """The base's history from before `init`; if there was none then, its root commit."""
    if state.settings["baseline"]:
        return list(state.settings["baseline"])
    start = local_tip(state) or home_tip(state) or tip
    return state.repo.git("rev-list", "--first-parent", "--max-parents=0", start).split()
