"""Makes the commits by which a Task lands, in the way that the policy's `merge` says."""

from gitflow_state.git import changes, merges
from gitflow_state.git.changes import Commit
from gitflow_state.git.repo import Repo
from gitflow_state.guard.coverage import UNATTENDED, Coverage
from gitflow_state.model.task import Task
from gitflow_state.state.reader import State
from gitflow_state.values import inert


def build(state: State, task: Task, base: str, tip: str, told: list[str]) -> str:
    """Return the base's next tip, with the tree of `tip`, which already holds `base`."""
    repo, style = state.repo, state.settings["merge"]
    trailer = f"\n\nTask: {task.id}\n"
    if style != "merge":
        commits = changes.commits(repo, [tip], [base])[::-1]
        if style == "rebase" and all(len(commit.parents) == 1 for commit in commits):
            return tip
        own = [commit for commit in commits if len(commit.parents) == 1]
        new = _rebased(repo, own, base, tip) if style == "rebase" else None
        if new is None and own:
            message = inert(task.title) + trailer
            new = merges.commit(repo, repo.objects.tree_of(tip), [base], message, like=own[-1].id)
            if style == "rebase":
                told.append("its commits conflict with the base one by one, so they were squashed")
        if new and _is_recognised(state, task, base, new):
            return new
        told.append(f"it landed with a merge commit, since `verify` could not follow a {style}")
    message = f"Merge {inert(task.title)}{trailer}"
    return merges.commit(repo, repo.objects.tree_of(tip), [base, tip], message)


def _rebased(repo: Repo, commits: list[Commit], base: str, tip: str) -> str | None:
    """Replay commits on the base. None unless that gives the very tree that was checked."""
    head = base
    for commit in commits:
        tree = merges.pick(repo, commit.id, head)
        if tree is None:
            return None
        if tree != repo.objects.tree_of(head):
            message = repo.git("rev-list", "-1", "--no-commit-header", "--format=%B", commit.id)
            head = merges.commit(repo, tree, [head], message.rstrip() + "\n", like=commit.id)
    return head if repo.objects.tree_of(head) == repo.objects.tree_of(tip) else None


def _is_recognised(state: State, task: Task, base: str, new: str) -> bool:
    coverage = Coverage(state, changes.commits(state.repo, [new], [base]))
    return coverage.landings.get(task.id) == new and not coverage.below(UNATTENDED)
