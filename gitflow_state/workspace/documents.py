"""Brings the Knowledge Map in line with the documents that a commit has."""

from gitflow_state.git.changes import Changes
from gitflow_state.rules import knowledge as knowledge_rules
from gitflow_state.store.transaction import Transaction


def regular_files(tx: Transaction, commit: str | None, *paths: str) -> dict[str, str]:
    """Return each file's blob. A symlink could lead anywhere, so it is never knowledge."""
    if commit is None:
        return {}
    rows = tx.repo.git(
        "--literal-pathspecs", "ls-tree", "-r", "-z", "--full-tree", commit, "--", *paths
    )
    pairs = (row.split("\t", 1) for row in rows.split("\0") if row.startswith("100"))
    return {path: about.rpartition(" ")[2] for about, path in pairs}


def follow(tx: Transaction, commit: str | None) -> None:
    """Reconcile the Map's content with a commit, and give it the revision to be bound."""
    knowledge = tx.knowledge
    paths = [entry.path for entry in (*knowledge.entries, *knowledge.latest)]
    knowledge_rules.reconcile(knowledge, tx.repo.objects.blobs(commit, paths))
    tx.stamp(knowledge)


def _propose(tx: Transaction, added: dict[str, str], gone: set[str]) -> None:
    from gitflow_state.rules.knowledge_scan import additions

    kept = [entry for entry in tx.knowledge.latest if entry.path not in gone]
    knowledge_rules.propose(tx.knowledge, kept + additions(added, kept, tx.knowledge.ignored), tx)


def propose_scan(tx: Transaction, commit: str | None) -> None:
    files = regular_files(tx, commit)
    knowledge_rules.reconcile(
        tx.knowledge, {entry.path: files.get(entry.path) for entry in tx.knowledge.latest}
    )
    _propose(tx, files, {entry.path for entry in tx.knowledge.latest} - files.keys())


def propose_landed(tx: Transaction, commit: str, changes: Changes) -> None:
    """Follow a landing, and propose the documents that it added or retired."""
    follow(tx, commit)
    added = {
        path: new.split()[1]
        for path, (old, new) in changes.items()
        if not old and new and new.startswith("100")
    }
    _propose(tx, added, {path for path, (_, new) in changes.items() if not new})
