"""While checks run, files are set aside and other commits checked out. Nothing may be lost."""

import os
import signal
import subprocess
import sys
import time

import pytest
from calculators import Calculator

FILES = {"src/n": "1\n", "tests/want": "1\n"}
CHANGE = {"src/n": "2\n", "tests/want": "2\n"}
SAME = "cmp src/n tests/want"


def on_run(number, action):
    """A check that also does `action`, on that run: 1 is the Task's tree, 2 and 3 are trials."""
    return f'echo >>../runs; if [ "$(wc -c <../runs)" = {number} ]; then {action}; fi; {SAME}'


def ready(tmp_path, check):
    project = Calculator.governed(tmp_path, FILES, check)
    project.write({"helper.py": "mine\n"})
    project.begin()
    project.commit(CHANGE)
    return project


def completing(project):
    """Start `step complete`, and return it once its check says that it is waiting."""
    command = [sys.executable, "-m", "gitflow_state", "step", "complete"]
    process = subprocess.Popen(command, cwd=project.path, stderr=subprocess.PIPE, text=True)
    deadline = time.monotonic() + 30
    while not project.path.with_name("waiting").exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return process


@pytest.mark.parametrize(
    "run, how", [(1, "SIGKILL"), (2, "SIGKILL"), (3, "SIGKILL"), (2, "SIGINT")]
)
def test_after_a_kill_next_leads_back_to_the_branch_and_no_file_is_lost(tmp_path, run, how):
    project = ready(tmp_path, on_run(run, "touch ../waiting; sleep 600"))
    head, process = project.rev(), completing(project)
    assert project.next()["action"] == "wait"
    assert project.refused("step", "complete", status=3)["code"] == "checks_running"
    os.kill(process.pid, getattr(signal, how))
    process.communicate()

    project.follow(until=["work"])
    assert (project.rev(), project.branch) == (head, "task/rate-limiting")
    assert project.git("status", "--porcelain") == "?? helper.py"
    assert (project.path / "helper.py").read_text() == "mine\n"
    assert list(project.complete()) == ["tests_weakened"]


def kept(project):
    files = (project.path / ".git/workflow/kept").glob("*/**/*")
    return {file.name: file.read_text() for file in files if file.is_file()}


def test_a_file_that_is_written_while_it_is_set_aside_keeps_both_versions(tmp_path):
    project = ready(tmp_path, on_run(1, "echo new >helper.py"))
    assert "helper.py had been set aside" in str(project.wf("step", "complete")["next"]["warnings"])
    assert (project.path / "helper.py").read_text() == "new\n"
    assert kept(project) == {"helper.py": "mine\n"}


def test_what_is_edited_while_other_code_is_checked_out_is_kept(tmp_path):
    project = ready(tmp_path, on_run(3, "echo edit >src/n"))
    assert "src/n changed while" in str(project.wf("step", "complete")["next"]["warnings"])
    assert (project.path / "src/n").read_text() == "2\n" and kept(project) == {"n": "edit\n"}


def test_a_file_that_the_task_untracked_and_ignored_is_never_overwritten(tmp_path):
    project = Calculator.governed(tmp_path, {**FILES, "src/local.ini": "old\n"}, SAME)
    project.begin(["src", "tests", ".gitignore"])
    project.git("rm", "-q", "--cached", "src/local.ini")
    project.write({"src/local.ini": "only copy\n"})
    project.commit({**CHANGE, ".gitignore": "local.ini\n"})
    project.complete()
    assert (project.path / "src/local.ini").read_text() == "only copy\n"
    assert "it would overwrite src/local.ini, which Git does not track" in project.shown()


def test_a_long_check_shows_progress_without_a_terminal(tmp_path):
    project = ready(
        tmp_path, on_run(2, "touch ../waiting; until test -f ../go; do sleep .05; done")
    )
    process = completing(project)
    line = process.stderr.readline()
    (tmp_path / "go").touch()
    process.communicate()
    assert line.startswith("running for ") and "(the base's tests on the new code)" in line


def killed_in(project):
    process = completing(project)
    process.kill()
    process.communicate()


def in_a_second_worktree(tmp_path, run):
    project = Calculator.governed(tmp_path, FILES, on_run(run, "touch ../waiting; sleep 600"))
    project.git("worktree", "add", "-q", "--detach", str(tmp_path / "second"))
    second = Calculator(tmp_path / "second")
    second.write({"helper.py": "mine\n"})
    second.begin()
    second.commit(CHANGE)
    killed_in(second)
    return project, second


def test_a_worktree_cannot_be_removed_while_files_of_it_are_set_aside(tmp_path):
    project, second = in_a_second_worktree(tmp_path, 1)
    removal = subprocess.run(["git", "worktree", "remove", second.path], cwd=project.path)
    assert removal.returncode
    assert second.wf("doctor", status=1)["faults"][0]["code"] == "checks_interrupted"
    second.follow(until=["work"])
    assert (second.path / "helper.py").read_text() == "mine\n"
    assert "locked" not in project.git("worktree", "list", "--porcelain")


def test_the_way_back_never_puts_one_branch_in_two_worktrees(tmp_path):
    project, second = in_a_second_worktree(tmp_path, 2)
    project.git("switch", "-q", "task/rate-limiting")
    assert "HEAD is detached here" in str(second.wf("refresh"))
    assert second.rev() == project.rev() and not second.git("branch", "--show-current")


def test_a_commit_on_a_throwaway_commit_is_kept_on_a_branch(tmp_path):
    project = ready(tmp_path, on_run(2, "touch ../waiting; sleep 600"))
    killed_in(project)
    project.git("-c", "core.hooksPath=/dev/null", "commit", "-q", "--allow-empty", "-m", "Mine")
    mine = project.rev()
    assert f"is kept on detached-{mine[:12]}" in str(project.wf("refresh"))
    assert project.branch == "task/rate-limiting" and project.rev(f"detached-{mine[:12]}") == mine


BUILD = "mkdir -p dist; cp src/* dist 2>/dev/null; date +%N >>run.log"
IGNORED = {".gitignore": "dist/\n*.log\n"}


def test_what_the_checks_build_is_of_the_task_s_code_afterwards(tmp_path):
    project = Calculator.governed(tmp_path, FILES | IGNORED, f"{BUILD}; cmp dist/n tests/want")
    project.finish(CHANGE)
    assert (project.path / "dist/n").read_text() == "2\n"
    assert len((project.path / "run.log").read_text().split()) == 3


def test_output_of_a_file_that_a_trial_lacks_does_not_stand_in_for_it(tmp_path):
    project = Calculator.governed(tmp_path, FILES | IGNORED, f"{BUILD}; cmp dist/n tests/want")
    assert project.finish({"src/n": "1\n", "src/m": "1\n"}) != {}  # the check never reads m
    project.wf("task", "reopen", "--reason", "Use it")
    project.set_policy("checks", f"{BUILD}; cmp dist/m tests/want")
    project.follow(until=["work"])
    assert project.complete() == {}
    assert (project.path / "dist/m").exists()


def test_output_that_was_built_by_hand_proves_nothing(tmp_path):
    project = Calculator.governed(tmp_path, FILES | IGNORED, "cmp dist/m tests/want")
    project.begin()
    project.commit({"src/m": "broken\n"})
    project.write({"dist/m": "1\n"})
    assert list(project.complete()) == ["checks_blind"]
