"""Importing other task tools' files as drafts, in one transition.

Nothing imported is authorized.
"""

from collections.abc import Sequence

from gitflow_state.actions.context import Context
from gitflow_state.formats.imports.drafts import Shaper
from gitflow_state.formats.imports.files import add_tracked_paths, read_files
from gitflow_state.formats.imports.importer import Importer
from gitflow_state.values import Json


def run(ctx: Context, paths: Sequence[str], dry_run: bool = False) -> Json:
    """Import each path: a file, a folder to search, or `-`. One bad file stops the whole import."""
    ctx.state()  # says that `init` is missing before the files are read
    files = read_files(paths, ctx.repo.top)
    add_tracked_paths(files, ctx.repo)
    shaper = Shaper(files)
    if dry_run:
        return Importer(ctx.snapshot(), shaper).answer(files, dry_run)
    with ctx.transaction("import") as tx:
        tx.reason = ", ".join(file.place for file in files[:10])
        return Importer(tx, shaper).answer(files, dry_run)
