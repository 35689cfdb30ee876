"""The state as a file: a snapshot of the records to compare, and an export of the history to carry."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitflow_state.actions import taking_state
from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, PersonNeeded, Refusal
from gitflow_state.git.repo import Repo
from gitflow_state.guard import layout, local
from gitflow_state.guard.push import tracking_ref
from gitflow_state.values import Json, canonical, digest

_BUNDLE = (b"# v2 git bundle\n", b"# v3 git bundle\n")


def snapshot(ctx: Context, output: str | None = None) -> Json:
    """Every record in order of id. The same records give the same bytes, in any clone and at any time."""
    state = ctx.state()
    records = [state.stored(name) for name in state.ids()]
    about = {"format": state.format, "projectId": state.settings["projectId"], "hash": digest(records)}
    if output is None:
        return {**about, "records": records}
    _save(output, canonical({**about, "records": records}) + b"\n")
    return {**about, "file": output}


def _save(path: str, data: bytes) -> None:
    """An earlier file is replaced whole or not at all. A link, a pipe or a device is written through."""
    file = Path(path).absolute()
    try:
        if file.is_file() and not file.is_symlink():
            local.write(str(file), data, file.stat().st_mode & 0o777)
        else:
            file.write_bytes(data)
    except OSError as error:
        raise BadInput("file_unwritable", f"cannot write {path}: {error.strerror}", hint="name another file") from None


def bundle(ctx: Context) -> bytes:
    """The state's whole history and the notes, as a Git bundle."""
    from gitflow_state.actions import exception_files

    ctx.state()
    exception_files.share(ctx)
    refs = [ref for ref in (layout.STATE_REF, layout.NOTES_REF) if ctx.repo.objects.id(ref)]
    return ctx.repo.start("bundle", "create", "--quiet", "-", *refs).succeed().out


def export(ctx: Context, path: str) -> Json:
    _save(path, data := bundle(ctx))
    state = ctx.state()
    return {"file": path, "bytes": len(data), "commit": state.commit, "projectId": state.settings["projectId"]}


def _damaged(name: str, why: str, lines: list[str] | None = None) -> BadInput:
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
            raise BadInput("file_unreadable", f"cannot read {path}: {error.strerror}", hint="check the path") from None
        yield str(file), start


@contextmanager
def _unbundled(repo: Repo, path: str) -> Iterator[tuple[str, str | None]]:
    """The state and the notes of an export, whose objects Git has checked and holds for as long as the block runs."""
    from gitflow_state.actions import remotes

    places = {
        ref: tracking_ref(f"import-{os.getpid()}", ref.split("/")[1]) for ref in (layout.STATE_REF, layout.NOTES_REF)
    }
    with _opened(path) as (file, start):
        if start not in _BUNDLE:
            what = (
                "is empty" if not start else "is JSON, such as a snapshot" if start[:1] == b"{" else "is no Git bundle"
            )
            raise _damaged(path, f"{what}, so it is not an export")
        heads = repo.run("bundle", "list-heads", file).text.split()
        if layout.STATE_REF not in heads:
            raise _damaged(path, "is damaged, or holds no workflow state")
        # A fetch skips the pack if this clone has its commits, and would then pass over damage.
        result = repo.run("bundle", "unbundle", file)
        if result.ok:
            result = remotes.fetch(repo, file, {ref: place for ref, place in places.items() if ref in heads})
    try:
        state, notes = map(repo.objects.id, places.values())
        if not result.ok or state is None:
            raise _damaged(path, f"is damaged ({result.complaint})")
        yield state, notes
    finally:
        repo.git("update-ref", "--stdin", data="".join(f"delete {place}\n" for place in places.values()).encode())


def restore(ctx: Context, path: str, join: bool = False) -> Json:
    """Take an export as `sync` takes a remote's state: validated, merged, and with no Plan authorized to run here."""
    from gitflow_state.actions import adoption

    with taking_state.with_actor(ctx) as named, _unbundled(named.repo, path) as (state, notes):
        try:
            report = adoption.adopt(named, state, notes, "state import", join)
        except PersonNeeded:
            raise
        except Refusal as error:
            raise _damaged(path, "holds a state that is not valid", error.lines) from None
        return taking_state.outcome(named, {**report, "setUp": taking_state.set_up(named, hooks=True)})
