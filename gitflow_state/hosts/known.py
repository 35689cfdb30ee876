"""The agent hosts that the tool knows, and all that `agent install` can set up."""

from __future__ import annotations

from gitflow_state.hosts.claude import Claude
from gitflow_state.hosts.codex import Codex
from gitflow_state.hosts.copilot import Copilot
from gitflow_state.hosts.gemini import Gemini
from gitflow_state.hosts.generic import Generic
from gitflow_state.hosts.host import Host, Setup

HOSTS: dict[str, Host] = {host.name: host for host in (Claude(), Codex(), Gemini(), Copilot())}
SETUPS: dict[str, Setup] = {setup.name: setup for setup in (*HOSTS.values(), Generic())}
