"""Proves the guard by running Git's hooks. Reading them cannot show what another tool's wrapper does."""

import os
import tempfile

from gitflow_state.agents.processes import Launch, together
from gitflow_state.git.repo import Repo
from gitflow_state.guard import wiring

_SECONDS = 60


def probe(repo: Repo, hooks: list[str]) -> None:
    """Run each hook while the guard refuses everything, and keep the verdict for `wiring`.

    The guard comes first and ends the hook, so only what stands before it runs.
    """
    with tempfile.TemporaryDirectory(prefix="git-workflow-") as scratch:
        launches = {hook: _launch(repo, hook, os.path.join(scratch, hook)) for hook in hooks}
        list(together(list(launches.values())))
        for hook, launch in launches.items():
            if launch.stopped:
                continue
            if launch.status == 0:
                wiring.keep_verdict(repo, hook, is_on=False)
            elif os.path.exists(launch.file("reached")):  # otherwise something before the guard refused
                wiring.keep_verdict(repo, hook, is_on=True)


def _launch(repo: Repo, hook: str, folder: str) -> Launch:
    os.mkdir(folder)
    for name in ("input", "message"):
        open(os.path.join(folder, name), "wb").close()
    arguments = {"prepare-commit-msg": [f"{folder}/message"], "pre-push": [".", "."]}.get(hook, [])
    caller = wiring.caller_path(repo, hook)
    command = ["git", "hook", "run", hook, "--"]
    if caller.endswith(".legacy"):  # the pre-commit framework heeds it, but would go on to stash the user's edits
        command = [caller]
    variable = f"{wiring.PROBE}={folder}/reached"
    return Launch(["env", variable, *command, *arguments], folder, repo.work_tree, _SECONDS)
