"""The work tree in which a Task's branch is checked out, and whether it is fit to work in."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitflow_state.actions.context import Context
from gitflow_state.errors import Conflict, Refusal
from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo
from gitflow_state.guard import local, wiring
from gitflow_state.guard.patterns import any_match
from gitflow_state.values import counted


def require_guard(repo: Repo) -> None:
    if hooks := wiring.unwired(repo):
        raise Refusal(
            "guard_off", wiring.guard_off(hooks), lines=wiring.remedy(repo, hooks), hint="turn it on, then try again"
        )


def require_at_rest(repo: Repo) -> None:
    if name := worktrees.operation(repo):
        raise Refusal(
            "operation_in_progress",
            f"a {name} has stopped half-way in {repo.top}",
            hint=f"finish it with `git {name} --continue`, or give it up with `git {name} --abort`",
        )


def require_attached(repo: Repo, branch: str) -> None:
    require_at_rest(repo)
    if repo.branch is None:
        raise Refusal("detached_head", "HEAD is detached", hint=f"run `git switch {branch}` first")


def _byproducts_file(repo: Repo) -> str:
    return os.path.join(repo.git_dir, "workflow-byproducts")


def _fingerprint(repo: Repo, path: str) -> list[int]:
    about = os.lstat(os.path.join(repo.work_tree, path))
    return [about.st_size, about.st_mtime_ns]


def dirt(repo: Repo, paths: list[str]) -> list[str]:
    """Untracked files count only within `paths`, and not if a check left them there and no one has touched them."""
    changed, untracked = worktrees.status(repo)
    left = json.loads(local.read(_byproducts_file(repo)) or "{}")
    return changed + [p for p in untracked if any_match(paths, p) and left.get(p) != _fingerprint(repo, p)]


def require_clean(repo: Repo, paths: list[str]) -> None:
    require_at_rest(repo)
    if found := dirt(repo, paths):
        raise Refusal(
            "dirty_tree",
            f"{counted(len(found), 'path')} in {repo.top} {'is' if len(found) == 1 else 'are'} not committed",
            lines=found[:20],
            hint="commit them, set them aside with `git stash -u`, or have Git ignore them",
        )


def note_byproducts(repo: Repo, paths: list[str]) -> list[str]:
    """After checks that began on a clean tree, remember what they left. Returns the tracked files that they changed."""
    changed, untracked = worktrees.status(repo)
    if left := {path: _fingerprint(repo, path) for path in untracked if any_match(paths, path)}:
        local.write(_byproducts_file(repo), json.dumps(left).encode())
    return changed


def require_no_step_here(ctx: Context) -> None:
    """Leaving a branch would pull the work tree from under the agent that is running a Step on it."""
    state = ctx.state()
    entry = state.branch_entry(ctx.repo.branch)
    if entry and entry["permit"] and (lease := state.record(entry["id"])["lease"]):
        if (lease["clone"], lease["worktree"]) == holder(ctx.repo):
            raise Conflict(
                "lease_held",
                f"{entry['permit']['label']} of {entry['id']} is running in this worktree",
                hint="complete or pause it first, or use another worktree: `git workflow step start --worktree`",
            )


def holder(repo: Repo) -> tuple[str, str]:
    return local.clone_id(repo), repo.worktree_name


def switch(ctx: Context, *arguments: str) -> None:
    """Change branch. Uncommitted changes would follow, so there must be none."""
    require_no_step_here(ctx)
    require_clean(ctx.repo, [])
    forget_lost_worktrees(ctx.repo)
    result = ctx.repo.run("switch", "--quiet", *arguments)
    ctx.repo.reread()
    if not result.ok:
        raise Refusal("switch_failed", result.complaint, hint="move those files away, then run the command again")


def fast_forward(repo: Repo, commit: str) -> None:
    """`branch.NAME.mergeOptions` could turn this into a squash, which moves nothing."""
    result = repo.run("merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", commit)
    if not result.ok:
        raise Refusal(
            "dirty_tree",
            f"cannot move {repo.branch} in {repo.top}: {result.complaint}",
            hint="commit or stash those files, then run the command again",
        )


def require_not_rebasing(repo: Repo, branch: str) -> None:
    """A worktree that rebases a branch shows a detached HEAD, and `--abort` there would undo what moved the branch."""
    common = Path(repo.common_dir)
    for record in (*common.glob("rebase-*/head-name"), *common.glob("worktrees/*/rebase-*/head-name")):
        if local.read(str(record)).strip() == f"refs/heads/{branch}":
            raise Refusal(
                "operation_in_progress",
                f"a worktree is in the middle of rebasing {branch}",
                hint="finish or abort that rebase, then run the command again",
            )


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def require_nothing_hidden(repo: Repo, paths: list[str]) -> None:
    """`git status` does not look at a file that is marked skip-worktree or assume-unchanged, but a check does."""
    rows = repo.git("ls-files", "-v", "-z").split("\0")[:-1]
    marked = [row[2:] for row in rows if row[0] != "H" and any_match(paths, row[2:])]
    stored = repo.objects.blobs(repo.head(), [p for p in marked if _is_plain_file(Path(repo.work_tree, p))])
    if edited := [path for path, blob in stored.items() if repo.git("hash-object", "--", path) != blob]:
        raise Refusal(
            "dirty_tree",
            "these differ from HEAD, though they are marked so that `git status` does not show it",
            lines=edited[:20],
            hint="run `git update-index --no-skip-worktree PATH` (or --no-assume-unchanged), then commit or restore it",
        )


def forget_lost_worktrees(repo: Repo) -> None:
    """Git keeps a branch reserved for a worktree whose folder was deleted."""
    if os.path.isdir(os.path.join(repo.common_dir, "worktrees")):
        repo.git("worktree", "prune")


@contextmanager
def on_branch(ctx: Context, branch: str) -> Iterator[Context]:
    """The worktree that holds `branch`. If none does, this one takes it."""
    if ctx.repo.branch != branch or not ctx.repo.top:
        if path := worktrees.checkouts(ctx.repo).get(branch):
            with ctx.beside(path) as other:
                yield other
            return
        switch(ctx, branch)
    yield ctx
