"""Notices what QA's sandbox cannot prevent: a new setting that would start a command later.

A sandbox guards only a file that exists, and not the link to one. And a host must be able to write
the file in which it keeps its MCP servers beside its counters.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from gitflow_state.git.repo import Repo
from gitflow_state.hosts.host import Host
from gitflow_state.workers import sandbox


def _servers(value: object) -> Iterator[object]:
    if isinstance(value, dict):
        for key, inner in value.items():
            if key != "mcpServers":
                yield from _servers(inner)
            elif inner:
                yield inner


def _servers_in(file: str) -> object:
    try:
        return list(_servers(json.loads(Path(file).read_bytes())))
    except (OSError, ValueError):
        return []


def lay(repo: Repo, host: Host) -> dict[str, object]:
    """Describe each such place as it is now."""
    found: dict[str, object] = {}
    for path in sandbox.settings_in_work_tree(repo):
        found[path] = os.readlink(path) if os.path.islink(path) else os.path.exists(path)
    for path in sandbox.own_settings(host):  # it makes some of its folders itself
        found[path] = os.readlink(path) if os.path.islink(path) else os.path.isfile(path)
    for path in map(sandbox.expanded, host.own_files):
        found[path] = _servers_in(path)
    return found


def tripped(before: dict[str, object], now: dict[str, object]) -> list[str]:
    return [path for path in before if before[path] != now[path]]
