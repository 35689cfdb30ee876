import multiprocessing

import pytest
from harness import plan
from scripted import Script

DISCOVERY = {
    "goal": "Limit requests",
    "acceptance": ["429 above the limit"],
    "tasks": ["Limiter", "Dashboard", "Docs"],
}


def work(answer):
    return {f"{answer['step']['paths'][0]}/file": answer["id"]}


def milestone(project, *options, count=2, **fields):
    tasks = [project.new_task(f"part{n}", title=f"Part {n}", **fields)["id"] for n in range(count)]
    answer = project.wf(
        "milestone", "new", "Release", *(f"--task={task}" for task in tasks), *options
    )
    return answer["id"], tasks


def finish(project):
    """Follow `next` up to the Milestone's acceptance gate."""
    while not project.code(gate := project.follow(work, until=["approve"])[-1]).startswith("MSA-"):
        project.approve(gate)
    return gate


def test_from_a_discovery_to_an_accepted_milestone(project):
    unknown = {"question": "Per user or per key?", "blocking": True}
    answer = project.wf(
        "discovery", "new", "--file", "-", stdin={**DISCOVERY, "unknowns": [unknown]}
    )
    assert "Per user" in answer["next"]["why"]
    assert project.refused("discovery", "materialize")["code"] == "blocking_unknowns"
    project.wf("discovery", "update", "--file", "-", stdin={"unknowns": []})
    tasks = []
    while (answer := project.follow(until=["plan", "approve"])[-1])["action"] == "plan":
        tasks.append(
            project.wf(
                *answer["command"][2:-1], "-", stdin=plan(answer["title"], title=answer["title"])
            )["id"]
        )
    name, shown = answer["id"], "\n".join(answer["requiredHumanGate"]["shows"])
    assert len(tasks) == 3 and all(f"May change: {title}" in shown for title in DISCOVERY["tasks"])
    project.approve(answer)

    project.wf("milestone", "amend", "--waive", tasks[1], "--reason", "Later")
    assert project.show(name)["authorizations"][0]["supersededAt"]
    assert project.refused("step", "start", "--id", tasks[0])["code"] == "not_authorized"
    old = finish(project)
    assert {"planHash", "resultHash", "evidenceHash"} < set(old["requiredHumanGate"])
    assert old["requiredHumanGate"]["head"] == project.rev("main")

    project.commit({"late": "x"}, hooks=False)
    assert project.next()["action"] == "validate" and "requiredHumanGate" not in project.next()
    assert project.refused("approve", project.code(old))["code"] == "outdated_code"
    new = finish(project)
    accept = (
        "milestone",
        "accept",
        "--id",
        name,
        "--expected-revision",
        new["requiredHumanGate"]["revision"],
    )
    project.refused(*accept, "--actor", "Ada", "--confirmation-code", project.code(old))
    project.refused(*accept, "--confirmation-code", project.code(new), status=2)
    done = project.wf(*accept, "--actor", "Ada", "--confirmation-code", project.code(new))
    assert (
        project.wf(*accept, "--actor", "Ada", "--confirmation-code", project.code(new))["revision"]
        == done["revision"]
    )

    assert (
        project.show(name)["acceptedHead"] == project.rev("main")
        and project.next()["action"] == "idle"
    )
    assert project.refused("step", "start", "--id", tasks[1])["code"] == "not_scheduled"
    for command in (("amend", "--require", tasks[1]), ("cancel",), ("validate",)):
        assert project.refused("milestone", *command, "--id", name)["code"] == "milestone_closed"
    assert project.wf("doctor")["ok"]


def test_a_discovery_without_tasks_becomes_one_task_with_its_brief(project):
    project.wf(
        "discovery",
        "new",
        "--file",
        "-",
        stdin={"goal": "Limit requests", "constraints": ["No Redis"]},
    )
    assert project.wf("discovery", "materialize")["next"]["action"] == "plan"
    assert (
        "Constraint: No Redis"
        in project.wf("task", "plan", "--plan", "-", stdin=plan())["next"]["requiredHumanGate"][
            "shows"
        ]
    )


def test_the_gate_follows_its_members_plans(project):
    name, tasks = milestone(project)
    old = project.code()
    project.wf("task", "plan", "--id", tasks[0], "--plan", "-", stdin=plan("**"))
    project.refused("approve", old)
    assert project.wf("reject", project.code(), "--reason", "Too wide")["next"]["action"] == "plan"
    project.wf("task", "plan", "--id", tasks[0], "--plan", "-", stdin=plan("narrow"))
    project.commit({"README.md": "moved\n"}, hooks=False)
    assert [a["action"] for a in project.follow(until=["start_step"])] == [
        "refresh",
        "refresh",
        "approve",
        "start_step",
    ]
    assert [project.show(task)["authorizations"][0]["id"] for task in tasks] == [name, name]


def test_acceptance_meets_the_policy_s_proof(project):
    name, _ = milestone(project, count=1)
    code = project.code(finish(project))
    project.approve(project.wf("policy", "set", "approval", "witnessed"))
    accept = ("milestone", "accept", "--actor", "Ada", "--confirmation-code", code)
    assert project.refused(*accept)["code"] == "approval_not_witnessed"
    project.at_terminal(*accept)
    assert project.show(name)["status"] == "accepted"


def test_a_failed_check_asks_for_a_task_and_validates_once_the_base_moves(project):
    milestone(project, "--check", "test -f fix/file", count=1)
    project.approve()
    assert project.refused("milestone", "validate")["code"] == "members_not_merged"
    project.follow(work, until=["validate"])
    project.write({"setup.cfg": "dirty"})
    assert project.refused("milestone", "validate")["code"] == "dirty_tree"
    project.git("restore", "."), project.git("switch", "-qc", "elsewhere")
    assert (
        project.wf("milestone", "validate", status=1)["next"]["action"] == "plan"
        and project.branch == "main"
    )
    project.new_task("fix")
    assert "test -f fix/file passed" in "".join(finish(project)["requiredHumanGate"]["shows"])


def test_cancelling_reverses_nothing_and_history_shadows_nothing(project):
    _, tasks = milestone(project)
    project.approve(), project.follow(work, record=tasks[0])
    head = project.rev("main")
    project.wf("milestone", "cancel", "--reason", "Dropped")
    assert project.rev("main") == head and project.next()["action"] == "idle"
    assert (
        project.wf("task", "plan", "--id", tasks[1], "--plan", "-", stdin=plan())["next"]["action"]
        == "approve"
    )


def test_a_waived_dependency_is_dropped_by_unblock(project):
    first = project.new_task("a")["id"]
    second = project.new_task("b", dependsOn=[first])["id"]
    project.approve(project.wf("milestone", "new", "Release", "--task", first, second))
    project.approve(project.wf("milestone", "amend", "--waive", first, "--reason", "Not needed"))
    assert project.next()["action"] == "unblock"
    project.wf("task", "unblock", "--id", second)
    assert finish(project) and project.wf("doctor")["ok"]


@pytest.mark.parametrize(
    ("second", "code"), [("ZZZZZZZZ", "unknown_id"), (None, "duplicate_member")]
)
def test_bad_members_change_nothing(project, second, code):
    task = project.new_task()["id"]
    assert (
        project.refused(
            "milestone", "new", "X", "--task", task, "--task", second or task[-8:], status=2
        )["code"]
        == code
    )


def test_a_claimed_review_does_not_merge_unattended(project):
    milestone(project, "--unattended", count=1, verify=["test -e part0"])
    assert any("UNATTENDED" in line for line in project.next()["requiredHumanGate"]["shows"])
    project.approve()
    assert project.code(project.follow(work, until=["approve"])[-1]).startswith("ACC-")


def agent(checkout, starts):
    """Follow `next --wait` up to a gate. Losing a race to another agent is no error."""
    while (answer := checkout.wf("next", "--wait"))["action"] not in ("approve", "idle"):
        if answer["action"] == "work":
            checkout.commit(
                {"README.md": "# Told\n"}
                if answer["step"]["paths"] == ["README.md"]
                else work(answer)
            )
        done = checkout.run(*answer["command"][2:], "--json")
        assert done.status in (0, 3), done.text
        if answer["action"] == "start_step" and done.status == 0:
            with starts.open("a") as file:
                print(answer["id"], file=file)


def test_three_agents_finish_an_unattended_milestone_with_a_person_only_at_its_ends(project):
    Script(project), project.add_remote()
    tasks = []
    for n in range(10):
        after = [tasks[n - 3]] if n >= 3 else []
        tasks.append(
            project.new_task(
                "README.md" if n == 1 else f"part{n}",
                title=f"Part {n}",
                dependsOn=after,
                verify=[] if n == 1 else [f"test -e part{n}"],
            )["id"]
        )
    project.approve(
        project.wf(
            "milestone", "new", "Night", "--unattended", *(f"--task={task}" for task in tasks)
        )
    )
    starts, fork = project.path.with_name("starts"), multiprocessing.get_context("fork")
    agents = [
        fork.Process(target=agent, args=(project.add_worktree(f"agent{n}"), starts), daemon=True)
        for n in range(3)
    ]
    for process in agents:
        process.start()
    for process in agents:
        process.join(60)

    assert [process.exitcode for process in agents] == [0, 0, 0] and sorted(
        starts.read_text().split()
    ) == tasks
    assert (
        all(len(project.show(task)["authorizations"]) == 1 for task in tasks)
        and project.show(tasks[4])["knowledgeRebinds"]
    )
    assert project.try_git("push").status and not project.wf("verify", "--accepted", status=1)["ok"]
    gate = project.next()["requiredHumanGate"]
    assert gate["kind"] == "milestone_final_acceptance" and sorted(gate["tasks"]) == tasks
    project.approve()
    project.git("push", "-q")
    assert (
        project.wf("verify", "--accepted")["ok"]
        and "Accepted: Tester" in project.note()
        and project.wf("doctor")["ok"]
    )


def test_when_its_milestone_is_cancelled_unattended_work_asks_for_its_own_acceptance(project):
    Script(project)
    _, tasks = milestone(project, "--unattended", verify=["test -e part0"])
    project.approve(), project.follow(work, record=tasks[0], until=["review"])
    project.wf("review", "run"), project.wf("task", "merge")
    project.wf("milestone", "cancel")
    project.wf("verify", "--accepted", status=1)
    assert project.approve()["id"] == tasks[0] and project.wf("verify", "--accepted")["ok"]


def test_a_base_that_lacks_a_member_is_not_validated(project):
    milestone(project, count=1)
    project.follow(work, until=["validate"])
    project.git("reset", "-q", "--hard", "HEAD^")
    assert (
        project.next()["action"] == "resolve"
        and project.refused("milestone", "validate")["code"] == "landing_missing"
    )
