"""Tokens are counted for a Task, and its workers stop at its budget."""

import json

import pytest
from harness import plan
from scripted import team

from gitflow_state.errors import BadInput
from gitflow_state.model.plan import Plan

REPORTS = "c['tokens'] = dict(input=900, cached=5000, output=100)"


def shows(answer):
    return "\n".join(answer.get("next", answer)["requiredHumanGate"]["shows"])


@pytest.mark.parametrize("typed", [1_500_000, "1500000", "1,500,000", "1500k", "1.5M tokens"])
def test_a_budget_is_read_as_people_write_it(typed):
    assert Plan.parse(plan(tokenBudget=typed), "Plan").token_budget == 1_500_000


@pytest.mark.parametrize("typed", [0, -1, True, "1.500", "1,5k", "$5", "lots"])
def test_what_is_no_number_of_tokens_is_refused(typed):
    with pytest.raises(BadInput, match="tokenBudget"):
        Plan.parse(plan(tokenBudget=typed), "Plan")


def test_the_tokens_of_each_worker_add_up_in_the_gates_and_in_show(project):
    team(project, f"if worker != 'qa-automation': {REPORTS}")
    asked = project.wf("run", "cook", "Limit each client")
    assert "Tokens used: 7,000 (6,300 in, 700 out) by 7 workers, and 35,000 from" in shows(asked)
    project.approve(asked)
    assert "by 12 workers, and 60,000 from a cache; 1 more reported none" in shows(
        project.wf("run", "cook")
    )
    assert "4,000 (3,600 in, 400 out) by 4 workers" in project.run("show", asked["id"]).out


def test_a_run_stops_at_the_plan_s_budget_until_a_person_renews_it(project):
    asked = project.new_task(tokenBudget="3k")
    assert "Token budget: 3,000" in shows(asked)
    project.approve(asked)
    script = team(project, REPORTS)
    stopped = project.wf("run", "implement")
    assert "3,000 tokens is spent: 5,000 were used. Allow 3,000 more?" in stopped["next"]["why"]
    assert project.wf("run", "implement")["next"] == stopped["next"]
    assert script.calls("qa-automation") == []

    project.approve(stopped)
    assert project.wf("run", "implement")["status"] == "awaiting_final_acceptance"
    assert len(script.calls()) == 6


def test_the_policy_s_budget_holds_for_planning_and_for_attempts_that_fail(project):
    project.approve(project.wf("policy", "set", "tokenBudget", "2k"))
    script = team(project, f"{REPORTS}; c['status'] = 'NEEDS_REVISION'")
    stopped = project.wf("run", "cook", "Limit each client")
    assert "budget of 2,000 tokens" in stopped["next"]["why"] and len(script.calls()) == 2

    project.approve(stopped)
    team(project, f"if worker == 'review-plan': {REPORTS}")
    asked = project.wf("run", "cook")
    assert "Token budget: 2,000, by the policy" in shows(asked)
    assert "Your yes allows 2,000 more tokens" in shows(asked)
    project.approve(asked)
    assert project.wf("run", "cook")["status"] == "awaiting_final_acceptance"


def test_review_run_launches_no_one_once_the_budget_is_spent(project):
    task = project.completed(tokenBudget=1000)
    script = team(project, f"{REPORTS}; c.update(status='NEEDS_REVISION')")
    project.wf("review", "run")
    project.wf("step", "start")
    project.commit({"src/limit.py": "LIMIT = 2\n"})
    stopped = project.wf("advance", status=1)
    assert len(script.calls()) == 1
    project.wf("reject", project.code(stopped), "--reason", "Enough")
    assert project.next(task)["why"] == "Blocked: Its budget was not renewed: Enough"


def test_no_standing_rule_lets_a_plan_raise_the_budget(project):
    project.approve(project.wf("policy", "set", "tokenBudget", "2k"))
    project.approve(project.wf("policy", "standing", "add", "small", "--path", "src/**"))
    assert project.new_task(tokenBudget=1000)["status"] == "authorized"
    assert "raises the budget of 2,000" in shows(project.new_task(tokenBudget=3000))


def test_the_budget_of_a_plan_from_a_file_holds_for_its_review(project):
    file = project.path.with_name("plan.json")
    file.write_text(json.dumps(plan(tokenBudget=1000)))
    script = team(project, f"{REPORTS}; c.update(status='NEEDS_REVISION', findings=[finding()])")
    assert "1,000 tokens is spent" in project.wf("run", "implement", file)["next"]["why"]
    assert len(script.calls()) == 4
