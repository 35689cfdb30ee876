"""The base branches, here and on the remote that the team shares.

Where a function takes `base`, that is a Task's own base, and None means the policy's.
"""

from __future__ import annotations

from gitflow_state.git.patterns import any_match
from gitflow_state.git.repo import Repo
from gitflow_state.state.reader import State


def base_name(state: State, base: str | None = None) -> str:
    return base or state.settings["base"]


def is_base(state: State, branch: str | None) -> bool:
    """Is this the policy's base, or one of its further `bases`?"""
    if not branch:
        return False
    return branch == state.settings["base"] or any_match(state.settings["bases"], branch)


def home_ref(repo: Repo, base: str) -> str | None:
    """The base branch of the remote `upstream` if there is one, else that of `origin`."""
    refs = (f"refs/remotes/{remote}/{base}" for remote in ("upstream", "origin"))
    return next((ref for ref in refs if repo.objects.id(ref)), None)


def home_tip(state: State, base: str | None = None) -> str | None:
    """The base's tip on the remote that the team shares, as it was last fetched."""
    ref = home_ref(state.repo, base_name(state, base))
    return ref and state.repo.objects.id(ref)


def local_tip(state: State, base: str | None = None) -> str | None:
    return state.repo.tip(base_name(state, base))


def base_tip(state: State, base: str | None = None) -> str | None:
    """The commit that new Tasks start from."""
    if state.settings["landing"] == "forge":
        return home_tip(state, base) or local_tip(state, base)
    return local_tip(state, base) or home_tip(state, base)


def branch_names(repo: Repo) -> list[str]:
    """List the branches of this clone and of the home remotes, each once."""
    folders = ("refs/heads/", "refs/remotes/upstream/", "refs/remotes/origin/")
    refs = repo.git("for-each-ref", "--format=%(refname)", *folders).splitlines()
    names = (
        ref.removeprefix(folder) for ref in refs for folder in folders if ref.startswith(folder)
    )
    return [name for name in dict.fromkeys(names) if name != "HEAD"]


def all_bases(state: State) -> list[str]:
    """List the bases that this clone knows, the policy's own first."""
    further = branch_names(state.repo) if state.settings["bases"] else []
    names = [state.settings["base"], *(name for name in further if is_base(state, name))]
    return list(dict.fromkeys(names))


def baseline(state: State, tip: str) -> list[str]:
    """The bases' history from before `init`; if there was none then, the root commit."""
    if state.settings["baseline"]:
        return [*state.settings["baseline"], *state.settings["baseHistory"]]
    start = local_tip(state) or home_tip(state) or tip
    return state.repo.git("rev-list", "--first-parent", "--max-parents=0", start).split()
