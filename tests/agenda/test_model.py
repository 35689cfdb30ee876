"""Random histories of commands and plain Git, held against the model in model_ledger.py."""

import shutil

import pytest
import soak
from harness import Checkout
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from model_moves import MOVES, Team

HISTORIES, LENGTH = (20, 100) if soak.IS_LONG else (3, 25)


def play_out(folder, history):
    project = Checkout.create(folder / "project")
    project.add_remote()
    team = Team(project.init())
    try:
        for name, n in history:
            team.play(name, n)
        team.finish()
    except Exception as error:
        error.add_note("\n".join(team.log))
        raise
    soak.tally(
        histories=1, moves=len(history), steps=sum(line.startswith("git ") for line in team.log)
    )


# Written out, these reach what a few random histories would miss. `follow` with 0 takes one step.
TO_THE_LAST_GATE = [("follow", 0)] * 5
KNOWN = {
    "a commit after the acceptance gate opened": [
        *TO_THE_LAST_GATE,
        ("hookless_commit", 3),
        ("answer_an_old_gate", 1),
    ],
    "a commit outside the running Step": [
        *TO_THE_LAST_GATE[:3],
        ("try_commit", 3),
        ("hookless_commit", 3),
    ],
    "a Task stacked on an unfinished one": [*TO_THE_LAST_GATE[:4], ("adopt", 0)],
    "a worktree deleted between Steps": [
        ("new_task", 18),
        ("follow", 0),
        ("step", 1),
        ("change_worktree", 1),
        ("follow", 0),
        ("remove_a_worktree", 1),
        ("switch", 2),
    ],
    "a worktree that moves while its Step runs": [
        ("new_task", 0),
        ("follow", 0),
        ("step", 1),
        ("move_a_worktree", 1),
    ],
    "two rounds of review": [
        *TO_THE_LAST_GATE[:4],
        ("find_fault", 0),
        ("follow", 1),
        ("accept_a_finding", 0),
    ],
    "a check that writes a tracked file": [("new_task", 22)],
    "unattended work that is sent back": [
        ("new_task", 84),
        ("milestone", 0),
        ("follow", 3),
        ("follow", 0),
        ("cancel_a_milestone", 0),
        ("send_merged_work_back", 0),
    ],
}


@pytest.mark.parametrize("name", KNOWN)
def test_a_known_history_keeps_the_invariants(tmp_path, name):
    play_out(tmp_path, KNOWN[name])


def test_no_history_breaks_an_invariant(tmp_path):
    @seed(soak.SEED)
    @settings(
        max_examples=HISTORIES,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
    )
    @given(
        st.lists(
            st.tuples(st.sampled_from(MOVES), st.integers(0, 179)), min_size=LENGTH, max_size=LENGTH
        )
    )
    def play(history):
        shutil.rmtree(tmp_path / "run", ignore_errors=True)
        play_out(tmp_path / "run", history)

    play()
