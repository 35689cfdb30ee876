"""Remembers in this clone how each check last ended on each tree, so that none runs twice."""

import json
import os
from contextlib import suppress
from pathlib import Path

from gitflow_state.evidence.commands import Outcome
from gitflow_state.git.repo import Repo
from gitflow_state.model.evidence import CheckRun
from gitflow_state.state import local
from gitflow_state.values import digest

_MOST_KEPT = 500


def _file(repo: Repo, tree: str, command: str) -> str:
    return local.path(repo, "outcomes", digest([tree, command]))


def recall(repo: Repo, tree: str, command: str) -> Outcome | None:
    """Return the last outcome, without the words of its failure.

    One that may rest on a stray file does not outlast that file.
    """
    try:
        kept = json.loads(local.read(_file(repo, tree, command)))
        outcome = Outcome(CheckRun.model_validate(kept.pop("run")), **kept)
    except ValueError:  # there is none, or a crash has cut it short
        return None
    if all(os.path.lexists(os.path.join(repo.work_tree, path)) for path in outcome.strays):
        return outcome
    return None


def remember(repo: Repo, tree: str, outcome: Outcome) -> None:
    file = _file(repo, tree, outcome.run.command)
    kept = {
        "run": outcome.run.dump(),
        "endings": outcome.endings,
        "began": outcome.began,
        "strays": outcome.strays,
    }
    local.write(file, json.dumps(kept).encode())
    files = list(Path(file).parent.iterdir())
    if len(files) > _MOST_KEPT:
        with suppress(FileNotFoundError):  # another worktree may be doing the same
            for old in sorted(files, key=os.path.getmtime)[: _MOST_KEPT // 2]:
                old.unlink()


def forget(repo: Repo, tree: str, command: str) -> None:
    Path(_file(repo, tree, command)).unlink(missing_ok=True)
