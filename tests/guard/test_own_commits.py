"""A person's own commit: one question at a terminal, and a refusal anywhere else."""

import shutil
import sys

import pytest
from agent_host import witnessed
from shell import type_in

ASKED = "Allow it as your own? [y/N] "
EDIT = "echo more >>README.md && "
COMMIT = f"{EDIT}git commit -qam 'Fix a typo'"


def allowed(project, command):
    done = type_in(project.path, command, ["y"])
    assert done.status == 0 and done.out.count(ASKED) == 1, done.out
    assert project.wf("verify", "--accepted")["ok"]


def test_one_yes_records_a_witnessed_exception_under_the_commit_s_subject(project):
    allowed(project, COMMIT)
    [exception] = project.wf("why")["exceptions"]
    assert (exception["reason"], exception["approval"]["proof"]) == ("Fix a typo", "witnessed")


def test_amend_revert_cherry_pick_and_a_part_of_the_changes_each_ask_once(project):
    allowed(project, f"{EDIT}git commit -qa --amend -m 'Start again'")  # of the baseline
    allowed(project, COMMIT)
    allowed(project, f"{EDIT}git commit -qa --amend --no-edit")
    allowed(project, "git revert --no-edit HEAD")
    allowed(project, "git cherry-pick HEAD~")
    allowed(project, f"{EDIT}echo x >>setup.cfg && git commit -qnm Part setup.cfg")


def test_a_task_s_merge_can_be_amended(project):
    project.merged()
    allowed(project, f"{EDIT}git commit -qa --amend -m Merged")


def test_a_program_that_commits_through_pipes_asks_at_its_own_terminal(project):
    program = "import subprocess as s; s.getoutput('git commit -am 1.0 </dev/null')"
    allowed(project, f'{EDIT}{sys.executable} -c "{program}"; git diff --quiet')


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_npm_version_works(plain):
    plain.commit({"package.json": '{"name": "a", "version": "1.0.0"}\n'})
    allowed(plain.init(), "npm version patch --no-progress --no-update-notifier")
    assert plain.git("tag") == "v1.0.1"


def test_a_no_refuses_and_records_nothing(project):
    before = project.rev(), project.rev("refs/workflow/state")
    done = type_in(project.path, COMMIT, ["n"])
    assert done.status == 1 and "commit refused" in done.out
    assert (project.rev(), project.rev("refs/workflow/state")) == before


@pytest.mark.parametrize(
    "command",
    [
        f"export CODEX_THREAD_ID=1; {COMMIT}",
        f"export CLAUDECODE=1; {COMMIT} 2>&1 | cat",
        f"stty -icanon; {COMMIT}",  # an editor or an agent has the screen
        f"exec </dev/null; {COMMIT}",
    ],
)
def test_it_refuses_at_once_where_a_gate_would_take_no_yes(project, command):
    done = type_in(project.path, command)
    assert ASKED not in done.out and "commit refused" in done.out


def test_the_policy_can_turn_the_question_off(project):
    project.approve(project.wf("policy", "set", "ownCommits", "refuse"))
    done = type_in(project.path, COMMIT)
    assert ASKED not in done.out and "commit refused" in done.out


def test_while_a_step_runs_a_path_outside_it_is_refused(project):
    project.started()
    assert "is outside Step S1" in type_in(project.path, COMMIT).out


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_a_host_denies_its_agent_s_commit_while_no_step_runs(plain, name):
    host = witnessed(plain, name, quick=True)
    for command in ("git commit -am Work", "git revert HEAD", "cd src && git cherry-pick x"):
        assert "no Step is running" in host.shell(command)
    assert "only the user" in host.shell("script -qc 'git commit -am Work' /dev/null")
    assert host.shell("git cherry-pick --abort") is host.shell("echo git commit") is None
    plain.stage({"README.md": "Allowed\n"})
    host.say(f"approve {plain.code(plain.wf('allow'))}")
    assert host.shell("git commit -m Work") is None
