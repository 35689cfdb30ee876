"""The patch that a reviewer is handed."""

from __future__ import annotations

import json
import os
import re

from gitflow_state.git.repo import Repo

# In characters of JSON. With the rest of an envelope it must fit the 1,048,576 that Codex takes.
MOST_REVIEWED = 768 << 10
NEVER_CUT = MOST_REVIEWED // 6  # bytes; JSON takes at most six characters for one
_GENERATED = (
    rb"/(dist|vendor|node_modules|generated|__generated__|__snapshots__)/"
    rb"|(\.lockb?|[-.]lock\.(json|ya?ml)|/npm-shrinkwrap\.json|/pylock\.toml|/go\.sum"
    rb'|\.min\.(js|css)|\.(js|css)\.map|\.snap|_pb2(_grpc)?\.pyi?|\.pb\.(go|cc|h))"?$'
)


def for_reviewer(repo: Repo, base: str, head: str) -> tuple[str, bool]:
    """Return as much of a patch as a reviewer gets, and whether that is all of it."""
    whole = _between(repo, base, head).decode(errors="replace")
    text = whole[:MOST_REVIEWED]
    while len(json.dumps(text, ensure_ascii=False)) > MOST_REVIEWED:
        text = text[: len(text) * 19 // 20]
    return text, text == whole


def is_cut(repo: Repo, base: str, head: str) -> bool:
    return not for_reviewer(repo, base, head)[1]


def _between(repo: Repo, base: str, head: str) -> bytes:
    """Lock files and generated files come last, so that a cut takes them first."""
    plain = ("--no-ext-diff", "--no-textconv", "--no-color", "--find-renames")
    command = ("-c", "core.quotePath=false", "diff-tree", "-p", *plain, base, head)
    files = re.split(rb"(?m)^(?=diff --git )", repo.start(*command).succeed().out)
    return b"".join(sorted(files, key=_is_generated))


def is_generated(path: str) -> bool:
    """Is it a lock file or a generated one, by its name?"""
    return _is_generated(b"/" + os.fsencode(path))


def _is_generated(patch: bytes) -> bool:
    return bool(re.search(_GENERATED, patch.partition(b"\n")[0]))
