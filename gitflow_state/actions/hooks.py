"""Puts the guard's hooks beside the user's own, and takes them away again."""

import os
import shlex
import shutil
import sys
from itertools import count
from pathlib import Path

from gitflow_state.git.repo import Repo
from gitflow_state.guard import local, wiring
from gitflow_state.values import DATA

_MARK = "Installed by git workflow"


def _template(name: str) -> str:
    return Path(DATA, "hooks", name).read_text()


def _scripts(repo: Repo) -> dict[str, str]:
    package = os.path.dirname(os.path.dirname(DATA))
    common = _template("common.sh").replace("@PYTHON@", shlex.quote(sys.executable))
    texts = {hook: _template(hook) for hook in (*wiring.HOOKS, "agent")}
    # .git/hooks may be a link into the work tree, where these files must not show.
    texts |= {"common.sh": common.replace("@PACKAGE@", shlex.quote(package)), ".gitignore": "*\n"}
    return {wiring.script_path(repo, name): text for name, text in texts.items()}


def outdated(repo: Repo) -> bool:
    """Were the scripts written by another version of the tool, or by one in another place?"""
    return any(local.read(path) != text for path, text in _scripts(repo).items())


def _directories(repo: Repo) -> tuple[Path, Path]:
    """A displaced hook keeps its name and its depth, so `$0` and relative links mean what they did."""
    own = Path(wiring.own_hooks_dir(repo))
    return own, own.with_name("hooks.user")


def install(repo: Repo) -> None:
    for path, text in _scripts(repo).items():
        local.write(path, os.fsencode(text), 0o777)
    own, yours = _directories(repo)
    if own.is_symlink():
        return
    for hook in wiring.HOOKS:
        # The pre-commit framework runs HOOK.legacy itself, and would mistake a wrapper for a loop.
        slot = own / (f"{hook}.legacy" if wiring.PRE_COMMIT_MARK in local.read(str(own / hook)) else hook)
        text = local.read(str(slot))
        if os.path.lexists(slot) and _MARK not in text:
            if wiring.calls_guard(text, hook):
                continue
            _keep(slot, yours / hook)
        local.write(str(slot), _template("chain").replace("@HOOK@", hook).encode(), 0o777)
    for neighbour in own.iterdir() if yours.exists() else ():
        if neighbour.name.partition(".")[0] not in (*wiring.HOOKS, "workflow") or neighbour.suffix not in (
            "",
            ".legacy",
        ):
            if not os.path.lexists(link := yours / neighbour.name) and neighbour.suffix != ".sample":
                link.symlink_to(f"../hooks/{neighbour.name}")


def _keep(hook: Path, place: Path) -> None:
    place.parent.mkdir(exist_ok=True)
    if os.path.lexists(place):
        place.rename(next(older for n in count(1) if not os.path.lexists(older := f"{place}.replaced{n}")))
    hook.rename(place)


def remove(repo: Repo) -> None:
    own, yours = _directories(repo)
    for hook in wiring.HOOKS:
        for slot in (own / hook, own / f"{hook}.legacy", own / f"{hook}.old"):
            if _MARK in local.read(str(slot)):
                slot.unlink()
                if os.path.lexists(yours / hook):
                    (yours / hook).rename(slot)
    shutil.rmtree(own / "workflow", ignore_errors=True)
    if yours.exists():
        for link in yours.iterdir():
            if link.is_symlink() and os.readlink(link) == f"../hooks/{link.name}":
                link.unlink()
        if not any(yours.iterdir()):
            yours.rmdir()
