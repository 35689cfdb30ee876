"""Notes travel so that plain Git can read them. One is kept only if the tool wrote it from a record."""

from gitflow_state.actions.context import Context
from gitflow_state.audit.auditor import Auditor
from gitflow_state.audit.note_judge import CURRENT, EARLIER, FORGED, NoteJudge
from gitflow_state.state.layout import NOTES_REF
from gitflow_state.store import notes
from gitflow_state.store.lock import swap
from gitflow_state.store.objects import Edits, ObjectBatch
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import counted


def merge(ctx: Context, theirs: str) -> list[str]:
    """Put this clone's notes on top of the commit `theirs`, so that they push without force. Hold the lock."""
    repo = ctx.repo
    ours = repo.objects.id(NOTES_REF)
    if not repo.objects.id(theirs + "^{commit}") or (ours and repo.is_ancestor(theirs, ours)):
        return []
    judge = NoteJudge(Auditor(Snapshot(ctx.state())))
    edits: Edits = {}
    forged = 0
    for commit, blob, rank in judge.changed(ours, theirs):
        own = judge.notes_on(ours, [commit]).get(commit) if rank == EARLIER else None
        forged += rank == FORGED
        if rank == CURRENT or (rank == EARLIER and (own is None or judge.standing(commit, own) < CURRENT)):
            flat, fanned, deep = notes.possible_paths(commit)
            edits |= {flat: None, deep: None, fanned: blob}
    batch = ObjectBatch(repo)
    tree = batch.tree(ours and repo.objects.tree_of(ours), edits) or repo.git("mktree")
    if tree != repo.objects.tree_of(theirs):  # notes can be rebuilt, so their own history need not be kept
        theirs = batch.commit(tree, [theirs], ctx.actor, "Notes by git workflow\n")
        batch.write()
    swap(repo, NOTES_REF, theirs, ours, "sync")
    return [f"left out {counted(forged, 'incoming note')} that no record bears out"] if forged else []


def drop_foreign(ctx: Context) -> None:
    """Remove the notes of a state that was replaced, which would read as forged. Hold the lock."""
    repo, judge = ctx.repo, NoteJudge(Auditor(Snapshot(ctx.state())))
    if ours := repo.objects.id(NOTES_REF):
        stale = [commit for commit, _, rank in judge.changed(None, ours) if rank == FORGED]
        batch = ObjectBatch(repo)
        edits: Edits = {path: None for commit in stale for path in notes.possible_paths(commit)}
        tree = batch.tree(repo.objects.tree_of(ours), edits) or repo.git("mktree")
        commit = batch.commit(tree, [], ctx.actor, "Notes by git workflow\n")
        batch.write()
        swap(repo, NOTES_REF, commit, ours, "sync")
