"""The state as a file: a snapshot of the records to compare, and an export of its history."""

from pathlib import Path

from gitflow_state.actions import sync
from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.sharing.bundles import damaged_export, unbundled
from gitflow_state.state import layout, local
from gitflow_state.state.local_gates import PersonNeeded
from gitflow_state.values import Json, canonical, digest


def snapshot(ctx: Context, output: str | None = None) -> Json:
    """Every record in order of id.

    The same records give the same bytes, in any clone and at any time.
    """
    state = ctx.state()
    records = [state.stored(name) for name in state.ids()]
    about = {
        "format": state.format,
        "projectId": state.settings["projectId"],
        "hash": digest(records),
    }
    if output is None:
        return {**about, "records": records}
    _save(output, canonical({**about, "records": records}) + b"\n")
    return {**about, "file": output}


def _save(path: str, data: bytes) -> None:
    """Write a file, replacing an earlier one whole or not at all.

    A link or a device is written through.
    """
    file = Path(path).absolute()
    try:
        if file.is_file() and not file.is_symlink():
            local.write(str(file), data, file.stat().st_mode & 0o777)
        else:
            file.write_bytes(data)
    except OSError as error:
        raise BadInput(
            "file_unwritable", f"cannot write {path}: {error.strerror}", hint="name another file"
        ) from None


def bundle(ctx: Context) -> bytes:
    """The state's whole history and the notes, as a Git bundle."""

    ctx.state()
    sync.share_exception_files(ctx)
    refs = [ref for ref in (layout.STATE_REF, layout.NOTES_REF) if ctx.repo.objects.id(ref)]
    return ctx.repo.start("bundle", "create", "--quiet", "-", *refs).succeed().out


def export(ctx: Context, path: str) -> Json:
    _save(path, data := bundle(ctx))
    state = ctx.state()
    return {
        "file": path,
        "bytes": len(data),
        "commit": state.commit,
        "projectId": state.settings["projectId"],
    }


def restore(ctx: Context, path: str, join: bool = False) -> Json:
    """Take an export as `sync` takes a remote's state: checked, merged, and with no Plan trusted
    here.
    """
    from gitflow_state.sharing import intake  # `state snapshot` and `state export` need no models

    with sync.with_actor(ctx) as named, unbundled(named.repo, path) as (state, notes):
        try:
            report = intake.take_state(named.repo, named.actor, state, notes, "state import", join)
        except PersonNeeded:
            raise
        except Refusal as error:
            raise damaged_export(path, "holds a state that is not valid", error.lines) from None
        return sync.outcome_of_taking(
            named, {**report, "setUp": sync.set_up_clone(named, hooks=True)}
        )
