"""Puts the guard's hooks beside the user's own, and takes them away again.

No line that others wrote is deleted.
"""

import os
import re
import shlex
import shutil
import sys
from binascii import crc32
from itertools import count
from pathlib import Path

from gitflow_state.git.repo import Repo
from gitflow_state.guard import config_hooks, wiring
from gitflow_state.state import local
from gitflow_state.values import DATA
from gitflow_state.workspace import hook_probe, lefthook

_SHEBANG = "#!/bin/sh\n"
_BLOCK = re.compile(rf"(?ms)^{wiring.BLOCK_START}.*?^{re.escape(wiring.BLOCK_END)}\n")
_FIRST_BLOCK = re.compile(r"(?ms)^# Installed by git workflow.*?^esac\n")  # as 0.1.0 wrote it
_FIRST_BLOCK_CRC = 1192426201


def _template(name: str) -> str:
    return Path(DATA, "hooks", name).read_text()


def _scripts(repo: Repo) -> dict[str, str]:
    package = os.path.dirname(os.path.dirname(DATA))
    common = _template("common.sh").replace("@PYTHON@", shlex.quote(sys.executable))
    names = (*wiring.HOOKS, "agent", "lefthook", config_hooks.SCRIPT)
    texts = {name: _template(name) for name in names}
    # .git/hooks may be a link into the work tree, where these files must not show.
    texts |= {"common.sh": common.replace("@PACKAGE@", shlex.quote(package)), ".gitignore": "*\n"}
    return {wiring.script_path(repo, name): text for name, text in texts.items()}


def outdated(repo: Repo) -> bool:
    """Were the scripts written by another version of the tool, or by one in another place?"""
    return any(local.read(path) != text for path, text in _scripts(repo).items())


def _directories(repo: Repo) -> tuple[Path, Path]:
    """Return the folder of Git's hooks, and that of the displaced ones.

    A displaced hook keeps its name and its depth, so `$0` and relative links mean what they did.
    """
    own = Path(wiring.own_hooks_dir(repo))
    return own, own.with_name("hooks.user")


def _block(hook: str) -> str:
    return _template("block").replace("@HOOK@", hook)


def _around_block(text: str, hook: str) -> tuple[str, str] | None:
    """Return what stands before and after our block, if the script has one as we wrote it."""
    found = _BLOCK.search(text) or _unedited_first_block(text, hook)
    if found is None:
        return None
    return text[: found.start()], text[found.end() :]


def _unedited_first_block(text: str, hook: str) -> re.Match[str] | None:
    found = _FIRST_BLOCK.search(text)
    if found is None:
        return None
    template = re.sub(rf"(?m)(?<=[/ ]){hook}(?=$| in$)", "@HOOK@", found[0])
    if crc32(os.fsencode(template)) == _FIRST_BLOCK_CRC:
        return found
    return None


def _write(file: Path, text: str) -> None:
    local.write(str(file), os.fsencode(text), 0o777)


def set_aside(repo: Repo) -> set[str]:
    """The displaced hooks that no longer run, because another tool wrote a hook in their place."""
    return {str(file) for file in _directories(repo)[1].glob("*.replaced*")}


def install(repo: Repo) -> None:
    for path, text in _scripts(repo).items():
        _write(Path(path), text)
    if config_hooks.is_supported(repo):
        _configure(repo)
    own, yours = _directories(repo)
    if own.is_symlink():
        return
    lefthook.configure(repo)
    for hook in wiring.HOOKS:
        _wire(repo, hook)
    if yours.exists():
        _link_neighbours(own, yours)


def _configure(repo: Repo) -> None:
    """Name the guard in Git's configuration, for wherever `core.hooksPath` leads past its files."""
    for hook in wiring.HOOKS:
        for setting, value in (("command", config_hooks.command(hook)), ("event", hook)):
            key = f"hook.{config_hooks.name(hook)}.{setting}"
            if repo.config(key) != value:
                repo.git("config", "--local", "--replace-all", key, value)
    repo.reread()


def _wire(repo: Repo, hook: str) -> None:
    """Make one of Git's hooks reach the guard, and keep what it ran before running."""
    slot, displaced = _slot(repo, hook), _directories(repo)[1] / hook
    is_ours_alone = _around_block(local.read(str(slot)), hook) == (_SHEBANG, "")
    if is_ours_alone and lefthook.is_its_hook(local.read(str(displaced))):
        displaced.rename(slot)  # `lefthook install` fails unless it finds its own hook there
    text = local.read(str(slot))
    around = _around_block(text, hook)
    if not os.path.lexists(slot):
        _write(slot, _SHEBANG + _block(hook))
    elif around and not slot.is_symlink():
        _renew_block(repo, hook, slot, *around)
    elif _FIRST_BLOCK.search(text):
        _mend_edited_block(repo, hook, slot, text)
    elif lefthook.is_its_hook(text) and not slot.is_symlink():
        _add_lefthook_line(slot, text)
    elif not (hook_probe.may_call_guard(repo, hook) and _reaches_guard(repo, hook)):
        _displace(slot, displaced)
        _write(slot, _SHEBANG + _block(hook))


def _slot(repo: Repo, hook: str) -> Path:
    """Return where our block belongs.

    The pre-commit framework runs HOOK.legacy itself, and would mistake a wrapper for a loop.
    """
    file = _directories(repo)[0] / hook
    if wiring.PRE_COMMIT_MARK in local.read(str(file)):
        return file.with_name(f"{hook}.legacy")
    return file


def _renew_block(repo: Repo, hook: str, slot: Path, before: str, after: str) -> None:
    """Write our block anew.

    If what another tool put before it keeps it from running, it goes first.
    """
    _write(slot, before + _block(hook) + after)
    if before != _SHEBANG and not _reaches_guard(repo, hook):
        _write(slot, _SHEBANG + _block(hook) + before.removeprefix(_SHEBANG) + after)


def _mend_edited_block(repo: Repo, hook: str, slot: Path, text: str) -> None:
    """Keep a block of 0.1.0 that someone has edited, and only make it end the hook on a refusal."""
    _write(slot, _FIRST_BLOCK.sub(lambda found: f"{found[0].rstrip()} || exit\n", text, count=1))
    _reaches_guard(repo, hook)


def _add_lefthook_line(slot: Path, text: str) -> None:
    if wiring.LEFTHOOK_LINE not in text:
        shebang, _, rest = text.partition("\n")
        _write(slot, f"{shebang}\n{wiring.LEFTHOOK_LINE}\n{rest}")


def _reaches_guard(repo: Repo, hook: str) -> bool:
    # Git would not run this hook, so there is nothing to try
    if not repo.top or wiring.is_managed(repo):
        return True
    hook_probe.probe(repo, [hook])
    return wiring.calls_guard(repo, hook)


def _displace(hook: Path, place: Path) -> None:
    """Move a hook of the user's aside. One that lies there already is kept under another name."""
    place.parent.mkdir(exist_ok=True)
    if os.path.lexists(place):
        names = (f"{place}.replaced{number}" for number in count(1))
        place.rename(next(name for name in names if not os.path.lexists(name)))
    hook.rename(place)


def _link_neighbours(own: Path, yours: Path) -> None:
    """Link the files that lay beside a displaced hook, which it may call."""
    slots = {"workflow", *wiring.HOOKS, *(f"{hook}.legacy" for hook in wiring.HOOKS)}
    for neighbour in own.iterdir():
        link = yours / neighbour.name
        if (
            neighbour.name not in slots
            and neighbour.suffix != ".sample"
            and not os.path.lexists(link)
        ):
            link.symlink_to(f"../hooks/{neighbour.name}")


def remove(repo: Repo) -> None:
    own, yours = _directories(repo)
    lefthook.unconfigure(repo)
    for hook in wiring.HOOKS:
        repo.run("config", "--local", "--remove-section", f"hook.{config_hooks.name(hook)}")
        for slot in (own / hook, own / f"{hook}.legacy", own / f"{hook}.old"):
            _unwire(slot, hook, yours / hook)
    shutil.rmtree(own / "workflow", ignore_errors=True)
    if yours.exists():
        for link in yours.iterdir():
            if link.is_symlink() and os.readlink(link) == f"../hooks/{link.name}":
                link.unlink()
        if not any(yours.iterdir()):
            yours.rmdir()


def _unwire(slot: Path, hook: str, displaced: Path) -> None:
    """Take our block out of one hook.

    Where there are added lines and a displaced hook too, the block stays, only to run that hook.
    """
    text = local.read(str(slot))
    around = _around_block(text, hook)
    if slot.is_symlink():
        return
    if around == (_SHEBANG, ""):
        slot.unlink()
        if os.path.lexists(displaced):
            displaced.rename(slot)
    elif around and not os.path.lexists(displaced):
        _write(slot, "".join(around))
    elif f"{wiring.LEFTHOOK_LINE}\n" in text:
        _write(slot, text.replace(f"{wiring.LEFTHOOK_LINE}\n", ""))
