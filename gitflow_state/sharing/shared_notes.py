"""Notes travel so that plain Git can read them.

One is kept only if the tool wrote it from a record.
"""

from gitflow_state.audit.auditor import Auditor
from gitflow_state.audit.note_judge import CURRENT, FORGED, NoteJudge
from gitflow_state.git.repo import Repo
from gitflow_state.state.layout import NOTES_REF
from gitflow_state.store import notes
from gitflow_state.store.lock import swap
from gitflow_state.store.objects import Edits, ObjectBatch
from gitflow_state.store.reading import current_state
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import counted


def merge(repo: Repo, actor: str, theirs: str) -> list[str]:
    """Put this clone's notes on top of the commit `theirs`, so that they push without force.

    Hold the lock.
    """
    ours = repo.objects.id(NOTES_REF)
    if not repo.objects.id(theirs + "^{commit}") or (ours and repo.is_ancestor(theirs, ours)):
        return []
    judge = NoteJudge(Auditor(Snapshot(current_state(repo))))
    edits: Edits = {}
    forged = 0
    for commit, blob, standing in judge.changed(ours, theirs):
        if standing == FORGED:
            forged += 1
        elif standing == CURRENT or not _has_current_note(judge, ours, commit):
            flat, fanned, deep = notes.possible_paths(commit)
            edits |= {flat: None, deep: None, fanned: blob}
    batch = ObjectBatch(repo)
    tree = batch.tree(ours and repo.objects.tree_of(ours), edits) or repo.git("mktree")
    # notes can be rebuilt, so their own history need not be kept
    if tree != repo.objects.tree_of(theirs):
        theirs = batch.commit(tree, [theirs], actor, notes.MESSAGE)
        batch.write()
    swap(repo, NOTES_REF, theirs, ours, "sync")
    if forged:
        return [f"left out {counted(forged, 'incoming note')} that no record bears out"]
    return []


def _has_current_note(judge: NoteJudge, root: str | None, commit: str) -> bool:
    note = judge.notes_on(root, [commit]).get(commit)
    return note is not None and judge.standing(commit, note) == CURRENT


def drop_foreign(repo: Repo, actor: str) -> None:
    """Remove the notes of a state that was replaced, which would read as forged. Hold the lock."""
    judge = NoteJudge(Auditor(Snapshot(current_state(repo))))
    ours = repo.objects.id(NOTES_REF)
    if ours is None:
        return
    stale = [commit for commit, _, standing in judge.changed(None, ours) if standing == FORGED]
    batch = ObjectBatch(repo)
    edits: Edits = {path: None for commit in stale for path in notes.possible_paths(commit)}
    tree = batch.tree(repo.objects.tree_of(ours), edits) or repo.git("mktree")
    commit = batch.commit(tree, [], actor, notes.MESSAGE)
    batch.write()
    swap(repo, NOTES_REF, commit, ours, "sync")
