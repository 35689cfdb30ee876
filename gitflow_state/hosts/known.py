"""The agent hosts that the tool knows."""

from __future__ import annotations

from gitflow_state.hosts.claude import Claude
from gitflow_state.hosts.codex import Codex
from gitflow_state.hosts.gemini import Gemini
from gitflow_state.hosts.host import Host

HOSTS: dict[str, Host] = {host.name: host for host in (Claude(), Codex(), Gemini())}
