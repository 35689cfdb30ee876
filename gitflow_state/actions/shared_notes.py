"""Notes travel so that plain Git can read them. One is kept only if a record says exactly that."""

import json
import re
from collections.abc import Container, Iterator

from gitflow_state.actions.context import Context
from gitflow_state.actions.proofs import Auditor
from gitflow_state.errors import Broken
from gitflow_state.git.repo import Repo
from gitflow_state.guard.layout import NOTES_REF
from gitflow_state.model.notes import notes_of
from gitflow_state.store import notes
from gitflow_state.store.lock import swap
from gitflow_state.store.objects import Batch, Edits
from gitflow_state.store.snapshot import Snapshot, parse
from gitflow_state.values import counted

FORGED, EARLIER, CURRENT = range(3)

_MOST_FORGED = 1000
_LARGEST_NOTE = 1 << 24


def standing(auditor: Auditor, commit: str, note: bytes, covered_by: Container[str] = ()) -> int:
    """Is this the note that a record gives for the commit now, one that it gave earlier, or neither?

    Git can copy a note over a rebase, so a record that covers the commit may have given it for another.
    """
    state = auditor.snapshot.state
    named = re.search(rb"^Record: ([0-9a-f]{40,64})\n\Z", note, re.MULTILINE)
    try:
        blob = named[1].decode() if named else ""
        raw = json.loads((blob and state.repo.objects.read(blob)) or b"")
        then = parse(raw["id"], raw)
        now = auditor.snapshot.record(then.id)
    except (Broken, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return FORGED
    told = notes_of(then)
    candidates = told.values() if then.id in covered_by else [told[commit]] if commit in told else []
    lines = next((lines for lines in candidates if note == notes.text(lines, blob)), None)
    if lines is None or then.revision > now.revision:
        return FORGED
    if lines == notes_of(now).get(commit):
        return CURRENT
    return FORGED if (doubt := auditor.doubt(then)) and doubt.forged else EARLIER


def note_on(repo: Repo, root: str | None, commit: str) -> bytes | None:
    found = (repo.objects.read(f"{root}:{path}") for path in notes.possible_paths(commit)) if root else ()
    return next((note for note in found if note is not None), None)


def changed(auditor: Auditor, old: str | None, new: str) -> Iterator[tuple[str, str, int]]:
    """The commit, blob and standing of each note that is new or different in `new`. It gives up on a flood."""
    objects, forged = auditor.snapshot.state.repo.objects, 0
    for path, blob in objects.differences(old and objects.tree_of(old), objects.tree_of(new), 3):
        if forged == _MOST_FORGED:
            return
        if blob:
            commit, fits = path.replace("/", ""), (objects.size(blob) or 0) < _LARGEST_NOTE
            rank = standing(auditor, commit, objects.read(blob) or b"") if fits else FORGED
            forged += rank == FORGED
            yield commit, blob, rank


def merge(ctx: Context, theirs: str) -> list[str]:
    """Put this clone's notes on top of the commit `theirs`, so that they push without force. Hold the lock."""
    repo = ctx.repo
    ours = repo.objects.id(NOTES_REF)
    if not repo.objects.id(theirs + "^{commit}") or (ours and repo.is_ancestor(theirs, ours)):
        return []
    auditor = Auditor(Snapshot(ctx.state()))
    edits: Edits = {}
    forged = 0
    for commit, blob, rank in changed(auditor, ours, theirs):
        own = note_on(repo, ours, commit) if rank == EARLIER else None
        forged += rank == FORGED
        if rank == CURRENT or (rank == EARLIER and (own is None or standing(auditor, commit, own) < CURRENT)):
            flat, fanned, deep = notes.possible_paths(commit)
            edits |= {flat: None, deep: None, fanned: blob}
    batch = Batch(repo)
    tree = batch.tree(ours and repo.objects.tree_of(ours), edits) or repo.git("mktree")
    if tree != repo.objects.tree_of(theirs):  # notes can be rebuilt, so their own history need not be kept
        theirs = batch.commit(tree, [theirs], ctx.actor, "Notes by git workflow\n")
        batch.write()
    swap(repo, NOTES_REF, theirs, ours, "sync")
    return [f"left out {counted(forged, 'incoming note')} that no record bears out"] if forged else []


def drop_foreign(ctx: Context) -> None:
    """Remove the notes of a state that was replaced, which would read as forged. Hold the lock."""
    repo, auditor = ctx.repo, Auditor(Snapshot(ctx.state()))
    if ours := repo.objects.id(NOTES_REF):
        stale = [commit for commit, _, rank in changed(auditor, None, ours) if rank == FORGED]
        batch = Batch(repo)
        edits: Edits = {path: None for commit in stale for path in notes.possible_paths(commit)}
        tree = batch.tree(repo.objects.tree_of(ours), edits) or repo.git("mktree")
        commit = batch.commit(tree, [], ctx.actor, "Notes by git workflow\n")
        batch.write()
        swap(repo, NOTES_REF, commit, ours, "sync")
