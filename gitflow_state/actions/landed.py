"""Recognises that accepted work has reached the base, however it got there."""

from gitflow_state.actions import knowledge
from gitflow_state.actions.context import Context
from gitflow_state.git import changes
from gitflow_state.git.repo import Repo
from gitflow_state.guard.commits import home_tip
from gitflow_state.guard.coverage import UNATTENDED, Coverage
from gitflow_state.guard.state import State
from gitflow_state.model.task import Landing, Task
from gitflow_state.rules import result
from gitflow_state.store.transaction import Transaction


def record(tx: Transaction, task: Task, landing: Landing) -> None:
    assert task.work
    result.land(task, landing)
    known = all(tx.repo.objects.id(commit) for commit in (task.work.base, task.work.head))
    before, after = (task.work.base, task.work.head) if known else (landing.commit + "^", landing.commit)
    knowledge.propose_landed(tx, landing.commit, changes.between(tx.repo, before, after))


def _entry_point(repo: Repo, commit: str, base: str) -> str:
    """The first commit on the base's own line that contains `commit`."""
    line = repo.git("rev-list", "--first-parent", "--parents", base, f"^{commit}").splitlines()
    if not line or line[-1].split()[1:2] == [commit]:
        return commit
    later = set(repo.git("rev-list", "--ancestry-path", base, f"^{commit}").split())
    return next(first for row in reversed(line) if (first := row.split()[0]) in later)


def find(state: State, task: Task, base: str, now: str) -> Landing | None:
    """Where an accepted Task's change lies in the history of `base`: merged, squashed or rebased."""
    assert task.work and task.result
    repo = state.repo
    if repo.is_ancestor(task.work.head, base):
        return Landing(commit=_entry_point(repo, task.work.head, base), how="merge", at=now)
    coverage = Coverage(state, changes.commits(repo, [base], [task.result.base, *task.bases]))
    last = coverage.landings.get(task.id)
    if last and all(coverage.covers[commit].level >= UNATTENDED for commit in coverage.commits_of(task.id)):
        return Landing(commit=last, how="replay", at=now)
    return None


def recognise(ctx: Context, task_id: str) -> bool:
    """Record an accepted Task as merged if the home base or the local base has it."""
    snapshot = ctx.snapshot()
    state, seen = snapshot.state, snapshot.get(Task, task_id)
    if seen.status != "accepted":
        return False
    home, policy = home_tip(state), snapshot.project.policy
    bases = dict.fromkeys([home, ctx.repo.tip(policy.base) if policy.landing == "local" or not home else None])
    landing = next(filter(None, (find(state, seen, base, snapshot.now) for base in bases if base)), None)
    if landing or (seen.publication and seen.publication.home_seen != home):
        with ctx.transaction("refresh") as tx:
            task = ctx.unchanged(tx, seen)
            if landing:
                record(tx, task, landing)
            elif task.publication:
                task.publication.home_seen = home
    return landing is not None
