"""Writes notes. They can be rebuilt from the state, and are never evidence."""

import hashlib
from collections.abc import Iterable

from gitflow_state.git.repo import Repo
from gitflow_state.model.base import Record
from gitflow_state.model.exception import Exemption
from gitflow_state.model.task import Task
from gitflow_state.state.layout import NOTES_REF
from gitflow_state.state.reader import State
from gitflow_state.store.lock import swap
from gitflow_state.store.objects import ObjectBatch
from gitflow_state.values import inert
from gitflow_state.wording.notes import Notes, exception_notes, task_notes

MESSAGE = "Notes by git workflow\n"


def notes_of(record: Record) -> Notes:
    """Return the lines for each commit that a record tells of.

    `text` ends each note with `Record:`.
    """
    if isinstance(record, Exemption):
        return exception_notes(record.whole())
    if isinstance(record, Task) and record.work:
        return task_notes(record.whole())
    return {}


def text(lines: list[str], record_blob: str) -> bytes:
    return "".join(f"{inert(line)}\n" for line in [*lines, f"Record: {record_blob}"]).encode()


def show_in_log(repo: Repo) -> None:
    """Make `git log` show the notes. Hold the lock."""
    if repo.objects.id(NOTES_REF) is None:  # `git log` would warn of a missing notes ref
        batch = ObjectBatch(repo)
        empty = batch.commit(repo.git("mktree"), [], "git workflow", MESSAGE)
        batch.write()
        swap(repo, NOTES_REF, empty, None, "init")
    if NOTES_REF not in repo.run("config", "--get-all", "notes.displayRef").text.split("\n"):
        repo.git("config", "--local", "--add", "notes.displayRef", NOTES_REF)


def voucher(note: bytes) -> str:
    """The line by which a commit of the state vouches for a note's words, so that a later wording
    can know them.
    """
    words = note[: note.rfind(b"\nRecord: ")]
    return f"Note: {hashlib.sha256(words).hexdigest()[:32]}"


def vouchers(notes: Iterable[bytes]) -> list[str]:
    return sorted({voucher(note) for note in notes})


def given_vouchers(state: State) -> set[str]:
    """Collect every voucher, which reads the state's whole history."""
    messages = state.repo.git("rev-list", "--no-commit-header", "--format=%b", state.commit)
    return {line for line in messages.split("\n") if line.startswith("Note: ")}


def possible_paths(commit: str) -> Iterable[str]:
    """List where a commit's note may lie. `git notes` picks its own fan-out; ours is the second."""
    return commit, f"{commit[:2]}/{commit[2:]}", f"{commit[:2]}/{commit[2:4]}/{commit[4:]}"


def prepare(batch: ObjectBatch, notes: dict[str, bytes], actor: str) -> tuple[str, str | None]:
    """Add the objects for these notes to `batch`.

    Returns the new and the old value of the notes ref.
    """
    objects = batch.repo.objects
    old = objects.id(NOTES_REF)
    root = old and objects.tree_of(old)
    edits: dict[str, str | None] = {}
    for commit, note in notes.items():
        flat, ours, deep = possible_paths(commit)
        edits |= {path: None for path in (flat, deep) if root and objects.id(f"{root}:{path}")}
        edits[ours] = batch.blob(note)
    tree = batch.tree(root, edits)
    assert tree
    return batch.commit(tree, [old] if old else [], actor, MESSAGE), old
