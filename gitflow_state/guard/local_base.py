"""What the local base really holds. Anyone can move it, so neither its commits nor a recorded landing go unchecked."""

from gitflow_state.errors import Refusal
from gitflow_state.git import changes
from gitflow_state.guard.coverage import UNATTENDED, Coverage, baseline
from gitflow_state.guard.landings import found_in
from gitflow_state.state.bases import home_tip
from gitflow_state.state.reader import State
from gitflow_state.values import Json, counted, listed


def vouched_base(state: State, task_id: str, tip: str, bases: list[str]) -> list[str]:
    """Where `tip` leaves the local base, if all that is new up to there is others' accepted work or exceptions.

    After `git pull --rebase` that work has new ids, which no record names.
    """
    base = state.repo.tip(state.settings["base"])
    fork = base and state.repo.merge_base(tip, base)
    if not fork or fork in bases or not (commits := changes.commits(state.repo, [fork], [*bases, home_tip(state)])):
        return []
    coverage = Coverage(state, commits)
    return [] if coverage.below(UNATTENDED) or task_id in coverage.landings else [fork]


def require_accepted_merge(state: State, merged: list[str]) -> None:
    """A merge into the base may bring in only finished work, exceptions, and what a remote's base has already."""
    repo, base = state.repo, state.settings["base"]
    published = repo.git("for-each-ref", "--format=%(objectname)", f"refs/remotes/*/{base}").split()
    commits = changes.commits(repo, merged, [repo.head(), *published, *baseline(state, merged[0])])
    if faults := Coverage(state, commits).below(UNATTENDED):
        raise Refusal(
            "unaccepted_commit",
            f"this merge would put {counted(len(faults), 'commit')} on {base} that no one has accepted",
            lines=faults[:20],
            hint="run `git merge --abort`; then finish the Task, make one with `git workflow task new --adopt` on that "
            "branch, or have a person run `git workflow allow --commit RANGE`",
        )


def lacking(state: State, task_ids: list[str], tip: str) -> list[str]:
    """The merged Tasks among these whose work is not in the history of `tip`, as it landed or rebased."""
    repo = state.repo
    tasks = [task for task in map(state.record, task_ids) if task["landing"]]
    absent = repo.run("rev-list", "-1", *(task["landing"]["commit"] for task in tasks), f"^{tip}")
    if absent.ok and not absent.out:
        return []
    doubtful = (task for task in tasks if not repo.is_ancestor(task["landing"]["commit"], tip))
    return [task["id"] for task in doubtful if not _is_rewritten_in(state, task, tip)]


def _is_rewritten_in(state: State, task: Json, tip: str) -> bool:
    """A rebase through a conflict cannot be replayed, so there a person's `allow --commit` on its files counts."""
    commits = changes.commits(state.repo, [tip], [task["result"]["base"], *task["bases"]])
    files = {file["path"] for file in task["result"]["stat"]}
    allowed = (c for c in commits if any(name.startswith("EXC-") for name in state.linked("commit", c.id)))
    return any(files & commit.changes.keys() for commit in allowed) or task["id"] in found_in(state, commits)


def require_landed(state: State, task_ids: list[str], tip: str) -> None:
    if missing := lacking(state, task_ids, tip):
        commit = state.record(missing[0])["landing"]["commit"][:12]
        raise Refusal(
            "landing_missing",
            f"{state.settings['base']} lacks the work of {listed(missing)}, which is recorded as merged",
            hint=f"pull the base, or `git merge {commit}` on it; if a rebase changed the work, `allow --commit` that",
        )
