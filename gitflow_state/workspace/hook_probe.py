"""Proves the guard by running Git's hooks.

Reading them cannot show what another tool's wrapper does.
"""

import os
import tempfile
from pathlib import Path

from gitflow_state.git.repo import Repo
from gitflow_state.guard import wiring
from gitflow_state.state import local
from gitflow_state.workspace import processes
from gitflow_state.workspace.processes import FolderLaunch

_SECONDS = 60
_NO_COMMIT = "0" * 40
_PUSHED = f"(delete) {_NO_COMMIT} refs/heads/git-workflow-probe {_NO_COMMIT}\n"


def may_call_guard(repo: Repo, hook: str) -> bool:
    """Does the hook name the guard, or has its tool moved our hook aside in order to wrap it?"""
    caller = Path(wiring.caller_path(repo, hook))
    text = local.read(str(caller))
    if f"/workflow/{hook}" in text or wiring.LEFTHOOK_LINE in text:
        return True
    beside = [*caller.parent.glob(f"{hook}.*"), *caller.parent.glob(f"{hook}.*/*")]
    return any(file.is_file() and wiring.BLOCK_END in local.read(str(file)) for file in beside)


def probe(repo: Repo, hooks: list[str]) -> None:
    """Run each hook while the guard refuses everything, and keep the verdict for `wiring`.

    The guard ends the hook, so only what stands before it runs. A hook that cannot come to the
    guard is not run.
    """
    with tempfile.TemporaryDirectory(prefix="git-workflow-") as scratch:
        launches = {
            hook: _launch(repo, hook, f"{scratch}/{hook}")
            for hook in hooks
            if may_call_guard(repo, hook)
        }
        processes.run(*launches.values())
        for hook, launch in launches.items():
            reached = local.read(launch.file("reached"))
            # otherwise something before the guard refused
            if not launch.stopped and (reached or launch.status == 0):
                wiring.keep_verdict(repo, hook, is_on=reached == "on" and launch.status != 0)


def _launch(repo: Repo, hook: str, folder: str) -> FolderLaunch:
    os.mkdir(folder)
    Path(folder, "message").touch()
    Path(folder, "input").write_text(_PUSHED if hook == "pre-push" else "")
    arguments = {"prepare-commit-msg": [f"{folder}/message"], "pre-push": [".", "."]}.get(hook, [])
    program = wiring.caller_path(repo, hook)
    # the pre-commit framework heeds that, but would go on to stash edits
    if not program.endswith(".legacy"):
        program = os.path.join(repo.hooks_dir, hook)
    command = ["env", f"{wiring.PROBE}={folder}/reached", program, *arguments]
    return FolderLaunch(command, repo.work_tree, _SECONDS, folder)
