import os
import time

import pytest
from harness import Checkout, plan


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"steps": plan()["steps"]}, "title: is required"),
        (plan({"paths": "src"}), "steps[0].paths"),
        (plan({"paths": ["src"], "check": ["x"]}), "steps[0].check: is not a known field"),
        (plan("../elsewhere"), "outside the repository"),
        (plan("/etc/passwd"), "outside the repository"),
        (plan(priority=9), "priority"),
        (plan({"paths": ["a"], "dependsOn": ["S2"]}, "b"), "cycle"),
        (plan({"paths": ["a"], "dependsOn": ["S7"]}), "no Step S7"),
        (plan({"id": "A", "paths": ["a"]}, {"id": "A", "paths": ["b"]}), "used twice"),
        (plan(dependsOn=["ZZZZZZZZ"]), "ZZZZZZZZ"),
        (plan(knowledgeTargets=["README.md"], forbidden=["*.md"]), "is forbidden"),
        ([], "is not a Plan"),
        ('{"title": ', "line 1"),
    ],
)
def test_a_malformed_plan_names_its_fault(project, given, cause):
    assert cause in project.refused("task", "new", "--plan", "-", stdin=given, status=2)["message"]


def test_ids_are_found_by_either_end_in_any_case(project):
    one, two = project.new_task()["id"], project.new_task()["id"]
    for text in (one.lower(), one[-6:].lower(), one[:-3], one[5:-3]):
        assert project.show(text)["id"] == one
    assert project.refused("show", "TASK-01", status=2)["code"] == "ambiguous_id"
    assert project.refused("task", "cancel", status=2)["code"] == "ambiguous_id"
    assert project.refused("next", "--id", "nothing", status=2)["code"] == "unknown_id"
    project.wf("task", "cancel", "--id", one)
    assert [task["id"] for task in project.wf("task", "list")["tasks"]] == [two]
    assert {task["id"] for task in project.wf("task", "list", "--all")["tasks"]} == {one, two}


def test_a_step_without_a_change_or_with_a_failing_check_is_not_complete(project):
    project.started({"paths": ["src/**"], "checks": ["echo a secret; grep -q ok src/a"]})
    assert project.refused("step", "complete")["code"] == "no_change"
    project.commit({"src/a": "bad\n"})
    error = project.refused("step", "complete")
    assert error["code"] == "check_failed" and "\n  a secret" in error["message"]
    head = project.commit({"src/a": "ok\n"})
    evidence = project.show(project.wf("step", "complete")["id"])["steps"][0]["evidence"]
    assert (evidence["commit"], evidence["tree"]) == (head, project.rev("HEAD^{tree}"))
    assert set(evidence["checks"][0]) == {"command", "exitStatus", "durationMs", "outputHash"}


def test_a_hanging_check_is_ended_with_its_children(project):
    beat = project.path.with_name("beat")
    project.started(
        {
            "paths": ["src/**"],
            "checks": [f"while :; do echo >>{beat}; sleep .02; done & read x; wait"],
        }
    )
    project.commit({"src/a": "a\n"})
    assert project.refused("step", "complete", "--timeout", "0.5")["code"] == "check_timeout"
    size = beat.stat().st_size
    time.sleep(0.2)
    assert beat.stat().st_size == size


def test_checks_need_a_clean_tree_but_not_a_tidy_one(project):
    project.started({"paths": ["src/**"], "checks": ["touch src/cache"]}, "src/**")
    project.commit({"src/a": "a\n"})
    for dirt in ({"src/untracked": "x"}, {"setup.cfg": "x"}):
        project.write(dirt)
        assert project.refused("step", "complete")["code"] == "dirty_tree"
        project.git("stash", "-qu")
    project.write({"plan.json": "{}"})
    project.wf("step", "complete")
    project.wf("step", "start")
    project.commit({"src/b": "b\n"})
    # the first check's leftover is no dirt
    assert project.wf("step", "complete")["status"] == "awaiting_review"


def test_a_check_that_edits_tracked_files_proves_nothing(project):
    project.started({"paths": ["src/**"], "checks": ["echo fixed >src/a"]})
    project.commit({"src/a": "a\n"})
    assert project.refused("step", "complete")["code"] == "tree_changed_by_check"


def test_a_check_that_uses_git_elsewhere_leaves_this_repository_alone(project):
    check = (
        'cd "$(mktemp -d -p ..)" && git init -q && git config a.b c && touch f && git add f && git'
        " commit -qm x"
    )
    project.started({"paths": ["src/**"], "checks": [check]})
    head, git_dir = project.commit({"src/a": "a\n"}), project.path / ".git"
    before = project.git("ls-files", "--stage"), (git_dir / "config").read_text()
    project.wf(
        "step", "complete", env={"GIT_DIR": str(git_dir), "GIT_INDEX_FILE": str(git_dir / "index")}
    )
    assert project.rev() == head
    assert (project.git("ls-files", "--stage"), (git_dir / "config").read_text()) == before


def test_a_failed_verify_opens_a_repair_step_that_reruns_everything(project):
    task = project.started(
        {"paths": ["src/**"], "checks": ["true"]}, "lib/**", verify=["test -f src/fixed"]
    )
    project.commit({"src/a": "a\n"})
    (
        project.follow(until=["start_step"]),
        project.wf("step", "start"),
        project.commit({"lib/b": "b\n"}),
    )
    step = project.wf("step", "complete", status=1)["next"]["step"]
    assert (step["paths"], step["checks"]) == (["src/**", "lib/**"], ["true", "test -f src/fixed"])
    project.follow(lambda answer: {"src/fixed": ""})
    assert (
        len(project.show(task)["authorizations"]) == 1 and project.show(task)["status"] == "merged"
    )


def test_amending_step_three_keeps_evidence_and_shows_a_diff(project):
    task = project.started("a", "b", "c", "d")
    for name in "ab":
        project.commit({name: name}), project.wf("step", "complete"), project.wf("step", "start")
    before = project.show(task)["steps"][:2]
    assert (
        project.refused("task", "plan", "--plan", "-", stdin=plan("a", "B", "c", "d"))["code"]
        == "completed_step_changed"
    )

    gate = project.wf("task", "plan", "--plan", "-", stdin=plan("a", "b", ["c", "e"], "d"))["next"][
        "requiredHumanGate"
    ]

    assert [" ".join(line.split()) for line in gate["shows"] if line[0] in "+-"] == [
        "+ Step S3 may change: e"
    ]
    assert (
        project.show(task)["steps"][:2] == before
        and project.show(task)["authorizations"][0]["supersededAt"]
    )
    assert "awaiting execution authorization" in project.try_commit({"c": "c"}).err
    project.approve(), project.wf("step", "start"), project.commit({"e": "e"})


def test_a_waiting_amendment_widens_nothing(project):
    project.started("src/**")
    project.commit({"other": "x"}, hooks=False)
    project.wf("task", "plan", "--plan", "-", stdin=plan(["src/**", "other"]))
    project.wf("verify", status=1)
    project.approve()
    project.wf("verify")
    assert project.follow()[-1]["action"] == "idle"


def test_an_unblock_needs_a_new_authorization_and_passes_the_answer_on(project):
    project.started()
    assert project.wf("task", "block", "--reason", "Which API?")["next"]["action"] == "unblock"
    assert (
        project.wf("lease", "show")["lease"] is None and project.try_commit({"src/a": "a"}).status
    )
    assert (
        project.approve(project.wf("task", "unblock", "Version 2"))["next"]["answer"] == "Version 2"
    )


def test_reopening_withdraws_review_and_acceptance(project):
    task = project.accepted()
    project.wf("task", "reopen", "--reason", "One more test")
    project.refused("task", "merge")
    assert project.show(task)["acceptance"] is None
    assert [a["action"] for a in project.follow()] == [
        "start_step",
        "work",
        "review",
        "approve",
        "merge",
        "idle",
    ]
    assert project.refused("task", "reopen", "--id", task)["code"] == "task_closed"


def test_a_cancelled_task_covers_nothing(project):
    project.completed()
    project.wf("task", "cancel")
    project.wf("verify", status=1)
    assert project.next()["action"] == "idle"


def test_adopt_takes_a_branch_and_shows_its_commits(project):
    assert project.refused("task", "new", "X", "--path", "src", "--adopt")["code"] == "cannot_adopt"
    project.git("switch", "-qc", "spike")
    commit = project.commit({"src/spike.py": "x\n"}, "Try it", hooks=False)
    answer = project.wf("task", "new", "Spike", "--path", "src", "--adopt")
    assert any(
        f"{commit[:12]} Try it" in line for line in answer["next"]["requiredHumanGate"]["shows"]
    )
    project.follow()
    assert project.wf("verify", "--accepted")["ok"] and project.rev("main^2") == commit


def test_step_start_takes_a_free_branch_but_not_one_with_commits(project):
    project.git("switch", "-qc", "mine")
    project.wf("task", "cancel", "--id", project.started())
    assert project.branch == "mine"
    project.git("switch", "-qc", "busy"), project.commit({"x": "x"}, hooks=False)
    project.started()
    assert project.branch == "task/rate-limiting" and project.rev() == project.rev("main")


def test_a_detached_head_with_commits_of_its_own_is_not_left_and_next_has_a_way_on(project):
    project.authorized()
    project.git("switch", "-q", "--detach"), project.commit({"stray": "x"}, hooks=False)
    assert project.refused("step", "start")["code"] == "detached_head"
    assert os.path.isdir(project.wf(*project.next()["command"][2:])["worktree"])


def test_a_stale_revision_and_bad_usage_have_their_exit_codes(project):
    project.new_task()
    assert (
        project.refused("task", "cancel", "--expected-revision", "7", status=3)["code"]
        == "revision_conflict"
    )
    assert project.refused("task", "cancel", "--colour", status=2)["code"] == "usage"
    assert project.refused("step", "start")["code"] == "not_authorized"
    assert project.wf("task", "cancel", "--expected-revision", "1")["revision"] == 2


def test_a_path_meant_from_a_subdirectory_is_not_taken_from_the_top(project):
    below = Checkout(project.path / "src")
    assert (
        "src/app.py" in below.refused("task", "new", "Fix", "--path", "app.py", status=2)["message"]
    )
    below.wf("task", "new", "Fix", "--path", "src/app.py")


def test_a_list_of_paths_keeps_those_without_backticks(project):
    given = "# Fix\n## Execution Boundary\n- `src/**`, tests/**, `lib/a.py`\n"
    assert project.show(project.wf("task", "new", "--plan", "-", stdin=given)["id"])["steps"][0][
        "paths"
    ] == [
        "src/**",
        "tests/**",
        "lib/a.py",
    ]
