"""The patch that a reviewer is handed."""

from __future__ import annotations

import re

from gitflow_state.git.repo import Repo

# In bytes. As JSON and with the rest of an envelope it must fit the 1,048,576 characters that
# Codex takes.
MOST_REVIEWED = 768 << 10
_GENERATED = (
    rb"/(dist|vendor|node_modules|generated|__generated__|__snapshots__)/"
    rb"|(\.lockb?|[-.]lock\.(json|ya?ml)|/npm-shrinkwrap\.json|/pylock\.toml|/go\.sum"
    rb'|\.min\.(js|css)|\.(js|css)\.map|\.snap|_pb2(_grpc)?\.pyi?|\.pb\.(go|cc|h))"?$'
)


def between(repo: Repo, base: str, head: str) -> bytes:
    """Lock files and generated files come last, so that a cut takes them first."""
    plain = ("--no-ext-diff", "--no-textconv", "--no-color", "--find-renames")
    command = ("-c", "core.quotePath=false", "diff-tree", "-p", *plain, base, head)
    files = re.split(rb"(?m)^(?=diff --git )", repo.start(*command).succeed().out)
    return b"".join(sorted(files, key=_is_generated))


def _is_generated(patch: bytes) -> bool:
    return bool(re.search(_GENERATED, patch.partition(b"\n")[0]))
