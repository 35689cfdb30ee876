"""Importing other task tools' files as drafts, in one transition.

Nothing imported is authorized.
"""

from collections.abc import Sequence

from gitflow_state.actions.context import Context
from gitflow_state.formats.imports.drafts import Shaper
from gitflow_state.formats.imports.files import add_tracked_paths, read_files
from gitflow_state.formats.imports.importer import Importer
from gitflow_state.values import Json
from gitflow_state.workspace import byproducts


def run(ctx: Context, paths: Sequence[str], dry_run: bool = False) -> Json:
    """Import each path: a file, a folder to search, or `-`. A file that cannot be read is named."""
    ctx.state()  # says that `init` is missing before the files are read
    files, faults = read_files(paths, ctx.repo)
    add_tracked_paths(files, ctx.repo)
    shaper = Shaper(files)
    if dry_run:
        return Importer(ctx.snapshot(), shaper).answer(files, faults, dry_run)
    with ctx.transaction("import") as tx:
        checklists = [file.checklist for file in files if file.checklist]
        byproducts.overlook_checklists(ctx.repo, checklists)
        tx.reason = ", ".join(file.place for file in files[:10])
        return Importer(tx, shaper).answer(files, faults, dry_run)
