"""The file versions that replaying an exception needs. They enter the state only once approved and committed.

From the approval until then, a ref that is never synced keeps them from `git gc`.
"""

from gitflow_state.actions.context import Context
from gitflow_state.git import changes
from gitflow_state.state import layout
from gitflow_state.state.reader import State
from gitflow_state.store.objects import Edits, ObjectBatch
from gitflow_state.values import Json


def _paths(versions: list[str | None]) -> Edits:
    """Each blob by its place in the state."""
    pairs = [version.split() for version in versions if version and " " in version]
    return {f"blobs/{blob[:2]}/{blob[2:]}": blob for mode, blob in pairs if mode != "160000"}


def hold(state: State, exception: Json) -> None:
    """Keep an approved exception's versions, as far as this clone has them."""
    repo = state.repo
    wanted = _paths([edit[side] for edit in exception["changes"] for side in ("old", "new")])
    batch = ObjectBatch(repo)
    if tree := batch.tree(None, {path: blob for path, blob in wanted.items() if blob and repo.objects.id(blob)}):
        batch.write()
        repo.git("update-ref", f"{layout.HELD_REFS}/{exception['id']}", tree)


def share(ctx: Context) -> None:
    """Put into the state what has been committed since. Call it before the state leaves the clone."""
    repo = ctx.repo
    held = repo.git("for-each-ref", "--format=%(refname:lstrip=3)", layout.HELD_REFS).split()
    if not held:
        return
    done = []
    with ctx.transaction("keep the files of exceptions") as tx:
        for exception in (tx.state.record(name) for name in held if tx.state.has(name)):
            edits = _committed(tx.state, exception)
            for path, blob in _paths(_sharable_versions(tx.state, exception, edits)).items():
                if blob and repo.objects.id(blob) and not repo.objects.id(f"{tx.state.tree}:{path}"):
                    tx.kept_blobs[path] = blob
            if len(edits) == len(exception["changes"]):
                done.append(f"delete {layout.HELD_REFS}/{exception['id']}\n")
    repo.git("update-ref", "--stdin", data="".join(done).encode())


def _committed(state: State, exception: Json) -> list[Json]:
    """The edits that a branch or a detached HEAD of this clone has made, as they were allowed or rebased."""
    from gitflow_state.guard.exceptions import Exceptions

    repo = state.repo
    if exception["commits"]:
        return list(exception["changes"])
    # `--all` adds each worktree's HEAD.
    tips = repo.git("rev-list", "--no-walk", "--exclude=refs/*", "--all", "--branches", "--remotes").split()
    paths = {edit["path"] for edit in exception["changes"]}
    made: set[str] = set()
    for commit in changes.commits(repo, tips, [exception["head"], *state.settings["baseline"]]):
        for path in paths.intersection(commit.changes) - made:
            cover = Exceptions(state).cover({path: commit.changes[path]}, commit.first_parent)
            if exception["id"] in (cover or []):
                made.add(path)
    return [edit for edit in exception["changes"] if edit["path"] in made]


def _sharable_versions(state: State, exception: Json, edits: list[Json]) -> list[str | None]:
    """The new versions, and each old one unless a commit that no one has approved made it."""
    from gitflow_state.guard.coverage import STARTED, Coverage
    from gitflow_state.state.bases import home_tip

    unapproved: set[str] = set()
    if edits and exception["head"] and state.repo.objects.id(exception["head"]):
        earlier = changes.commits(state.repo, [exception["head"]], [home_tip(state), *state.settings["baseline"]])
        covers = Coverage(state, earlier).covers
        unapproved = {path for commit in earlier if covers[commit.id].level < STARTED for path in commit.changes}
    return [edit["new"] for edit in edits] + [edit["old"] for edit in edits if edit["path"] not in unapproved]
