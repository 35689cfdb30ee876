"""The local base excuses no commit, since anyone can move it. What covers its commits can."""

from gitflow_state.git import changes
from gitflow_state.guard.commits import home_tip
from gitflow_state.guard.coverage import UNATTENDED, Coverage
from gitflow_state.guard.state import State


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
