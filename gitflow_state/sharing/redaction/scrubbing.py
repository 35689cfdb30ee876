"""Takes the old history out of all else in this clone: notes, copies of the state, and reflogs.

It can be repeated at any time, so a kill only leaves it for the next `sync`.
"""

import shutil

from gitflow_state.git.repo import Repo
from gitflow_state.model.redaction import Redaction
from gitflow_state.sharing import exception_files
from gitflow_state.state import layout, local, redacted
from gitflow_state.state.reader import State
from gitflow_state.store import notes
from gitflow_state.store.lock import swap
from gitflow_state.store.objects import Edits, ObjectBatch
from gitflow_state.store.reading import current_state
from gitflow_state.store.snapshot import Snapshot


def notes_root(state: State) -> str | None:
    """Return the commit from which every clone's notes start afresh after these redactions."""
    world = Snapshot(state)
    names = [record.id for record in world.linked(Redaction, "redacted") if record.removes]
    if not names:
        return None
    batch = ObjectBatch(state.repo)
    message = "".join([notes.MESSAGE, "\n", *(f"After: {name}\n" for name in names)])
    root = batch.commit(batch.empty_tree(), [], "git workflow", message, when=0)
    if not state.repo.objects.id(root):
        batch.write()
    return root


def scrub(repo: Repo, actor: str) -> None:
    """Hold the lock."""
    state = current_state(repo)
    if root := notes_root(state):
        _write_notes_afresh(state, root, actor)
        _drop_copies(state, root)
        _drop_held_files(state)
        shutil.rmtree(local.path(repo, "gates"), ignore_errors=True)
        repo.git("update-ref", "--create-reflog", layout.BACKUP_REF, state.commit)
        for ref in (layout.STATE_REF, layout.BACKUP_REF, layout.NOTES_REF):
            repo.run("reflog", "expire", "--expire=all", ref)
    redacted.mark_scrubbed(state)


def _write_notes_afresh(state: State, root: str, actor: str) -> None:
    repo, world = state.repo, Snapshot(state)
    old = repo.objects.id(layout.NOTES_REF)
    if old and repo.is_ancestor(root, old):
        return
    batch = ObjectBatch(repo)
    edits: Edits = {}
    for name in state.ids():
        blob = str(repo.objects.id(f"{state.tree}:{layout.record_path(name)}"))
        for commit, lines in notes.notes_of(world.record(name)).items():
            _, path, _ = notes.possible_paths(commit)
            edits[path] = batch.blob(notes.text(lines, blob))
    new = batch.commit(batch.tree(None, edits) or batch.empty_tree(), [root], actor, notes.MESSAGE)
    batch.write()
    swap(repo, layout.NOTES_REF, new, old, "redact")


def _drop_copies(state: State, root: str) -> None:
    """Forget what was last seen of remotes, unless it is part of the new history."""
    repo = state.repo
    listing = ("for-each-ref", "--format=%(refname)")
    project = layout.record_path(layout.PROJECT_ID)
    tracked = repo.git(*listing, "refs/remotes").split()
    carriers = [ref for ref in tracked if repo.objects.id(f"{ref}:{project}")]
    refs = [*carriers, *repo.git(*listing, "refs/workflow/remotes").split()]
    old = [
        ref
        for ref in refs
        if not repo.is_ancestor(ref, state.commit) and not repo.is_ancestor(root, ref)
    ]
    for ref in carriers:
        repo.run("reflog", "expire", "--expire=all", ref)
    commands = "".join(f"delete {ref}\n" for ref in old)
    repo.git("update-ref", "--no-deref", "--stdin", data=commands.encode())


def _drop_held_files(state: State) -> None:
    held = [name for name in exception_files.held(state.repo) if state.has(name)]
    for name in held:
        exception_files.hold(state, state.exception(name))
