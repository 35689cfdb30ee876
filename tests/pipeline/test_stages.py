"""No stage of a run is left out, and no question of it is answered, but by a person."""

import json
from collections import Counter

import pytest
from harness import plan
from scripted import team

from gitflow_state.errors import BadInput
from gitflow_state.workers.contracts import checked_contract

SENTENCE = "Limit each client to 100 requests a minute"
REVISES = """
if worker == "review-plan" and n == 1:
    c.update(status="NEEDS_REVISION", findings=[finding(evidence="It has no checks")])
"""
ASKS = "if worker == 'create-spec' and n == 1: c.update(status='WAITING_USER', questions=['Who?'])"


def shows(answer):
    return "\n".join(answer.get("next", answer)["requiredHumanGate"]["shows"])


def counts(script):
    return Counter(envelope["worker"] for envelope in script.calls())


def plan_file(project):
    file = project.path.with_name("plan.json")
    file.write_text(json.dumps(plan(title="From a file")))
    return file


def waive(project, stage):
    asked = project.wf("run", "waive", stage, "--reason", "It is tiny", status=1)
    return project.approve(asked)


def witnessed(project):
    project.approve(project.wf("policy", "set", "approval", "witnessed"))


def test_a_plan_from_a_file_is_reviewed_before_it_is_authorized(project):
    script = team(project)
    asked = project.wf("run", "implement", plan_file(project))
    assert counts(script) == {"review-plan": 4}
    assert script.calls()[0]["plan"]["title"] == "From a file"
    assert "Plan review: passed by a panel of four" in shows(asked)

    project.approve(asked)
    done = project.wf("run", "implement", plan_file(project))
    assert "QA: passed by a runner command" in shows(done) and "WAIVED" not in shows(done)
    project.follow()
    assert "QA: passed by a runner command" in project.note()
    assert project.wf("verify", "--accepted")["ok"]


def test_the_planner_revises_a_file_s_plan_and_the_file_still_finds_its_run(project):
    script = team(project, REVISES)
    asked = project.wf("run", "implement", plan_file(project))
    assert script.calls("create-plan")[0]["previous"]["title"] == "From a file"
    assert "in attempt 2" in shows(asked)
    assert project.wf("run", "implement", plan_file(project))["next"] == asked["next"]


def test_task_plan_in_a_run_takes_only_the_planner_s_place(project):
    task = project.wf("run", "cook", SENTENCE)["id"]
    given = project.wf("task", "plan", "--plan", plan_file(project))
    assert (given["status"], given["next"]["worker"]) == ("draft", "create-spec")

    script = team(project)
    asked = project.wf("run", "cook")
    assert counts(script) == {"create-spec": 1, "review-spec": 1, "review-plan": 4}
    assert project.show(task)["title"] == "From a file" and "Spec: passed" in shows(asked)

    widened = project.wf("task", "plan", "--path", "setup.cfg")
    assert (widened["status"], widened["next"]["worker"]) == ("draft", "review-plan")
    assert "setup.cfg" in shows(project.wf("run", "cook"))


def test_an_amendment_s_gate_says_that_a_yes_waives_its_review(project):
    team(project)
    project.approve(project.wf("run", "cook", SENTENCE))
    asked = project.wf("task", "plan", "--path", "setup.cfg")
    assert "Plan review: none on record for this version. Your yes waives it" in shows(asked)
    project.approve(asked)
    assert "Plan review: WAIVED by Tester" in shows(project.wf("run", "cook"))


def test_only_a_person_s_review_takes_the_panel_s_place(project):
    project.authorized()
    script = team(project, workers=("implement-plan", "qa-automation"))
    project.wf("run", "implement")
    assert project.refused("review", "submit", "--verdict", "APPROVED")["code"] == "panel_required"

    assert (
        "in place of the panel's"
        in project.at_terminal("review", "submit", "--verdict", "APPROVED").out
    )
    gate = shows(project.wf("run", "implement"))
    assert "Panel: WAIVED by Tester: gave a review of their own" in gate
    assert "Plan review: NONE: it was authorized before the run began" in gate
    assert counts(script) == {"implement-plan": 1, "qa-automation": 1}


def test_review_run_in_a_run_launches_the_panel(project):
    project.authorized()
    team(project, workers=("implement-plan",))
    project.wf("run", "implement")
    script = team(project, workers=("review-implement",))
    assert project.wf("review", "run")["next"]["worker"] == "qa-automation"
    assert counts(script)["review-implement"] == 4


def test_each_waiver_needs_a_person_and_stands_in_the_gates_and_the_note(project):
    task = project.wf("run", "cook", SENTENCE)["id"]
    for stage in ("spec", "plan-review", "panel", "qa"):
        waive(project, stage)
    assert project.refused("run", "waive", "qa", "--reason", "x")["code"] == "nothing_to_waive"

    script = team(project)
    asked = project.wf("run", "cook")
    assert shows(asked).count("WAIVED by Tester: It is tiny") == 4
    project.approve(asked)
    assert project.wf("run", "cook")["next"]["command"][2:4] == ["review", "run"]
    assert shows(project.wf("advance")).count("WAIVED by Tester: It is tiny") == 4
    assert counts(script) == {"create-plan": 1, "implement-plan": 1, "review-implement": 1}
    project.follow(record=task)
    assert "QA: WAIVED by Tester: It is tiny" in project.note()


def test_qa_that_is_due_can_be_waived_but_not_by_an_agent(project):
    project.authorized()
    team(project, workers=("implement-plan", "review-implement"))
    project.wf("run", "implement")
    witnessed(project)
    asked = project.wf("run", "waive", "qa", "--reason", "No time", status=1)
    assert project.refused("approve", project.code(asked))["code"] == "approval_not_witnessed"
    project.at_terminal("approve", project.code(asked), typed="y\n\n")
    assert "QA: WAIVED by Tester: No time" in shows(project.next())


def test_an_answer_that_an_agent_gives_reaches_no_worker_before_a_person_confirms_it(project):
    witnessed(project)
    script = team(project, ASKS)
    project.wf("run", "cook", SENTENCE)
    asked = project.wf("task", "unblock", "Everyone", status=1)
    assert "Question: Who?" in shows(asked) and "Answer: Everyone" in shows(asked)
    assert project.wf("run", "cook")["status"] == "blocked" and len(script.calls()) == 1

    project.at_terminal("approve", project.code(asked))
    project.wf("run", "cook")
    assert script.calls("create-spec")[1]["answers"][0].endswith("Answer: Everyone")


def test_with_a_plan_the_authorization_confirms_the_answer(project):
    project.authorized()
    team(project, ASKS.replace("create-spec", "implement-plan"))
    project.wf("run", "implement")
    asked = project.wf("task", "unblock", "Everyone")
    assert "Your yes makes this your answer to the pipeline: Everyone" in shows(asked)


def test_a_question_while_a_rejected_plan_is_revised_does_not_bring_that_plan_back(project):
    team(project, ASKS.replace("create-spec", "create-plan").replace("n == 1", "n == 2"))
    asked = project.wf("run", "cook", SENTENCE)
    project.wf("reject", project.code(asked), "--reason", "Too wide")
    project.wf("run", "cook")
    assert project.wf("task", "unblock", "Everyone")["next"]["worker"] == "create-plan"


def test_a_planner_s_plan_needs_its_goal_acceptance_risks_and_checks():
    contract = {"status": "PASS", "report": "Here", "plan": plan()}
    with pytest.raises(BadInput) as refusal:
        checked_contract(contract, "create-plan", None)
    for name in ("objective", "acceptance", "risks", "verify"):
        assert f"`{name}`" in refusal.value.message


def test_the_panel_s_pass_does_not_outlast_an_amendment(project):
    team(project)
    project.approve(project.wf("run", "implement", plan_file(project)))
    project.wf("run", "implement")
    wider = plan(title="From a file")
    wider["steps"].append({"title": "More", "paths": ["lib/**"]})
    plan_file(project).with_name("wider.json").write_text(json.dumps(wider))
    asked = project.wf("task", "plan", "--plan", project.path.with_name("wider.json"))
    assert "Panel: passed" not in shows(asked) and "QA: passed" not in shows(asked)


def test_a_plan_that_waits_at_its_gate_is_reviewed_when_a_run_takes_it(project):
    project.wf("task", "new", "--plan", plan_file(project))
    script = team(project)
    assert "Plan review: passed" in shows(project.wf("run", "implement", plan_file(project)))
    assert counts(script) == {"review-plan": 4}


def test_a_rejected_spec_is_written_again_though_the_draft_holds_steps(project):
    team(project)
    project.wf("run", "spec", SENTENCE)
    project.path.with_name("held.md").write_text("# T\n## Steps\n1. One\n2. Two\n")
    project.wf("task", "plan", "--plan", project.path.with_name("held.md"))
    rejected = project.wf("reject", project.code(), "--reason", "Wrong spec")
    assert rejected["next"]["worker"] == "create-spec"
