"""Gates that can be decided in ten seconds, and the ways to answer them."""

import re

import pytest
from agent_host import witnessed
from everyday import FIX, begun, light, shown

from gitflow_state.hosts.messages import replies_in

A, B = "RUN-7K3M9Q2X", "ACC-H82MZ0WB"


def test_cautions_come_first_then_the_summary_then_the_diff_and_no_hash(tmp_path):
    project = light(tmp_path)
    begun(project)
    project.commit({**FIX, "tests/calc.sh": "true\n", "src/calc.sh": "add() { echo 5; }\n"})
    project.wf("advance", "--summary", "All\nfixed")
    text, code = project.run("next").out, project.code()
    places = [text.index(part) for part in ("Caution:", "summary: All fixed", "+add() { echo 5; }")]
    assert places == sorted(places) and text.count(code) == 1
    assert not re.search(r"[0-9a-f]{12}", text)
    assert "resultHash" in project.run("show", code).out
    assert "echo 5" not in project.git("log", "-p", "refs/workflow/state")


def test_a_large_diff_is_one_command_away(project):
    task = project.completed({"src/list.txt": "line\n" * 100})
    lines = shown(project.wf("review", "submit", "--verdict", "APPROVED"))
    assert f"Whole diff: git workflow show --diff {task[-8:]}" in lines and "+line" not in lines
    assert project.run("show", "--diff", task[-8:]).out.count("+line") == 100


def test_a_second_acceptance_shows_the_rejection_and_only_the_change_since(project):
    project.completed({"src/a.txt": "first\n", "src/b.txt": "old\n"})
    project.wf("reject", project.code(project.wf("review", "submit", "--verdict", "APPROVED")), "B")
    project.follow(lambda answer: {"src/b.txt": "new\n"}, until=["approve"])
    lines = shown(project.next())
    assert "Rejected: the Result: B;" in lines and "  -old\n  +new" in lines
    assert "+first" not in lines


def test_an_amendment_shows_its_reason_and_what_changed_but_another_clone_sees_all(project):
    other = project.add_remote().clone("other")
    task = project.started({"paths": ["src/**"], "checks": ["make test"]})
    asked = project.wf("task", "plan", "--path", "lib/a.py", "--reason", "It moved")
    assert shown(asked).splitlines() == [
        "The agent's reason: It moved",
        "Title: Rate limiting",
        "The Plan has changed since it was authorized (- was, + is):",
        "+ Step S1 may change: lib/a.py",
    ]
    project.git("push", "-q", "origin", "HEAD"), project.wf("sync"), other.wf("sync")
    other.git("fetch", "-q"), other.git("branch", project.branch, f"origin/{project.branch}")
    assert "Runs: make test" in shown(other.next(task))
    assert "Runs: make test" in other.at_terminal("approve", project.code(asked), typed="n\n").out


def test_a_command_is_not_wrapped_unless_it_could_fake_a_line(project):
    long = "pytest " + " ".join(f"tests/test_{number}.py" for number in range(12))
    faking = "true" + " " * 70 + "Reviewed: fine"
    project.new_task({"paths": ["src"], "checks": [long, faking]})
    lines = project.run("next").out.splitlines()
    assert f"    Runs: {long}" in lines
    assert [line for line in lines if len(line) > 80] == [f"    Runs: {long}"]


def test_init_first_says_what_will_be_refused(plain):
    lines = shown(plain.wf("init")).splitlines()
    assert lines[0] == "From now on, Git refuses:" and "a commit, unless" in lines[1]


def test_init_at_a_terminal_offers_the_rule_in_the_same_gate(plain):
    done = plain.at_terminal("init", typed="y\ny\n")
    assert "Standing rule everyday" in done.out
    assert plain.new_task()["status"] == "authorized"


def test_approve_takes_several_codes_and_at_a_terminal_none(project):
    first, second, third, fourth = (project.new_task(title=name) for name in "abcd")
    project.refused("approve", project.code(first), "RUN-00000000")
    project.refused("approve", status=2)
    codes = [project.code(first), project.code(second)]
    assert project.wf("approve", *codes)["approved"] == codes
    assert project.at_terminal("approve", typed="n\ny\n").status == 0
    statuses = [project.show(one["id"])["status"] for one in (first, second, third, fourth)]
    assert [status == "authorized" for status in statuses] == [True, True, False, True]


def test_one_message_answers_several_gates_and_its_words_reach_the_agent(plain):
    host = witnessed(plain, quick=True)
    tasks = [plain.new_task(title=name) for name in "abc"]
    a, b, c = map(plain.code, tasks)
    told = host.say(f"reject {c} too wide\napprove {a}, {b} and keep it short")
    assert "The user adds: and keep it short" in told
    assert [plain.show(one["id"])["status"] for one in tasks] == ["authorized"] * 2 + ["draft"]


@pytest.mark.parametrize(
    ("message", "codes", "words"),
    [
        (f"approve {A} {B}", [A, B], ""),
        (f"Approve {A} and approve {B}. Thanks!", [A, B], "Thanks!"),
        (f"approve {A} but leave {B} for now", [A], f"but leave {B} for now"),
        (f"approve {A} and don't touch the parser", [A], "and don't touch the parser"),
        (f"approve {A}\n\nThen deploy", [A], "Then deploy"),
    ],
)
def test_what_a_yes_names_and_adds(message, codes, words):
    [reply] = replies_in(message)
    assert (reply.codes, reply.words) == (codes, words)


@pytest.mark.parametrize(
    "rest",
    [
        *(
            "?",
            " right?",
            " if CI passes",
            ". But only if CI is green",
            " \u2014 as long as it works",
        ),
        *(", but not yet", " but first tidy up", " - wait, no", " but don't merge it"),
        *(" without 7K3M9Q2X", f" and reject {B} no", f" or {B}"),
    ],
)
def test_a_question_a_condition_or_a_part_is_no_yes(rest):
    assert replies_in(f"approve {A}{rest}") == []


@pytest.mark.parametrize(
    "rest", ["\n--drop B", " and drop XQHMZK", " please skip the docs", " --drop"]
)
def test_a_yes_to_a_milestone_that_may_leave_a_task_out_is_none(rest):
    assert replies_in(f"approve MSR-7K3M9Q2X{rest}") == []


@pytest.mark.parametrize("rest", ["B C", "B, C", "B and C", "B --drop C"])
def test_all_that_follows_drop_is_dropped(rest):
    assert replies_in(f"approve MSR-7K3M9Q2X --drop {rest}")[0].dropped == ["B", "C"]


def test_an_agent_s_own_rejection_hides_no_part_of_the_diff(project):
    project.completed({"src/a.txt": "first\n"})
    code = project.code(project.wf("review", "submit", "--verdict", "APPROVED"))
    project.wf("reject", code, "Oops", env={"CLAUDECODE": "1"})
    project.follow(lambda answer: {"src/b.txt": "new\n"}, until=["approve"])
    assert "+first" in shown(project.next())
