"""Brings others' commits into a finished Task's branch: the base's, or those pushed to its pull request."""

from gitflow_state.actions.context import Context
from gitflow_state.actions.steps import now_in_repair
from gitflow_state.errors import Refusal
from gitflow_state.evidence import measuring
from gitflow_state.git import merges
from gitflow_state.git.merges import merge_commit
from gitflow_state.model.task import Task
from gitflow_state.values import listed
from gitflow_state.workspace import checkout
from gitflow_state.workspace.planning import open_repair_over


def merge_in(ctx: Context, seen: Task, name: str, commit: str, *, is_base: bool) -> None:
    """The merge is made without a work tree, so neither a conflict nor an interruption leaves one half-way."""
    assert seen.branch and seen.work
    tree, conflicts = merges.merge_trees(ctx.repo, seen.work.head, commit)
    if conflicts is None:
        with checkout.on_branch(ctx, seen.branch) as there:
            checkout.require_clean(there.repo, seen.all_paths())
            message = f"Merge {name} into {seen.branch}\n"
            return checkout.fast_forward(there.repo, merge_commit(there.repo, tree, seen.work.head, commit, message))
    what = f"conflicts with {name} in {listed(conflicts)}"
    with ctx.transaction("task merge" if is_base else "refresh") as tx:
        task = ctx.unchanged(tx, seen)
        if is_base:
            task.bases = list(dict.fromkeys([*task.bases, commit]))
        how = f"Run `git merge {commit[:12]}` unless that is under way, and resolve the conflicts"
        open_repair_over(tx, task, f"The branch {what}. {how}", conflicts)
        task.steps[-1].merges = commit
    raise now_in_repair(ctx, task.id, Refusal("merge_conflict", f"{task.branch} {what}", hint=""))


def take_pushed(ctx: Context, seen: Task) -> str:
    """Take in what others have pushed to a published branch. It is then judged like any commit of the Task."""
    assert seen.branch and seen.work and seen.publication
    name = f"{seen.publication.remote}/{seen.branch}"
    theirs = ctx.repo.objects.id(f"refs/remotes/{name}")
    assert theirs
    if ctx.repo.is_ancestor(seen.work.head, theirs):
        with checkout.on_branch(ctx, seen.branch) as there:
            checkout.fast_forward(there.repo, theirs)
    elif ctx.repo.tip(seen.branch) == seen.work.head and measuring.same_change(ctx.state(), seen, theirs):
        with checkout.on_branch(ctx, seen.branch) as there:  # the forge has rebased it
            checkout.require_clean(there.repo, seen.all_paths())
            there.repo.git("switch", "--quiet", "--no-overwrite-ignore", "--no-track", "-C", seen.branch, theirs)
    else:
        merge_in(ctx, seen, name, theirs, is_base=False)
    with ctx.transaction("refresh") as tx:
        publication = ctx.unchanged(tx, seen).publication
        assert publication
        publication.taken = theirs
    return f"took in what was pushed to {name}"
