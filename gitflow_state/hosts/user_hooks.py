"""Hooks in the user's own settings of Gemini CLI, which loads no others below a work tree's top.

They serve one clone. A hook that ran the script of whichever repository it found itself in would
run a stranger's code.
"""

import os
import shlex
import stat
from binascii import crc32

from gitflow_state.git.repo import Repo
from gitflow_state.hosts import common_parts, gemini
from gitflow_state.hosts.settings import JsonPart
from gitflow_state.state import local


def _name(repo: Repo) -> str:
    return f"git-workflow-{crc32(os.fsencode(repo.common_dir)):08x}"


def _command(repo: Repo, event: str) -> str:
    script = shlex.quote(f"{repo.common_dir}/{common_parts.SCRIPT}")
    found = "$(git rev-parse --path-format=absolute --git-common-dir 2>/dev/null)"
    unless = [
        f'[ "{found}" != {shlex.quote(repo.common_dir)} ]',
        '[ -z "$(git rev-parse --show-prefix)" ]',  # at the top, the project's hooks run
        f"[ ! -x {script} ]",
    ]
    return " || ".join([*unless, f"exec {script} gemini {event}"])


def _part(repo: Repo) -> JsonPart:
    hooks = {
        event: {"name": f"{_name(repo)}-{ours}", "command": _command(repo, ours)}
        for event, ours in gemini.EVENTS.items()
    }
    return common_parts.hooks(gemini.user_settings(), hooks, gemini.MATCHERS, _name(repo))


def with_hooks(repo: Repo) -> str | None:
    """Return the text of the user's settings with this clone's hooks in it."""
    return _part(repo).add(local.read(gemini.user_settings()))


def without_hooks(repo: Repo) -> str | None:
    text = local.read(gemini.user_settings())
    return _part(repo).remove(text) if _name(repo) in text else text


def save(text: str | None) -> None:
    """Make this the user's settings. None removes a file that held nothing else."""
    file = os.path.realpath(gemini.user_settings())
    if text is None:
        os.unlink(file)
    elif text != local.read(file):
        mode = stat.S_IMODE(os.stat(file).st_mode) if os.path.exists(file) else 0o666
        local.write(file, os.fsencode(text), mode)
