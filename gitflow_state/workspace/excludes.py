"""The tool's blocks in `.git/info/exclude`."""

import os
import re

from gitflow_state.git.repo import Repo
from gitflow_state.state import local


def exclude(repo: Repo, owner: str, paths: list[str]) -> None:
    """Make these the paths that Git ignores for a host or a hook manager, in every worktree."""
    file = os.path.realpath(os.path.join(repo.common_dir, "info", "exclude"))
    text = local.read(file)
    begin, end = f"\n# git workflow agent install {owner}\n", f"# end of git workflow {owner}\n"
    wanted = _without_block(text, begin, end)
    if paths:
        escaped = (re.sub(r"[*?\[\\]", r"\\\g<0>", path) for path in paths)
        wanted += begin + "".join(f"/{pattern}\n" for pattern in escaped) + end
    if wanted != text:
        local.write(file, os.fsencode(wanted))


def _without_block(text: str, begin: str, end: str) -> str:
    before, _, after = text.partition(begin)
    if end in after:
        _, _, after = after.partition(end)
    if before and after and not before.endswith("\n") and not after.startswith("\n"):
        before += "\n"
    return before + after
