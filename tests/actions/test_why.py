"""`why` traces a commit or a line to its Task or its exception."""

import pytest
from harness import Checkout

STEPS = ({"paths": ["src/**"], "checks": ["true"]}, "tests/**")
FILES = {"S1": {"src/limit.py": "A = 1\nB = 2\n"}, "S2": {"tests/test_limit.py": "2\n"}}


@pytest.fixture
def accepted(project):
    """A Task of two Steps, on its branch."""
    task = project.new_task(*STEPS, objective="Cap requests")["id"]
    project.follow(lambda answer: FILES[answer["step"]["id"]], until=("merge",))
    return task


def steps(answer):
    return [step["id"] for step in answer["task"]["steps"]]


def test_a_line_names_its_task_step_objective_approvals_checks_and_review(project, accepted):
    project.wf("task", "merge")
    text = " ".join(project.run("why", "src/limit.py:2").out.split())
    for words in (
        "src/limit.py:2: B = 2",
        accepted,
        "Objective Cap requests",
        "Step S1 Part 1",
        "Checked true passed",
        "Authorized Tester, relayed by a command",
        "No independent review",
        "Accepted Tester",
    ):
        assert words in text
    assert "S2" not in text and "squashed" not in text
    assert steps(project.wf("why")) == ["S1", "S2"]
    assert steps(project.wf("why", "tests/test_limit.py")) == ["S2"]
    assert steps(Checkout(project.path / "src").wf("why", "limit.py:1:5")) == ["S1"]


@pytest.mark.parametrize("how", ["squash", "rebase"])
def test_it_sees_through_a_squash_or_a_rebase_after_the_branch_is_gone(project, accepted, how):
    branch, unguarded = project.branch, ("-c", "core.hooksPath=/dev/null")
    project.git("switch", "-q", "main")
    stranger = project.commit({"setup.cfg": "other\n"}, hooks=False)
    if how == "squash":
        project.git("merge", "-q", "--squash", branch)
        project.git(*unguarded, "commit", "-qm", "Rate limiting (#7)")
    else:
        project.git(*unguarded, "cherry-pick", f"main..{branch}")
    project.git("branch", "-qD", branch)
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")

    for line, step in (("src/limit.py:1", "S1"), ("tests/test_limit.py:1", "S2")):
        answer = project.wf("why", line)
        assert (answer["task"]["id"], steps(answer), answer["rewritten"]) == (
            accepted,
            [step],
            True,
        )
    assert project.wf("why", stranger)["task"] is None


def test_a_squash_that_adds_something_is_not_passed_off_as_the_task(project, accepted):
    branch = project.branch
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--squash", branch)
    project.commit(
        {"src/limit.py": "A = 1\nB = 3\n"}, f"Rate limiting\n\nTask: {accepted}", hooks=False
    )
    answer = project.wf("why", "src/limit.py:2")
    assert (answer["covered"], answer["task"]) == (False, None)


def test_work_in_progress_an_exception_the_baseline_and_an_uncommitted_line(project):
    project.stage({"setup.cfg": "fixed\n"})
    project.approve(project.wf("allow", "--reason", "A typo"))
    project.git("commit", "-qm", "Typo")
    task = project.started()
    project.commit({"src/limit.py": "1\n"})
    project.write({"src/limit.py": "0\n1\n"})

    running = project.wf("why", "src/limit.py:2")["task"]

    assert (running["id"], running["status"], running["acceptance"]) == (task, "in_progress", None)
    assert "not committed yet" in project.run("why", "src/limit.py:1").out
    assert "A typo\n  Exception" in project.run("why", "setup.cfg:1").out
    assert "from before `git workflow init`" in project.run("why", "src/app.py:3").out


@pytest.mark.parametrize(
    ("target", "code"),
    [
        ("nope", "unknown_revision"),
        ("nope.py:1", "unknown_revision"),
        ("", "unknown_revision"),
        ("../x:1", "unknown_revision"),
        ("HEAD:src", "unknown_revision"),
        ("src/app.py:99", "unknown_line"),
        ("src/app.py:0", "unknown_line"),
        ("src:1", "unknown_line"),
    ],
)
def test_a_target_that_names_nothing_is_bad_input(project, target, code):
    assert project.refused("why", target, status=2)["code"] == code


def test_a_shallow_clone_is_told_to_fetch_more(project):
    project.merged()
    project.git(
        "clone", "-q", "--depth=1", project.path.as_uri(), project.path.with_name("shallow")
    )
    shallow = Checkout(project.path.with_name("shallow"))
    shallow.git("fetch", "-q", "origin", "refs/workflow/state:refs/workflow/state")
    assert shallow.refused("why", "src/limit.py:1", status=4)["code"] == "shallow_clone"
