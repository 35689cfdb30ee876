"""Scanning, classifying and reconciling the Knowledge Map. None of it writes to the working tree."""

import os

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput
from gitflow_state.model.knowledge import MapEntry
from gitflow_state.rules import knowledge as rules
from gitflow_state.state.layout import MAP_ID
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


def classify(ctx: Context, path: str, category: str | None, role: str | None, remove: bool = False) -> Json:
    """Propose to add, change or remove one file, named from the top of the repository."""
    path = os.path.normpath(path)
    with ctx.transaction("project-memory classify") as tx:
        knowledge = ctx.expect(tx.knowledge)
        old = next((entry for entry in knowledge.latest if entry.path == path), None)
        entries = [entry for entry in knowledge.latest if entry is not old]
        if remove and old is None:
            raise BadInput("not_mapped", f"{path} is not on the Map", hint="see `git workflow project-memory show`")
        if not remove:
            inside = not path.startswith(("/", "../"))
            if not (blob := inside and regular_files(tx, ctx.repo.head(), path).get(path)):
                raise BadInput(
                    "not_a_tracked_file",
                    f"{path} is not a regular file at HEAD; folders and symlinks cannot be mapped",
                    hint="name a committed file, from the top of the repository",
                )
            fields = {
                "category": category or (old and old.category),
                "role": role or (old.role if old else "supporting"),
            }
            entries.append(MapEntry.parse({"path": path, "blob": blob, **fields}, "classification"))
        knowledge.ignored = sorted({*knowledge.ignored, path} if remove else {*knowledge.ignored} - {path})
        rules.propose(knowledge, entries, tx)
    return _outcome(ctx)


def _outcome(ctx: Context) -> Json:
    record = ctx.state().record(MAP_ID)
    return ctx.outcome(MAP_ID, **{key: record[key] for key in ("entries", "proposed", "gaps", "conflicts")})
