"""The state as a file: a snapshot of the records to compare, and an export of the history to carry."""

from pathlib import Path

from gitflow_state.actions import taking_state
from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, PersonNeeded, Refusal
from gitflow_state.sharing.bundles import damaged_export, unbundled
from gitflow_state.state import layout, local
from gitflow_state.values import Json, canonical, digest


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
    from gitflow_state.sharing import exception_files

    ctx.state()
    exception_files.share(ctx)
    refs = [ref for ref in (layout.STATE_REF, layout.NOTES_REF) if ctx.repo.objects.id(ref)]
    return ctx.repo.start("bundle", "create", "--quiet", "-", *refs).succeed().out


def export(ctx: Context, path: str) -> Json:
    _save(path, data := bundle(ctx))
    state = ctx.state()
    return {"file": path, "bytes": len(data), "commit": state.commit, "projectId": state.settings["projectId"]}


def restore(ctx: Context, path: str, join: bool = False) -> Json:
    """Take an export as `sync` takes a remote's state: validated, merged, and with no Plan authorized to run here."""
    from gitflow_state.sharing import intake

    with taking_state.with_actor(ctx) as named, unbundled(named.repo, path) as (state, notes):
        try:
            report = intake.adopt(named, state, notes, "state import", join)
        except PersonNeeded:
            raise
        except Refusal as error:
            raise damaged_export(path, "holds a state that is not valid", error.lines) from None
        return taking_state.outcome(named, {**report, "setUp": taking_state.set_up(named, hooks=True)})
