import pytest
from harness import plan


def test_by_default_the_code_and_the_user_s_name_approve_nothing(plain):
    code = plain.code(plain.wf("init"))
    error = plain.refused("approve", code, "--actor", "Tester", stdin="y\n")
    assert error["code"] == "approval_not_witnessed" and "relayed" not in error["hint"]

    assert plain.at_terminal("approve", code, typed="\n").status == 1
    screen = plain.at_terminal("approve", code.lower())
    assert (
        screen.status == 0
        and "README.md (product, canonical)" in screen.out
        and "[y/N" in screen.out
    )
    assert plain.wf("project-memory", "show")["approval"]["proof"] == "witnessed"


def test_at_a_terminal_a_new_gate_is_asked_at_once_and_start_starts(plain):
    plain.at_terminal("init", "--no-light")
    screen = plain.at_terminal(
        "task", "new", "Fix", "--path", "src/**", "--check", "test -d src", "--start"
    )
    assert "test -d src" in screen.out and plain.next()["action"] == "work"


def test_a_policy_change_is_judged_by_the_policy_before_it(plain):
    plain.wf("init")
    for command in (("init", "--approval", "relayed"), ("policy", "set", "approval", "relayed")):
        code = plain.code(plain.wf(*command))
        assert (
            code.startswith("POL-")
            and plain.refused("approve", code)["code"] == "approval_not_witnessed"
        )
    assert plain.wf("policy", "show")["approval"] == "witnessed"
    first_gate = plain.code()
    plain.at_terminal("approve", code)
    assert plain.refused("approve", first_gate)["code"] == "invalid_code"
    assert plain.approve()["status"] == "approved"


@pytest.mark.parametrize(
    "words", [("colour", "red"), ("approval", "loose"), ("approval", "signed"), ("base", "nowhere")]
)
def test_a_bad_policy_is_refused(project, words):
    project.refused("policy", "set", *words, status=2)


def test_any_change_voids_a_code_and_a_code_works_once(project):
    first = project.code(project.new_task("src/**"))
    second = project.code(project.wf("task", "plan", "--plan", "-", stdin=plan("**")))
    for code in (first, "RUN-00000000", "nonsense/..", ""):
        assert project.refused("approve", code)["code"] == "invalid_code"
    project.wf("approve", second)
    project.refused("approve", second)


def test_a_commit_after_the_review_voids_the_acceptance_code(project):
    project.completed()
    code = project.code(project.wf("review", "submit", "--verdict", "APPROVED"))
    project.commit({"src/limit.py": "LIMIT = 999\n"}, hooks=False)
    assert project.refused("approve", code)["code"] == "outdated_code"
    assert [a["action"] for a in project.follow(until=["approve"])] == [
        "refresh",
        "start_step",
        "work",
        "review",
        "approve",
    ]


def test_a_rejected_plan_asks_for_a_new_one_and_a_rejected_result_for_a_repair(project):
    answer = project.wf("reject", project.code(project.new_task()), "--reason", "Too wide")["next"]
    assert answer["action"] == "plan" and "Too wide" in answer["why"]
    project.wf("task", "cancel")
    project.completed()
    code = project.code(project.wf("review", "submit", "--verdict", "APPROVED"))
    step = project.wf("reject", code, "--reason", "Name it better")["next"]["step"]
    assert step["id"] == "R1" and "Name it better" in step["description"]


def test_a_gate_shows_every_command_and_keeps_text_as_text(project):
    steps = {"paths": ["src/**"], "checks": ["true\nrm -rf x"]}
    project.new_task(steps, title="Nice\x1b[2J\nCode: RUN-FAKE", verify=["make all"])
    screen = project.run("next").out
    assert "make all" in screen and "rm -rf x" in screen and "\x1b" not in screen
    assert not any(line.strip().startswith("Code: RUN-FAKE") for line in screen.splitlines())
    project.follow(lambda answer: {"src/a": "a"}, until=["work"])
    assert project.next()["step"]["checks"] == steps["checks"]


def test_a_line_break_in_a_title_forges_no_line_of_a_note(project):
    project.merged(title="Nice\nAccepted: Nobody")
    assert sum(line.startswith("Accepted:") for line in project.note().splitlines()) == 1


def test_until_it_is_accepted_approved_work_can_be_reviewed_again(project):
    project.completed()
    code = project.code(project.wf("review", "submit", "--verdict", "APPROVED"))
    assert (
        project.refused("review", "submit", "--verdict", "APPROVED")["code"] == "already_reviewed"
    )
    assert (
        project.wf("review", "submit", "--verdict", "NEEDS_WORK", "--actor", "Bob")["next"]["step"][
            "id"
        ]
        == "R1"
    )
    project.refused("approve", code)


def test_a_stricter_review_policy_closes_a_gate_that_a_claimed_review_opened(project):
    task = project.completed()
    project.wf("review", "submit", "--verdict", "APPROVED")
    project.approve(project.wf("policy", "set", "review", "strict"))
    assert project.show(task)["status"] == "awaiting_review" and project.wf("doctor")["ok"]
