"""Opens an export of the state."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitflow_state.errors import BadInput
from gitflow_state.git.repo import Repo
from gitflow_state.sharing import remotes
from gitflow_state.state import layout
from gitflow_state.state.tracking import tracking_ref

_BUNDLE = (b"# v2 git bundle\n", b"# v3 git bundle\n")


def damaged_export(name: str, why: str, lines: list[str] | None = None) -> BadInput:
    return BadInput(
        "invalid_export",
        f"{name} {why}; nothing has changed",
        lines=lines,
        hint="make the file again with `git workflow state export FILE`, and copy it as binary",
    )


@contextmanager
def _opened(path: str) -> Iterator[tuple[str, bytes]]:
    """The file's full name, and how it begins."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "export") if path == "-" else Path(path).absolute()
        try:
            if path == "-":
                file.write_bytes(sys.stdin.buffer.read())
            with file.open("rb") as stream:
                start = stream.read(len(_BUNDLE[0]))
        except OSError as error:
            raise BadInput(
                "file_unreadable", f"cannot read {path}: {error.strerror}", hint="check the path"
            ) from None
        yield str(file), start


@contextmanager
def unbundled(repo: Repo, path: str) -> Iterator[tuple[str, str | None]]:
    """Yield the state and the notes of an export, whose objects Git has checked and holds
    meanwhile.
    """
    source = f"import-{os.getpid()}"
    places = {
        layout.STATE_REF: tracking_ref(source),
        layout.NOTES_REF: tracking_ref(source, "notes"),
    }
    with _opened(path) as (file, start):
        _require_bundle(path, start)
        heads = repo.run("bundle", "list-heads", file).text.split()
        if layout.STATE_REF not in heads:
            raise damaged_export(path, "is damaged, or holds no workflow state")
        # A fetch skips the pack if this clone has its commits, and would then pass over damage.
        result = repo.run("bundle", "unbundle", file)
        if result.ok:
            result = remotes.fetch(
                repo, file, {ref: place for ref, place in places.items() if ref in heads}
            )
    try:
        state, notes = map(repo.objects.id, places.values())
        if not result.ok or state is None:
            raise damaged_export(path, f"is damaged ({result.complaint})")
        yield state, notes
    finally:
        repo.git(
            "update-ref",
            "--stdin",
            data="".join(f"delete {place}\n" for place in places.values()).encode(),
        )


def _require_bundle(path: str, start: bytes) -> None:
    if start in _BUNDLE:
        return
    if not start:
        what = "is empty"
    elif start.startswith(b"{"):
        what = "is JSON, such as a snapshot"
    else:
        what = "is no Git bundle"
    raise damaged_export(path, f"{what}, so it is not an export")
