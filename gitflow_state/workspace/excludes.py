"""The tool's blocks in `.git/info/exclude`."""

import os

from gitflow_state.git.repo import Repo
from gitflow_state.state import local


def exclude(repo: Repo, host: str, paths: list[str]) -> None:
    """Make these the paths that Git ignores for a host, in every worktree of this clone."""
    file = os.path.realpath(os.path.join(repo.common_dir, "info", "exclude"))
    begin, end = f"\n# git workflow agent install {host}\n", f"# end of git workflow {host}\n"
    head, _, rest = (text := local.read(file)).partition(begin)
    rows = "".join("/" + "".join("\\" * (c in "*?[\\") + c for c in path) + "\n" for path in paths)
    tail = rest.partition(end)[2] if end in rest else rest
    if tail and head and not head.endswith("\n") and not tail.startswith("\n"):
        head += "\n"
    if (wanted := head + tail + (begin + rows + end if paths else "")) != text:
        local.write(file, os.fsencode(wanted))
