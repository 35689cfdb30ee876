"""The policy's checks and set-up: what `init` proposes, and who lets a clone run them."""

import pytest
from calculators import Calculator
from teamwork import member

NPM = '{"scripts": {"test": "%s"}}'


@pytest.mark.parametrize(
    "files, checks",
    [
        ({"pytest.ini": ""}, ["python -m pytest -q"]),
        ({"package.json": "\ufeff" + NPM % "jest", "go.mod": ""}, ["npm test", "go test ./..."]),
        ({"Cargo.toml": "", "Makefile": "test:\n"}, ["cargo test"]),
        ({"Makefile": "all:\ncheck: all\n"}, ["make check"]),
        ({"package.json": NPM % "echo no test specified", "Makefile": "test := 1\n"}, []),
    ],
)
def test_init_proposes_the_checks_that_it_finds_and_its_gate_shows_them(plain, files, checks):
    plain.commit(files)
    shows = plain.wf("init")["next"]["requiredHumanGate"]["shows"]
    assert plain.wf("policy", "show")["checks"] == checks
    assert [line for line in shows if line.startswith("Every")] == [
        f"Every Task must pass: {check}" for check in checks
    ]


def cloned(project):
    remote = project.add_remote()
    project.wf("sync")
    return Calculator(member(remote, "clone").path)


def test_another_clone_is_shown_the_policy_s_commands_before_it_runs_them(tmp_path):
    clone = cloned(Calculator.governed(tmp_path, {}, "touch ../ran"))
    asked = clone.new_task("docs")
    assert "the policy's command: touch ../ran" in str(asked["next"]["requiredHumanGate"]["shows"])
    clone.follow(lambda answer: {"docs/a.md": "A\n"}, until=["review"])
    assert (tmp_path / "ran").exists()


def test_a_command_that_arrives_during_a_task_waits_for_a_person(tmp_path):
    project = Calculator.governed(tmp_path, {})
    clone = cloned(project)
    clone.begin("docs")
    clone.commit({"docs/a.md": "A\n"})
    project.set_policy("checks", "touch ../ran")
    project.wf("sync")
    clone.wf("sync")
    assert clone.run("step", "complete").status and not (tmp_path / "ran").exists()
    clone.approve()
    assert clone.complete() == {} and (tmp_path / "ran").exists()


def test_a_check_that_the_policy_gains_runs_before_a_waiting_result_is_accepted(project):
    project.completed()
    project.wf("review", "submit", "--verdict", "APPROVED")
    Calculator(project.path).set_policy("checks", "touch ../ran")
    project.follow(until=["merge"])
    assert project.path.with_name("ran").exists()


def test_a_new_worktree_has_the_submodules_and_is_set_up_by_the_policy(plain, tmp_path):
    library = Calculator.create(tmp_path / "library")
    plain.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.path, "lib")
    plain.git("commit", "-qm", "Add the library")
    plain.init()
    Calculator(plain.path).set_policy("setup", "cp lib/README.md ../prepared")
    task = plain.authorized()
    worktree = Calculator(plain.wf("step", "start", "--worktree", "--id", task)["worktree"])
    assert worktree.path.with_name("prepared").read_text() == "# Example\n"
