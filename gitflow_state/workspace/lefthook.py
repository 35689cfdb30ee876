"""lefthook writes its hooks anew whenever its configuration changes, so the guard goes into that
configuration.

Its `rc` setting names a file that each of its hooks sources. The untracked lefthook-local.yml can
hold that.
"""

import os
import re
from pathlib import Path

from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo
from gitflow_state.guard import wiring
from gitflow_state.state import local
from gitflow_state.workspace.excludes import exclude

_FILE = "lefthook-local.yml"
_SETTING = f"rc: '{wiring.LEFTHOOK_RC}'  # added by git workflow\n"


def is_its_hook(text: str) -> bool:
    return "call_lefthook" in text


def _configurations(top: str, name: str) -> list[Path]:
    return [
        file
        for start in ("", ".", ".config/")
        for file in Path(top).glob(f"{start}{name}.*")
        if file.is_file()
    ]


def configure(repo: Repo) -> None:
    """Name the guard in the local configuration.

    A project's own `rc`, and a local file that is tracked or not YAML, are left as they are.
    """
    shared = _configurations(repo.top, "lefthook") if repo.top else []
    if not shared:
        return
    own = _configurations(repo.work_tree, "lefthook-local")
    texts = (local.read(str(file)).replace(_SETTING, "") for file in (*shared, *own))
    if any(re.search(r"""(?m)^\s*["']?rc["']?\s*[:=]""", text) for text in texts):
        return
    file = own[0] if own else Path(repo.work_tree, _FILE)
    if (
        file.suffix not in (".yml", ".yaml")
        or file.is_symlink()
        or repo.git("ls-files", "--", str(file))
    ):
        return
    local.write(wiring.script_path(repo, _FILE), _SETTING.encode())
    exclude(repo, "lefthook", [_FILE])
    text = local.read(str(file))
    if _SETTING not in text:
        with file.open("a") as stream:
            stream.write(_SETTING if not text or text.endswith("\n") else f"\n{_SETTING}")


def unconfigure(repo: Repo) -> None:
    for worktree in worktrees.present(repo):
        for file in _configurations(worktree.path, "lefthook-local"):
            text = local.read(str(file))
            if text == _SETTING:
                file.unlink()
            elif _SETTING in text:
                file.write_bytes(os.fsencode(text.replace(_SETTING, "")))
    exclude(repo, "lefthook", [])
