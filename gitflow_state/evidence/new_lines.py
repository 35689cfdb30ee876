"""The lines that one version of a file has, and an earlier one lacks."""

from gitflow_state.git.changes import blob_of, is_submodule
from gitflow_state.git.objects import MOST_BYTES
from gitflow_state.git.repo import Repo

_SNIFFED = 8000  # bytes, in which a NUL makes a file binary for Git too
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def new_lines(repo: Repo, old: str | None, new: str | None) -> list[bytes]:
    """Read the blobs themselves, so that no attribute can hide a line. A binary file has none."""
    earlier = set(_lines(repo, old))
    return [line for line in _lines(repo, new) if line not in earlier]


def _lines(repo: Repo, version: str | None) -> list[bytes]:
    if version is None or is_submodule(version):
        return []
    blob = blob_of(version)
    if (repo.objects.size(blob) or 0) > MOST_BYTES:
        return []
    data = repo.objects.read(blob) or b""
    if data.startswith(_UTF_16_MARKS):  # as PowerShell saves text
        data = data.decode("utf-16", errors="replace").encode()
    if b"\0" in data[:_SNIFFED]:
        return []
    return data.splitlines()
