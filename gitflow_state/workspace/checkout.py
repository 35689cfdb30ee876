"""The work tree in which a Task's branch is checked out, and whether it is fit to work in."""

import os
from collections.abc import Callable, Container
from pathlib import Path

from gitflow_state.errors import Conflict, Refusal
from gitflow_state.git import worktrees
from gitflow_state.git.patterns import any_match
from gitflow_state.git.repo import Repo
from gitflow_state.guard import wiring
from gitflow_state.state import detours, local
from gitflow_state.state.reader import State
from gitflow_state.store.reading import current_state
from gitflow_state.values import counted
from gitflow_state.workspace import byproducts, shelves
from gitflow_state.workspace.detours import busy


def require_guard(repo: Repo) -> None:
    if hooks := wiring.unwired(repo):
        raise Refusal(
            "guard_off",
            wiring.guard_off(hooks),
            lines=wiring.remedy(repo, hooks),
            hint="turn it on, then try again",
        )


def require_at_rest(repo: Repo) -> None:
    if detours.is_open(repo):
        raise busy(repo)
    if name := worktrees.operation(repo):
        raise Refusal(
            "operation_in_progress",
            f"a {name} has stopped half-way in {repo.top}",
            hint=f"finish it with `git {name} --continue`, or give it up with `git {name} --abort`",
        )


def require_nothing_stranded(repo: Repo) -> None:
    """Refuse to leave a detached HEAD that has commits of its own."""
    require_at_rest(repo)
    if worktrees.is_stranded(repo):
        raise Refusal(
            "detached_head",
            "HEAD is detached, and has commits that are on no branch",
            hint=(
                "keep them with `git switch -c NAME`, or leave them here with `git workflow step"
                " start --worktree`"
            ),
        )


def uncommitted(repo: Repo, paths: list[str]) -> list[str]:
    """List the changed files, and the untracked ones within `paths` that are no byproducts."""
    changed, untracked = worktrees.status(repo)
    return changed + _new_work(repo, untracked, paths)


def _new_work(repo: Repo, untracked: list[str], paths: list[str]) -> list[str]:
    left = byproducts.overlooked(repo)
    return [path for path in untracked if any_match(paths, path) and path not in left]


def require_clean(repo: Repo, paths: list[str], excused: Container[str] = ()) -> list[str]:
    """Refuse what is `uncommitted`. Return the untracked files, which are then no such work."""
    require_at_rest(repo)
    changed, untracked = worktrees.status(repo)
    work = changed + _new_work(repo, untracked, paths)
    if found := [path for path in work if path not in excused]:
        verb = "is" if len(found) == 1 else "are"
        raise Refusal(
            "dirty_tree",
            f"{counted(len(found), 'path')} in {repo.top} {verb} not committed",
            lines=found[:20],
            hint="commit them, set them aside with `git stash -u`, or have Git ignore them",
        )
    return untracked


def require_no_step_here(state: State) -> None:
    """Refuse to leave a branch on which an agent is running a Step in this worktree."""
    entry = state.branch_entry(state.repo.branch)
    if not entry or not entry["permit"]:
        return
    lease = state.task(entry["id"])["lease"]
    if lease and (lease["clone"], lease["worktree"]) == holder(state.repo):
        raise Conflict(
            "lease_held",
            f"{entry['permit']['label']} of {entry['id']} is running in this worktree",
            hint=(
                "complete or pause it first, or use another worktree: `git workflow step start"
                " --worktree`"
            ),
        )


def holder(repo: Repo) -> tuple[str, str]:
    return local.clone_id(repo), repo.worktree_name


def switch(repo: Repo, branch: str, start: str | None = None) -> list[str]:
    """Change to a branch, made at `start` if that is given. Return what to tell the user.

    Uncommitted changes would follow, so there must be none but a paused Task's, which are shelved.
    """
    state = current_state(repo)
    require_no_step_here(state)
    edits = shelves.paused_edits(state)
    require_clean(repo, [], {path for paths in edits.values() for path in paths})
    told = []
    if worktrees.is_stranded(repo):
        name = f"detached-{str(repo.head())[:12]}"
        repo.git("branch", name)
        told.append(f"the commits that only the detached HEAD had are now on the branch {name}")
    told += shelves.put_away(repo, edits)
    if start:
        target = ["--no-track", "--create", branch, start]
    elif is_reserved(repo, branch):
        target = ["--ignore-other-worktrees", branch]
    else:
        target = [branch]
    result = repo.run("switch", "--quiet", "--no-overwrite-ignore", *target)
    repo.reread()
    if not result.ok:
        for task_id in edits:
            shelves.bring_back(repo, task_id)
        raise Refusal(
            "switch_failed",
            result.complaint,
            hint="move those files away, then run the command again",
        )
    return told


def return_to_base(repo: Repo, branch: str | None, base: str) -> list[str]:
    """Leave a closed Task's branch for the base, if that is free. Return what to tell the user."""
    if not repo.top or repo.branch != branch or not repo.tip(base):
        return []
    if base in worktrees.checkouts(repo):
        return []
    if not repo.run("switch", "--quiet", "--no-overwrite-ignore", base).ok:
        return []
    repo.reread(keep_config=True)
    return [f"switched to {base}"]


def held_elsewhere(repo: Repo, branch: str) -> str | None:
    """Return the path of the worktree that holds a branch, unless that is this one."""
    if repo.top and repo.branch == branch:
        return None
    return worktrees.checkouts(repo).get(branch)


def fast_forward(repo: Repo, commit: str) -> None:
    """Move the checked-out branch. `branch.NAME.mergeOptions` must not turn that into a squash."""
    result = repo.run(
        "merge",
        "--quiet",
        "--ff-only",
        "--no-squash",
        "--no-autostash",
        "--no-overwrite-ignore",
        commit,
    )
    if not result.ok:
        raise Refusal(
            "dirty_tree",
            f"cannot move {repo.branch} in {repo.top}: {result.complaint}",
            hint="commit those files or move them away, then run the command again",
        )


def require_not_rebasing(repo: Repo, branch: str) -> None:
    """Refuse to move a branch that a worktree is rebasing.

    That worktree shows a detached HEAD, and `--abort` there would undo the move.
    """
    common = Path(repo.common_dir)
    for record in (
        *common.glob("rebase-*/head-name"),
        *common.glob("worktrees/*/rebase-*/head-name"),
    ):
        if local.read(str(record)).strip() == f"refs/heads/{branch}":
            raise Refusal(
                "operation_in_progress",
                f"a worktree is in the middle of rebasing {branch}",
                hint="finish or abort that rebase, then run the command again",
            )


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def hidden_edits(repo: Repo, matters: Callable[[str], bool]) -> list[str]:
    """List the edited files that are marked skip-worktree or assume-unchanged."""
    rows = repo.git("ls-files", "-v", "-z").split("\0")[:-1]
    marked = [row[2:] for row in rows if row[0] != "H" and matters(row[2:])]
    stored = repo.objects.blobs(
        repo.head(), [p for p in marked if _is_plain_file(Path(repo.work_tree, p))]
    )
    return [path for path, blob in stored.items() if repo.git("hash-object", "--", path) != blob]


def require_nothing_hidden(repo: Repo, matters: Callable[[str], bool]) -> None:
    """Refuse edits that `git status` does not show, although a check would see them."""
    if edited := hidden_edits(repo, matters):
        raise Refusal(
            "dirty_tree",
            "these differ from HEAD, though they are marked so that `git status` does not show it",
            lines=edited[:20],
            hint=(
                "run `git update-index --no-skip-worktree PATH` (or --no-assume-unchanged), then"
                " commit or restore it"
            ),
        )


def _own_mark(repo: Repo, name: str) -> str:
    return os.path.join(worktrees.record_folder(repo, name), "workflow-made")


def mark_as_own(repo: Repo) -> None:
    """Remember that the tool has made this worktree."""
    local.write(_own_mark(repo, repo.worktree_name), b"")


def is_own(repo: Repo, name: str) -> bool:
    """Has the tool made the worktree with this name?"""
    return name != "." and os.path.exists(_own_mark(repo, name))


def is_reserved(repo: Repo, branch: str) -> bool:
    """Does a worktree of the user's that is out of sight hold the branch?

    It may only be moved or unmounted, so its index and reflog are never pruned. One that the tool
    made lets go.
    """
    reserved = False
    for worktree in worktrees.absent_holders(repo, branch):
        if is_own(repo, worktree.name) and (tip := repo.tip(branch)):
            repo.git("update-ref", "--no-deref", f"worktrees/{worktree.name}/HEAD", tip)
        else:
            reserved = True
    return reserved
