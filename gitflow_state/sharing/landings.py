"""Finds where an accepted Task's change has reached the base, however it got there."""

from gitflow_state.git import changes
from gitflow_state.git.repo import Repo
from gitflow_state.git.scratch import Scratch
from gitflow_state.guard.coverage import UNATTENDED, Coverage
from gitflow_state.guard.landings import is_in_history
from gitflow_state.model.task import Landing, Result, Task
from gitflow_state.rules import results
from gitflow_state.state.reader import State
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import inert
from gitflow_state.workspace.documents import propose_landed

_LINES_SHOWN = 300


def record(tx: Transaction, task: Task, landing: Landing) -> None:
    """Record a landing, and propose the documents that it added or retired."""
    assert task.work
    results.land(task, landing)
    if task.base_branch:  # the Map follows the policy's base
        return
    before, after = task.work.base, task.work.head
    if not tx.repo.objects.id(before) or not tx.repo.objects.id(after):
        before, after = landing.commit + "^", landing.commit
    propose_landed(tx, landing.commit, changes.between(tx.repo, before, after))


def _entry_point(repo: Repo, commit: str, base: str) -> str:
    """The first commit on the base's own line that contains `commit`."""
    line = repo.git("rev-list", "--first-parent", "--parents", base, f"^{commit}").splitlines()
    if not line or line[-1].split()[1:2] == [commit]:
        return commit
    later = set(repo.git("rev-list", "--ancestry-path", base, f"^{commit}").split())
    return next(first for row in reversed(line) if (first := row.split()[0]) in later)


def find(state: State, task: Task, base: str, now: str) -> Landing | None:
    """Where an accepted Task's change lies in `base`: merged, squashed or rebased."""
    assert task.work and task.result
    repo = state.repo
    if repo.is_ancestor(task.work.head, base):
        return Landing(commit=_entry_point(repo, task.work.head, base), how="merge", at=now)
    if not is_in_history(state, task.whole(), base):
        return None
    coverage = Coverage(state, changes.commits(repo, [base], [task.result.base, *task.bases]))
    last = coverage.landings.get(task.id)
    if last and all(
        coverage.covers[commit].level >= UNATTENDED for commit in coverage.commits_of(task.id)
    ):
        return Landing(commit=last, how="replay", at=now)
    return None


def difference(repo: Repo, accepted: Result, before: str, tip: str) -> list[str]:
    """Return the lines of a patch from what should have landed to what did."""
    whole_diff = f"`git diff {before[:12]} {tip[:12]}`"
    if not all(repo.objects.id(name) for name in (accepted.base, accepted.tree)):
        return [f"The accepted commits are not in this clone. See {whole_diff}"]
    with Scratch(repo) as scratch:
        wanted = scratch.apply(
            repo.objects.tree_of(accepted.base), accepted.tree, repo.objects.tree_of(before)
        )
        paths = []
        # the accepted change no longer applies, so compare the files that either touches
        if wanted is None:
            paths = [
                *changes.between(repo, accepted.base, accepted.tree),
                *changes.between(repo, before, tip),
            ]
        patch = scratch.git(
            "--literal-pathspecs", "diff-tree", "-p", wanted or accepted.tree, tip, "--", *paths
        )
    lines = [
        inert(line.expandtabs())[:500]
        for line in patch.split("\n")
        if not line.startswith(("index ", "diff "))
    ]
    if len(lines) > _LINES_SHOWN:
        return [
            *lines[:_LINES_SHOWN],
            f"and {len(lines) - _LINES_SHOWN} more lines: see {whole_diff}",
        ]
    return lines
