"""A review of uncommitted files, from a description and a list, without a Task."""

import json
from pathlib import Path

import pytest
from harness import Checkout
from scripted import Script

ABOUT = ("--describe", "Limit each client\nIt must answer 429", "--task", "Check the bound")
FINDS_ONCE = """
if n == 1:
    c.update(status="NEEDS_REVISION", findings=[finding(evidence="src/limit.py: <=")])
"""


def answer(verdict, *findings):
    return json.dumps({"verdict": verdict, "summary": "Seen", "findings": list(findings)})


def test_a_launched_reviewer_gets_the_listed_files_and_the_initiator_s_words(project):
    project.stage({"setup.cfg": "staged, and not listed\n"})
    project.write({"src/limit.py": "LIMIT = 1\n", "src/app.py": None, "notes.txt": "private\n"})
    before = project.git("status", "--porcelain"), project.git("for-each-ref", "refs/heads")
    script = Script(project, FINDS_ONCE)

    opened = project.wf("review", "open", "src/limit.py", "src/app.py", "README.md", *ABOUT)
    assert opened["scope"] == "production-change"
    assert "## Context\nLimit each client\nIt must answer 429\n" in opened["roundStart"]
    assert project.wf("review", "run")["verdict"] == "NEEDS_WORK"
    [envelope] = script.calls()
    assert (envelope["task"], envelope["focus"]) == (None, "Check the bound")
    assert envelope["files"] == ["README.md", "src/app.py", "src/limit.py"]
    assert "+LIMIT = 1" in envelope["diff"] and "-line 17" in envelope["diff"]
    assert "private" not in envelope["diff"] and "staged" not in envelope["diff"]

    assert project.refused("review", "respond", "--accept", "F1", "Yes")["code"] == "change_missing"
    project.write({"src/limit.py": "LIMIT = 2\n"})
    project.wf("review", "respond", "--accept", "F1", "Yes")
    assert project.wf("review", "run")["reviewStatus"] == "approved"
    assert script.calls()[1]["changed"] == ["src/limit.py"]
    assert before == (
        project.git("status", "--porcelain"),
        project.git("for-each-ref", "refs/heads"),
    )
    assert "LIMIT" not in project.git("log", "-p", "refs/workflow/state")
    assert project.next()["action"] == "idle" and project.wf("doctor")["ok"]


def test_through_files_a_repair_may_add_a_file_to_the_next_round(project):
    project.write({"src/limit.py": "LIMIT = 1\n"})
    folder = Path(project.wf("review", "open", "src", *ABOUT, "--files")["directory"])
    start = (folder / "R1-01-round-start.md").read_text()
    assert "Check the bound" in start and "## Files\n- src/limit.py\n\n" in start
    assert "+LIMIT = 1" in (folder / "R1-01-changes.diff").read_text()

    finding = {"severity": "major", "summary": "No test", "evidence": "nothing calls it"}
    project.wf("review", "submit", "--file", "-", stdin=answer("NEEDS_WORK", finding))
    project.write({"tests/test_limit.py": "assert True\n"})
    project.wf("review", "respond", "--accept", "F1", "Added", "--in", "F1", "tests/test_limit.py")
    second = (folder / "R2-01-round-start.md").read_text()
    assert "- src/limit.py\n- tests/test_limit.py\n" in second


def test_a_verdict_is_of_the_files_as_the_reviewer_saw_them(project):
    project.write({"src/limit.py": "LIMIT = 1\n"})
    first = project.wf("review", "open", "src/limit.py", *ABOUT)
    assert project.wf("review", "open", "src/limit.py", *ABOUT)["revision"] == first["revision"]
    project.write({"src/limit.py": "LIMIT = 2\n"})
    again = project.wf("review", "open", "src/limit.py", *ABOUT)
    assert (again["review"], again["round"]) == (first["review"], 2)


def test_the_scope_follows_from_what_has_changed(project):
    project.write({".gitignore": "plans/\n", "plans/next.md": "# Next\n"})
    assert project.wf("review", "open", "plans/next.md", "--describe", "A")["scope"] == "plan-only"
    unchanged = ("review", "open", "src/app.py", "--describe", "B")
    assert project.refused(*unchanged, "--scope", "production-change")["code"] == "no_changed_code"
    assert project.wf(*unchanged)["scope"] == "architecture-check"


def test_it_works_from_a_subdirectory_and_before_the_first_commit(tmp_path):
    (tmp_path / "new/src").mkdir(parents=True)
    top = Checkout(tmp_path / "new")
    top.git("init", "-q")
    top.init().write({"src/limit.py": "LIMIT = 1\n"})
    opened = Checkout(top.path / "src").wf("review", "open", "limit.py", *ABOUT)
    assert top.show(opened["review"])["paths"] == ["src/limit.py"]
    assert top.wf("review", "submit", "--verdict", "APPROVED")["reviewStatus"] == "approved"


def test_another_worktree_leaves_it_alone(project):
    project.write({"src/limit.py": "LIMIT = 1\n"})
    project.wf("review", "open", "src/limit.py", *ABOUT)
    other = project.add_worktree("other")
    assert other.next()["action"] == "wait"
    assert other.refused("review", "submit", "--verdict", "APPROVED")["code"] == "review_elsewhere"


@pytest.mark.parametrize(
    ("given", "code"),
    [
        (["src/app.py", "README.md"], "description_missing"),
        (["src/none.py", *ABOUT], "file_unreadable"),
        (["../home/.gitconfig", *ABOUT], "outside_repository"),
        ([".git/config", *ABOUT], "outside_repository"),
        (["many", *ABOUT], "input_too_large"),
    ],
)
def test_what_cannot_be_reviewed_is_refused_with_its_cause(project, given, code):
    project.write({f"many/{number}": "" for number in range(501)})
    assert project.refused("review", "open", *given, status=2)["code"] == code
