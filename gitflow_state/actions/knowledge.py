"""Scanning, classifying and reconciling the Knowledge Map.

None of it writes to the working tree.
"""

import os

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput
from gitflow_state.model.knowledge import MapEntry
from gitflow_state.rules import knowledge as knowledge_rules
from gitflow_state.state.layout import MAP_ID
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json
from gitflow_state.workspace.documents import follow, propose_scan, regular_files


def scan(ctx: Context) -> Json:
    """Propose the documents at HEAD that the Map lacks, and dropping those that are gone."""
    with ctx.transaction("project-memory scan") as tx:
        ctx.expect(tx.knowledge)
        propose_scan(tx, ctx.repo.head())
    return _outcome(ctx)


def reconcile(ctx: Context) -> Json:
    """Take the mapped files' content from HEAD. That needs no approval."""
    with ctx.transaction("project-memory reconcile") as tx:
        ctx.expect(tx.knowledge)
        follow(tx, ctx.repo.head())
    return _outcome(ctx)


def classify(
    ctx: Context, path: str, category: str | None, role: str | None, remove: bool = False
) -> Json:
    """Propose to add, change or remove one file, named from the top of the repository."""
    path = os.path.normpath(path)
    with ctx.transaction("project-memory classify") as tx:
        knowledge = ctx.expect(tx.knowledge)
        if remove:
            knowledge_rules.remove(knowledge, path, tx)
        else:
            knowledge_rules.classify(knowledge, _entry(tx, path, category, role), tx)
    return _outcome(ctx)


def _entry(tx: Transaction, path: str, category: str | None, role: str | None) -> MapEntry:
    """Describe a file at HEAD. What is not given stays as the Map has it."""
    is_inside = not path.startswith(("/", "../"))
    blob = is_inside and regular_files(tx, tx.repo.head(), path).get(path)
    if not blob:
        raise BadInput(
            "not_a_tracked_file",
            f"{path} is not a regular file at HEAD; folders and symlinks cannot be mapped",
            hint="name a committed file, from the top of the repository",
        )
    for old in tx.knowledge.latest:
        if old.path == path:
            category, role = category or old.category, role or old.role
    fields = {"path": path, "blob": blob, "category": category, "role": role or "supporting"}
    return MapEntry.parse(fields, "classification")


def _outcome(ctx: Context) -> Json:
    record = ctx.state().knowledge_map()
    return ctx.outcome(
        MAP_ID,
        entries=record["entries"],
        proposed=record["proposed"],
        gaps=record["gaps"],
        conflicts=record["conflicts"],
    )
