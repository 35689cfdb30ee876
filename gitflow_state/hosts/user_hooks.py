"""Hooks in the user's own settings of Gemini CLI, which loads no others below a work tree's top.

They serve one clone. A hook that ran the script of whichever repository it found itself in would
run a stranger's code.
"""

import json
import os
import shlex
import stat
from binascii import crc32
from pathlib import Path

from gitflow_state.git.repo import Repo
from gitflow_state.hosts import common_parts, gemini
from gitflow_state.hosts.settings import JsonPart, meaning
from gitflow_state.state import local
from gitflow_state.values import Json


def _name(repo: Repo) -> str:
    return f"git-workflow-{crc32(os.fsencode(repo.common_dir)):08x}"


def _command(repo: Repo, event: str) -> str:
    # In two parts, or a repository at the home folder would take these hooks for its own.
    folder, name = os.path.split(f"{repo.common_dir}/{common_parts.SCRIPT}")
    script = f"{shlex.quote(folder)}/'{name}'"
    found = "$(git rev-parse --path-format=absolute --git-common-dir 2>/dev/null)"
    unless = [
        f'[ "{found}" != {shlex.quote(repo.common_dir)} ]',
        '[ -z "$(git rev-parse --show-prefix)" ]',  # at the top, the project's hooks run
        f"[ ! -x {script} ]",
    ]
    return " || ".join([*unless, f"exec {script} gemini {event}"])


def _receipt_file(repo: Repo) -> str:
    return local.path(repo, "user-hooks.json")


def _receipt(repo: Repo) -> Json:
    """`name` is that of the hooks, which stays when the clone moves. `original` is the old text."""
    return dict(json.loads(local.read(_receipt_file(repo)) or "{}"))


def _part(repo: Repo, name: str) -> JsonPart:
    hooks = {
        event: {"name": f"{name}-{ours}", "command": _command(repo, ours)}
        for event, ours in gemini.EVENTS.items()
    }
    return common_parts.hooks(gemini.user_settings(), hooks, gemini.MATCHERS, name)


def with_hooks(repo: Repo) -> str | None:
    """Return the text of the user's settings with this clone's hooks in it."""
    return _part(repo, _name(repo)).add(_without_hooks(repo))


def _without_hooks(repo: Repo) -> str | None:
    file, receipt = gemini.user_settings(), _receipt(repo)
    text = local.read(file) if os.path.exists(file) else None
    name = receipt.get("name", _name(repo))
    if text is None or name not in text:
        return text
    rest, original = _part(repo, name).remove(text), receipt.get("original")
    if original is not None and meaning(file, original) == meaning(file, rest):
        return str(original)
    return rest


def install(repo: Repo, text: str | None) -> None:
    """Save what `with_hooks` has returned."""
    receipt = {"name": _name(repo), "original": _without_hooks(repo)}
    local.write(_receipt_file(repo), json.dumps(receipt).encode(), 0o600)
    _save(text)


def uninstall(repo: Repo) -> None:
    if os.path.exists(gemini.user_settings()):
        _save(_without_hooks(repo))
    Path(_receipt_file(repo)).unlink(missing_ok=True)


def are_left_behind(repo: Repo) -> bool:
    """Has the clone moved away from the place that its hooks serve?"""
    return bool(_receipt(repo).get("name", _name(repo)) != _name(repo))


def _save(text: str | None) -> None:
    """Make this the user's settings. None removes a file that held nothing else."""
    file = os.path.realpath(gemini.user_settings())
    if text is None:
        os.unlink(file)
    elif text != local.read(file):
        mode = stat.S_IMODE(os.stat(file).st_mode) if os.path.exists(file) else 0o666
        local.write(file, os.fsencode(text), mode)
