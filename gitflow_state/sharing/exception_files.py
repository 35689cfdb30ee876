"""The file versions that replaying an exception needs.

They enter the state only once approved and committed. From the approval until then, a ref that is
never synced keeps them from `git gc`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitflow_state.git import changes
from gitflow_state.git.repo import Repo
from gitflow_state.guard.coverage import STARTED, Coverage
from gitflow_state.guard.exceptions import Exceptions
from gitflow_state.state import layout, redacted
from gitflow_state.state.bases import home_tip
from gitflow_state.state.reader import State
from gitflow_state.store.objects import ObjectBatch
from gitflow_state.store.transaction import Transaction


def held(repo: Repo) -> list[str]:
    """List the exceptions whose files have not all entered the state."""
    return repo.git("for-each-ref", "--format=%(refname:lstrip=3)", layout.HELD_REFS).split()


def _present_blobs(state: State, versions: list[str | None]) -> dict[str, str]:
    """Return each of these versions' blobs that this clone has, by its place in the state."""
    repo, gone, found = state.repo, redacted.blobs(state), {}
    for version in filter(None, versions):
        mode, _, blob = version.partition(" ")
        if blob and blob not in gone and mode != "160000" and repo.objects.id(blob):
            found[layout.blob_path(blob)] = blob
    return found


def hold(state: State, exception: ExemptionJson) -> None:
    """Keep an approved exception's versions, as far as this clone has them."""
    repo = state.repo
    versions = [version for edit in exception["changes"] for version in (edit["old"], edit["new"])]
    batch = ObjectBatch(repo)
    if tree := batch.tree(None, dict(_present_blobs(state, versions))):
        batch.write()
        repo.git("update-ref", f"{layout.HELD_REFS}/{exception['id']}", tree)
    else:
        release(repo, [exception["id"]])


def share(tx: Transaction, held: list[str]) -> list[str]:
    """Put into the state what has been committed of these exceptions.

    Return those that are now whole.
    """
    state, whole = tx.state, []
    for exception in (state.exception(name) for name in held if state.has(name)):
        edits = _committed(state, exception)
        versions = _sharable_versions(state, exception, edits)
        for path, blob in _present_blobs(state, versions).items():
            if not tx.repo.objects.id(f"{state.tree}:{path}"):
                tx.kept_blobs[path] = blob
        if len(edits) == len(exception["changes"]):
            whole.append(exception["id"])
    return whole


def release(repo: Repo, exception_ids: list[str]) -> None:
    commands = "".join(f"delete {layout.HELD_REFS}/{name}\n" for name in exception_ids)
    repo.git("update-ref", "--stdin", data=commands.encode())


def _committed(state: State, exception: ExemptionJson) -> list[EditJson]:
    """List the edits that a branch or a detached HEAD of this clone has made, as allowed or
    rebased.
    """
    repo = state.repo
    if exception["commits"]:
        return exception["changes"]
    # `--all` adds each worktree's HEAD.
    tips = repo.git(
        "rev-list", "--no-walk", "--exclude=refs/*", "--all", "--branches", "--remotes"
    ).split()
    paths = {edit["path"] for edit in exception["changes"]}
    made: set[str] = set()
    for commit in changes.commits(repo, tips, [exception["head"], *state.settings["baseline"]]):
        for path in paths.intersection(commit.changes) - made:
            cover = Exceptions(state).cover({path: commit.changes[path]}, commit.first_parent)
            if cover and exception["id"] in cover:
                made.add(path)
    return [edit for edit in exception["changes"] if edit["path"] in made]


def _sharable_versions(
    state: State, exception: ExemptionJson, edits: list[EditJson]
) -> list[str | None]:
    """List the new versions, and each old one unless a commit that no one has approved made it."""
    unapproved: set[str] = set()
    if edits and exception["head"] and state.repo.objects.id(exception["head"]):
        earlier = changes.commits(
            state.repo, [exception["head"]], [home_tip(state), *state.settings["baseline"]]
        )
        covers = Coverage(state, earlier).covers
        unapproved = {
            path
            for commit in earlier
            if covers[commit.id].level < STARTED
            for path in commit.changes
        }
    return [edit["new"] for edit in edits] + [
        edit["old"] for edit in edits if edit["path"] not in unapproved
    ]


if TYPE_CHECKING:
    from gitflow_state.state.record_types import EditJson, ExemptionJson
