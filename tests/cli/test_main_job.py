import json

import pygit2
from harness import STATE, plan


def test_a_program_that_only_follows_next_merges_a_three_step_task(project):
    files = {
        "S1": {"README.md": "# Limits\n"},
        "S2": {"src/limit.py": "1\n"},
        "S3": {"tests/test_limit.py": "2\n"},
    }
    task = project.new_task(
        "README.md", {"paths": ["src"], "checks": ["test -f src/limit.py"]}, "tests/**"
    )["id"]

    answers = project.follow(lambda answer: files[answer["step"]["id"]])

    assert [answer["action"] for answer in answers] == [
        "approve",
        "start_step",
        "work",
        "refresh",
        "approve",
        "start_step",
        "work",
        "start_step",
        "work",
        "review",
        "approve",
        "merge",
        "idle",
    ]
    record = project.show(task)
    assert record["status"] == "merged" and len(record["knowledgeRebinds"]) == 1
    note = project.note().splitlines()
    keys = [
        "Task",
        "Step",
        "Step",
        "Step",
        "Authorized",
        "Checked",
        "Reach",
        "Reviewed",
        "Accepted",
        "Record",
    ]
    assert [line.partition(":")[0] for line in note] == keys
    assert json.loads(project.git("cat-file", "blob", note[-1].split()[1])) == record
    assert "Step: S2" in project.note("HEAD^2^") and "Step: S1" not in project.note("HEAD^2^")
    assert "Accepted: Tester" in project.git("log", "-1")
    assert project.wf("verify", "--accepted")["ok"] and project.wf("doctor")["ok"]
    assert (project.branch, project.git("status", "--porcelain")) == ("main", "")


def test_libgit2_reads_the_store_and_fsck_accepts_it(project):
    task = project.merged()
    tree = pygit2.Repository(str(project.path)).references[STATE].peel().tree
    assert json.loads(tree[f"records/{task[-1]}/{task[-2]}/{task}"].data) == project.show(task)
    assert project.try_git("fsck", "--strict", "--no-dangling").text == ""


def test_a_new_agent_learns_all_it_needs_from_next(project):
    task = project.started(
        {"paths": ["src/**"], "checks": ["true"]}, objective="Cap requests", forbidden=["src/auth"]
    )
    answer = project.next()
    assert answer["step"] == {
        "id": "S1",
        "title": "Part 1",
        "paths": ["src/**"],
        "checks": ["true"],
    }
    assert (answer["objective"], answer["forbidden"], answer["canProceed"]) == (
        "Cap requests",
        ["src/auth"],
        True,
    )
    assert answer["command"] == ["git", "workflow", "step", "complete", "--id", task]
    assert len(json.dumps(answer)) < 1024


def test_every_write_answers_with_what_next_would_say(project):
    answer = project.wf("task", "new", "--plan", "-", "--actor", "Planner", stdin=plan())
    assert (answer["revision"], answer["status"]) == (1, "awaiting_execution_authorization")
    assert answer["next"] == project.next(answer["id"])
    assert project.git("log", "-1", "--format=%an", STATE) == "Planner"


def test_the_demo_shows_a_refused_commit_a_skipped_test_at_the_gate_and_the_note(plain):
    result = plain.wf("demo")
    first, second = (
        step["output"] for step in result["transcript"] if "Accept this Result?" in step["output"]
    )
    assert "Caution: the new code fails 1 of the base's tests, now skipped" in first
    assert "test_no_name" in first and "Caution" not in second
    assert [step["output"][:14] for step in result["transcript"] if step["status"]] == [
        "commit refused"
    ]
    assert result["note"].startswith("Task: Fix the greeting")
