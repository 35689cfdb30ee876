"""Reads many objects with one request, where a round trip for each would be most of the time."""

from __future__ import annotations

from gitflow_state.git.repo import Repo


def read_many(repo: Repo, ids: list[str]) -> dict[str, bytes]:
    """The content of each of these objects that exists."""
    if not ids:
        return {}
    output = (
        repo.start("cat-file", "--batch", "--buffer").succeed("\n".join([*ids, ""]).encode()).out
    )
    found, at = {}, 0
    for object_id in ids:
        end = output.index(b"\n", at) + 1
        size = output[at:end].split()[-1]
        at = end
        if size.isdigit():
            found[object_id] = output[end : end + int(size)]
            at += int(size) + 1
    return found
