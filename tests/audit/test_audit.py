"""`verify` by path and date, and who stands behind each commit."""

import csv
import io

import pytest


@pytest.fixture
def history(project, monkeypatch):
    """Three changes, which reached main in September, October and January."""

    def on(day):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{day}T12:00:00")

    on("2026-09-30")
    project.merged({"src/payments/fee.py": "1\n"})
    task = project.completed({"src/payments/fee.py": "2\n", "src/other.py": "1\n"})
    project.at_terminal("review", "submit", "--verdict", "APPROVED", "--actor", "Bob")
    on("2026-10-01")
    project.wf("task", "merge", "--id", task)
    on("2027-01-01")
    project.stage({"src/payments/fee.py": "3\n"})
    project.approve(project.wf("allow"))
    project.git("commit", "-qm", '=HYPERLINK("x");@a', "--author", "+Eve <eve@example.com>")
    return project


def test_one_command_says_whether_a_quarter_s_changes_were_authorized_and_reviewed(history):
    quarter = ("--since", "2026-10-01", "--until", "2026-12-31")
    [row] = history.wf("verify", "--reviewed", *quarter, "--", "src/payments")["commits"]
    people = [row[key] for key in ("author", "authorizer", "reviewer", "acceptor", "proof")]
    assert people == ["Tester <tester@example.com>", "Tester", "Bob", "Bob", "relayed"]
    assert row["date"].startswith("2026-10-01")

    rows = history.wf("verify", "--reviewed", "--", "src/payments", status=1)["commits"]
    assert [(row["review"], row["reviewed"]) for row in rows] == [
        (None, False),
        ("person", True),
        ("self-reviewed", False),
    ]


def test_a_path_is_read_from_the_current_folder_and_a_typo_is_no_pass(history):
    inside = type(history)(history.path / "src")
    assert len(inside.wf("verify", "--", "payments")["commits"]) == 3
    assert len(history.wf("verify", "--", "*.py")["commits"]) == 3
    assert history.refused("verify", "--", "src/paymnts", status=2)["code"] == "unknown_path"
    assert history.refused("verify", "--since", "last week", status=2)["code"] == "invalid_date"
    assert "before `init`" in history.wf("verify", "--", "src/app.py")["warnings"][0]


def test_cells_stay_text_in_a_spreadsheet(history):
    done = history.run("verify", "--format", "csv", "--since", "2027-01-01")
    [row] = csv.DictReader(io.StringIO(done.out))
    assert (row["subject"], row["author"]) == ('\'=HYPERLINK("x");@a', "'+Eve <eve@example.com>")
    assert (row["covered"], row["reviewer"], row["acceptor"]) == ("yes", "", "Tester")


def test_a_review_by_the_author_says_so_everywhere(project):
    task = project.completed()
    assert "self-reviewed" in project.at_terminal("review", "submit", "--verdict", "APPROVED").out
    project.wf("task", "merge")
    for command in (("show", task), ("why", "HEAD^2"), ("verify",)):
        assert "self-reviewed" in project.run(*command, env={"COLUMNS": "200"}).out
    assert "self-reviewed" in project.note()


def test_a_branch_from_before_init_is_told_how_to_be_adopted(plain):
    plain.git("switch", "-qc", "old")
    plain.commit({"src/old.py": "1\n"})
    plain.git("switch", "-q", "main")
    plain.init().git("switch", "-q", "old")
    assert "task new TITLE --adopt" in plain.wf("verify", "--accepted", status=1)["hints"][0]
    plain.wf("task", "new", "Old work", "--adopt")
    plain.follow()
    assert plain.branch == "main" and plain.wf("verify", "--accepted")["ok"]
