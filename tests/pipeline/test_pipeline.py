import json
import subprocess
from collections import Counter

import jsonschema
import pytest
from harness import plan
from scripted import Script, needs_bubblewrap, team, without_sandbox

from gitflow_state.model.schemas import schemas
from gitflow_state.rules.ownership import may_overlap

SENTENCE = "Limit each client to 100 requests a minute"
ONCE = {
    "create-spec": 1,
    "review-spec": 1,
    "create-plan": 1,
    "review-plan": 4,
    "implement-plan": 1,
    "review-implement": 4,
    "qa-automation": 1,
}


def gate(answer):
    return answer.get("next", answer)["requiredHumanGate"]["kind"]


def counts(script):
    return Counter(envelope["worker"] for envelope in script.calls())


def test_cook_takes_a_sentence_to_acceptance_and_stops_twice(project, tmp_path):
    script = team(project)
    first = project.wf("run", "cook", SENTENCE)
    assert gate(first) == "task_execution_authorization"
    assert "Goal: Cap requests" in first["next"]["requiredHumanGate"]["shows"]
    assert project.wf("run", "cook", SENTENCE)["next"] == first["next"]
    second = project.wf(*project.approve(first)["next"]["command"][2:])
    assert (
        gate(second) == "task_final_acceptance"
        and not second["recovered"]
        and counts(script) == ONCE
    )
    task = project.show(first["id"])
    assert (
        task["briefApproval"]
        and task["lease"] is None
        and task["review"]["independence"] in ("isolated", "sealed")
    )

    project.wf("task", "export", "--artifacts", tmp_path / "out")
    name = "PLAN_LIMIT_EACH_CLIENT_TO_100_REQUESTS_A_MINU"
    outputs, plans = tmp_path / "out/pipeline" / name, tmp_path / "out/plans" / name
    assert (outputs / "00-create-spec.output.md").read_text() == "Report of create-spec\n"
    contracts = list(outputs.glob("0?-*.output.contract.json"))
    assert len(contracts) == 7
    for file in contracts:
        jsonschema.validate(json.loads(file.read_text()), schemas()["contract.schema.json"])
    assert json.loads((plans / "manifests/ownership.json").read_text()) == {"S1": ["src/**"]}
    assert (plans / "phase-01-limiter.md").exists() and (
        plans / "manifests/benchmark.json"
    ).exists()
    assert project.wf("run", "implement", plans / "plan.md")["id"] == first["id"]

    assert (
        project.follow()[-1]["action"] == "idle"
        and project.show(first["run"])["status"] == "finished"
    )
    assert project.wf("verify", "--accepted")["ok"] and project.wf("doctor")["ok"]


def test_a_chat_drives_the_same_run_and_a_duplicate_changes_nothing(project):
    script, gates = team(project, workers=()), []
    answer = project.wf("run", "cook", SENTENCE)["next"]
    assert project.refused(
        "job", "submit", "--file", "-", stdin={"status": "PASS", "report": "x"}, status=2
    )
    while "task_final_acceptance" not in gates:
        if answer["action"] == "approve":
            gates.append(gate(answer))
            answer = project.approve(answer)["next"]
            continue
        assert answer["action"] == "dispatch"
        envelope = project.run(*answer["command"][2:]).out
        said = subprocess.run(
            script.command, input=envelope, cwd=project.path, capture_output=True, text=True
        ).stdout
        project.write({"contract.json": said})
        answer = project.wf("job", "submit", "--file", "contract.json")["next"]
        again = project.wf("job", "submit", "--file", "contract.json")
        assert again["duplicate"] and again["next"] == answer
    assert (
        gates == ["task_execution_authorization", "task_final_acceptance"]
        and counts(script) == ONCE
    )
    assert (
        "No independent review" in project.note() and project.git("ls-files", "contract.json") == ""
    )
    late = project.refused("job", "submit", "--job", "J2", "--file", "-", stdin=said, status=3)
    assert late["code"] == "job_closed"


def test_a_reviewer_that_always_fails_stops_the_run_after_four_implementations(project):
    task = project.authorized()
    fails = (
        "if worker == 'review-implement': c.update(status='FAIL', blockers=['Wrong'],"
        " findings=[finding()])"
    )
    script = team(project, fails)
    answer = project.wf("run", "implement")
    assert counts(script) == {"implement-plan": 4, "review-implement": 16}
    assert (
        answer["next"]["action"] == "unblock"
        and "budget" in answer["next"]["why"]
        and answer["questions"]
    )
    assert (
        project.show(task)["lease"] is None
        and script.calls("implement-plan")[1]["findings"][0]["id"] == "F1"
    )

    project.approve(project.wf("task", "unblock", "Use a token bucket"))
    team(project)
    assert gate(project.wf("run", "implement")) == "task_final_acceptance"
    last = script.calls("implement-plan")[-1]
    assert (
        "Use a token bucket" in last["answers"][0]
        and last["findings"][0]["summary"] == "Off by one"
    )


def test_checks_review_and_qa_share_one_budget_and_success_says_that_it_recovered(project):
    task = project.authorized({"paths": ["src/**"], "checks": ["! grep -x 'S1 1' src/limit.py"]})
    script = team(
        project,
        """
        if worker == "review-implement" and n == 1:
            c.update(status="NEEDS_REVISION", findings=[finding()])
        if e["findings"] and e["findings"][0]["id"] and step:
            c["decisions"] = [dict(finding="F1", decision="REJECTED", reason="It is inclusive")]
        if worker == "qa-automation" and n == 1:
            c.update(status="FAIL", blockers=["It crashes"])
    """,
    )
    answer = project.wf("run", "implement", "--id", task)
    assert gate(answer) == "task_final_acceptance" and answer["repairs"] == {"delivery": 3}
    assert answer["recovered"] and "Recovered" in answer["done"][-1]
    given = script.calls("implement-plan")
    assert given[1]["checkOutput"] == "S1 1" and given[3]["findings"][0]["summary"] == "It crashes"
    assert script.calls("review-implement")[4]["findings"][0]["decision"]["decision"] == "REJECTED"


def test_acceptance_waits_for_qa_even_after_a_review_by_hand(project):
    task = project.completed()
    assert project.wf("run", "implement", "--id", task)["next"]["worker"] == "review-implement"
    project.at_terminal("review", "submit", "--verdict", "APPROVED")
    assert project.next()["worker"] == "qa-automation"
    team(project, "write('src/app.py', 'changed')")
    assert "src/app.py changed" in project.wf("run", "implement")["next"]["why"]
    assert project.show(task)["status"] == "blocked"


def test_a_change_out_of_scope_is_left_in_place_and_stops_the_run(project):
    task = project.authorized(forbidden=["src/auth"])
    project.write({"mine.txt": "The user's own"})
    script = team(
        project, "write('stray.txt', 'x'); write('src/auth/key', 'x'); os.remove('src/app.py')"
    )
    answer = project.wf("run", "implement")
    assert (
        "src/auth/key, stray.txt changed outside" in answer["next"]["why"]
        and len(script.calls()) == 1
    )
    assert project.git("diff", "--name-status", "main").split() == [
        "D",
        "src/app.py",
        "A",
        "src/limit.py",
    ]
    assert project.git("status", "--porcelain").split()[1::2] == [
        "mine.txt",
        "src/auth/",
        "stray.txt",
    ]
    assert (project.show(task)["status"], project.show(task)["lease"]) == ("blocked", None)


@pytest.mark.parametrize(
    "signal",
    [
        "status='WAITING_USER'",
        "status='FAIL', blockers=['No key']",
        "criticalImpact=True",
        "uncertain=True",
    ],
)
def test_a_worker_can_stop_the_run_for_the_user_at_once(project, signal):
    task = project.authorized()
    script = team(project, f"c.update({signal}, questions=['Which limit?'])")
    answer = project.wf("run", "implement")
    assert answer["questions"] == ["Which limit?"] and "Which limit?" in project.next()["why"]
    assert len(script.calls()) == 1 and project.show(task)["lease"] is None


def test_a_worker_that_misbehaves_fails_its_attempt_with_the_cause(project):
    script = team(
        project,
        """
        if n == 1: time.sleep(60)
        if n == 2: sys.exit(9)
        if n == 3: print("Done!"); sys.exit()
        if n == 4: del c["report"]
    """,
    )
    answer = project.wf("run", "spec", SENTENCE, "--timeout", "2")
    causes = [job["cause"] for job in project.show(answer["run"])["jobs"]]
    assert all(
        word in cause
        for word, cause in zip(("time limit", "status 9", "prose", "report"), causes, strict=True)
    )
    assert answer["status"] == "blocked" and "status 9" in script.calls()[2]["feedback"]
    project.wf("task", "unblock")
    project.git("config", "workflow.runner.default", "no-such-program")
    assert "workflow.runner" in project.wf("run", "spec", status=4)["error"]["hint"]


def test_spec_stops_at_its_gate_and_plan_promotes_it_in_the_same_run(project):
    script = team(project)
    spec = project.wf("run", "spec", SENTENCE, "--name", "limits")
    assert gate(spec) == "spec_approval"
    assert project.refused("run", "implement", "limits")["code"] == "not_authorized"
    project.wf("reject", project.code(spec), "--reason", "Per key, not per client")
    spec = project.wf("run", "spec")
    assert "Per key" in script.calls("create-spec")[1]["feedback"]
    assert project.approve(spec)["next"]["command"][2:4] == ["run", "plan"]
    planned = project.wf("run", "plan", "limits")
    assert (planned["run"], gate(planned)) == (spec["run"], "task_execution_authorization")
    assert (
        counts(script)["create-spec"] == 2
        and script.calls("review-plan")[0]["task"]["brief"]["goal"]
    )
    assert project.approve(planned)["next"]["action"] == "start_step"


def test_plan_inserts_the_spec_only_for_a_vague_requirement(project):
    clear = (
        "Purpose: fairness. Flow: call it. Happy path: 200. Edge cases: bursts. Acceptance: the"
        " 101st gets 429."
    )
    assert project.wf("run", "plan", clear)["stage"] == "create-plan"
    assert project.wf("run", "plan", SENTENCE)["stage"] == "create-spec"
    assert project.refused("run", "plan", status=2)["code"] == "ambiguous_id"
    assert project.refused("run", "plan", " ", status=2)["code"] == "usage"


def test_overlapping_ownership_is_refused_at_planning(project):
    overlapping = plan("src/**", {"paths": ["src/a.py"], "dependsOn": []}, verify=["true"])
    script = team(project, f"if worker == 'create-plan' and n == 1: c['plan'] |= {overlapping!r}")
    assert project.wf("run", "plan", SENTENCE)["repairs"] == {"plan": 1}
    assert (
        "S1 and S2 overlap" in script.calls("create-plan")[1]["feedback"]
        and counts(script)["review-plan"] == 4
    )
    project.write({"plan.json": json.dumps({**overlapping, "title": "Other"})})
    assert project.refused("run", "implement", "plan.json", status=2)["code"] == "ownership_overlap"


def test_which_patterns_can_own_the_same_file():
    meeting = [
        ("src", "src/a.py"),
        ("**/*.md", "docs/**"),
        ("src/a*", "src/*b"),
        ("v1.2", "v1.2/x"),
        ("src", "*/a.py"),
    ]
    apart = [
        ("src/a", "src/ab"),
        ("src/*.py", "src/*.js"),
        ("a/**", "b/**"),
        ("**/*.md", "src/a.py"),
        ("a*/x", "b*/x"),
    ]
    assert all(may_overlap(*pair) and may_overlap(*pair[::-1]) for pair in meeting)
    assert not any(may_overlap(*pair) or may_overlap(*pair[::-1]) for pair in apart)


def test_independent_steps_run_at_once_and_are_committed_separately(project):
    steps = [
        {"paths": [f"{name}/**"], "dependsOn": [], "checks": ["test -f a/limit.py"]}
        for name in "abc"
    ]
    project.write({"../plan.json": json.dumps(plan(*steps))})
    script = team(
        project,
        """
        while step and len(open(LOG).readlines()) < 2:
            time.sleep(0.01)
        if step and step["id"] == "S2" and e["attempt"] == 1:
            sys.exit(1)
    """,
    )
    task = project.approve(project.wf("run", "implement", "../plan.json"))["id"]
    answer = project.wf(
        "run", "implement", "--plan", "../plan.json", "--jobs", "2", "--worktree", "--timeout", "30"
    )
    assert gate(answer) == "task_final_acceptance" and project.branch == "main"
    order = [envelope["step"]["id"] for envelope in script.calls("implement-plan")]
    assert sorted(order[:2]) + order[2:] == ["S1", "S2", "S2", "S3"]
    for step in project.show(task)["steps"]:
        [commit] = step["evidence"]["commits"]
        assert project.git("diff", "--name-only", f"{commit}^!") == step["paths"][0].replace(
            "**", "limit.py"
        )


def test_nothing_is_dispatched_before_its_dependencies_or_over_a_persons_edits(project):
    first = project.authorized()
    second = project.authorized(title="Later", dependsOn=[first])
    script = team(project)
    assert project.wf("run", "implement", "--id", second)["next"]["action"] == "wait"
    project.write({"src/app.py": "The user's edit"})
    assert project.wf("run", "implement", "--id", first, status=1)["error"]["code"] == "dirty_tree"
    assert not script.calls()


@needs_bubblewrap
def test_debug_changes_no_file_and_suggests_a_plan(project, monkeypatch):
    team(project, "os.system('echo x >>src/app.py'); c['fixScope'] = 'Compare with <'")
    text = project.run("run", "debug", "It lets 101 through").out
    assert (
        "Report of debug-investigator" in text and "git workflow run plan 'Compare with <'" in text
    )
    assert project.git("status", "--porcelain") == "" and project.next()["action"] == "idle"
    without_sandbox(project, monkeypatch)
    assert "may change no file" in project.wf("run", "debug", "Again", status=1)["error"]["message"]


def test_a_terminal_shows_stage_worker_attempt_and_time(project):
    team(project, "time.sleep(0.3)")
    screen = project.at_terminal("run", "spec", SENTENCE, env={"TERM": "xterm"}).out
    assert "spec: create-spec, attempt 1" in screen and "0:00:0" in screen


def test_at_a_terminal_cook_goes_on_after_each_yes(project):
    team(project)
    assert (
        "Later: git workflow approve RUN-"
        in project.at_terminal("run", "cook", SENTENCE, typed="n\n").out
    )
    assert "is accepted" in project.at_terminal("run", "cook", typed="y\ny\n").out


def test_a_failed_verify_and_a_claim_without_a_change_each_cost_a_round(project):
    project.authorized(verify=["grep R src/limit.py"])
    script = team(
        project,
        """
        if worker == "review-implement" and n == 1:
            c.update(status="NEEDS_REVISION", findings=[finding()])
        if step and n == 3:
            os.system("git checkout -q src")
    """,
    )
    answer = project.wf("run", "implement")
    assert gate(answer) == "task_final_acceptance" and answer["repairs"] == {"delivery": 3}
    given = script.calls("implement-plan")
    assert "grep R" in given[1]["feedback"] and "F1 is ACCEPTED, but" in given[3]["feedback"]


def test_a_strict_policy_dispatches_no_panel_to_a_chat(project):
    project.approve(project.wf("policy", "set", "review", "strict"))
    project.completed()
    assert project.wf("run", "implement")["next"]["command"][2:4] == ["review", "run"]


def test_a_conflict_with_the_base_is_laid_before_the_implementer_and_then_committed(project):
    body = """
    if worker == "implement-plan":
        marked = "<<<<<<<" in open("src/app.py").read()
        if n != 2:  # the first repair leaves the markers in
            write("src/app.py", "both\\n" if marked else "ours\\n")
    """
    Script(project, body)
    task = project.authorized()
    project.approve(project.wf("run", "implement"))
    (
        project.git("switch", "-q", "main"),
        project.stage({"src/app.py": "theirs\n", "elsewhere": "x\n"}),
    )
    (
        project.approve(project.wf("allow", "--reason", "Urgent")),
        project.git("commit", "-qm", "Urgent"),
    )
    assert project.wf("task", "merge", status=1)["error"]["code"] == "merge_conflict"

    project.approve(project.wf("run", "implement", "--id", task)), project.wf("task", "merge")

    assert (
        project.git("show", "main:src/app.py") == "both"
        and project.wf("verify", "--accepted")["ok"]
    )


def test_plain_next_dispatches_nothing_for_another_clone_s_request(project):
    remote = project.add_remote()
    (
        project.wf("run", "spec", SENTENCE),
        project.wf("run", "debug", "Why is it slow?"),
        project.wf("sync"),
    )
    other = remote.clone("other")
    other.wf("sync")
    assert (project.next()["action"], other.next()["action"]) == ("dispatch", "wait")
