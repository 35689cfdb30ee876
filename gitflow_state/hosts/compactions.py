"""Remembers that a chat was compacted, for a host that has a hook only before that."""

from __future__ import annotations

import os

from gitflow_state.git.repo import Repo
from gitflow_state.hosts.host import Host
from gitflow_state.state import local
from gitflow_state.values import Json


def _mark(repo: Repo) -> str:
    return os.path.join(repo.git_dir, "workflow-compacted")


def note(repo: Repo, host: Host, payload: Json) -> None:
    """Leave a mark. If the compaction may not happen, it says where the transcript ends now."""
    transcript = payload.get("transcript_path") or ""
    if payload.get("trigger") == "manual" or not host.summary_mark:
        local.write(_mark(repo), b"")
    elif os.path.exists(transcript) and not os.path.exists(_mark(repo)):
        local.write(_mark(repo), os.fsencode(f"{os.path.getsize(transcript)} {transcript}"))


def take(repo: Repo, host: Host) -> bool:
    """Remove the mark, and tell whether the chat has been compacted since it was left."""
    if not os.path.exists(_mark(repo)):
        return False
    size, _, transcript = local.read(_mark(repo)).partition(" ")
    os.unlink(_mark(repo))
    if not transcript:
        return True
    try:
        with open(transcript, "rb") as file:
            file.seek(int(size))
            return host.summary_mark in file.read()
    except OSError:
        return False
