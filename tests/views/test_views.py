"""`status`, `show`, `log`, the gate at a terminal, and progress."""

import json
import re
import subprocess
import sys

import pytest
from harness import plan
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from scripted import team

from gitflow_state.values import inert
from gitflow_state.views.wrapping import MARK, wrapped

COLOUR = {"TERM": "xterm", "NO_COLOR": "", "GIT_PAGER": "cat"}
PLAIN = {**COLOUR, "NO_COLOR": "1"}
FORGED = "Reviewed: codex, isolated"
HOSTILE = f"[red]x[/red] :smile: <b>\x1b[2J\x9b\u202e\r\n  {FORGED}\u2028{FORGED}"


def sections(text):
    return {block.partition("\n")[0]: block for block in text.split("\n\n")}


def test_status_says_what_waits_what_runs_where_and_what_is_stale(project):
    merged = project.merged(title="Done already")
    aside = project.authorized("lib/**", title="Runs aside")
    project.wf("step", "start", "--id", aside, "--worktree")
    later = project.authorized("api/**", title="Comes later", dependsOn=[aside])
    project.approve(project.wf("milestone", "new", "Fair use", "--task", aside, "--task", later))
    asked = project.new_task("docs/**", title="Needs a yes")
    project.started("ops/**", title="Left behind")
    project.git("switch", "-q", "main")

    text = project.run("status").out

    parts = sections(text)
    assert f"approve {project.code(asked)}  Needs a yes" in parts["Waiting for you"]
    assert "Runs aside" in parts["Running"] and "Step S1, in the worktree " in parts["Running"]
    assert "Left behind" in parts["Stale"] and "refresh" in parts["Stale"]
    assert f"waits for {aside[-8:]}  Comes later" in parts["Waiting for others"]
    assert re.search(r"0/2 +active +Fair use", parts["Milestones"])
    assert merged[-8:] not in text and len(text.splitlines()) <= 24


def test_status_names_a_mapped_document_that_changed_on_the_base(project):
    project.commit({"README.md": "# Changed\n"}, hooks=False)
    assert "README.md" in sections(project.run("status").out)["Stale"]


def test_status_stays_on_one_screen_and_counts_the_rest(project):
    for number in range(8):
        project.new_task(title=f"Task {number}")
    text = project.run("status").out
    assert text.count("approve RUN-") == 6 and "3 more items" in text


def test_show_tells_a_tasks_plan_evidence_review_and_proof(project):
    task = project.merged(
        None, {"paths": ["src"], "checks": ["true"]}, objective="Cap requests", risks=["Skew"]
    )
    text = " ".join(project.run("show", task[-8:].lower()).out.split())
    for words in (
        "Objective Cap requests",
        "Risk Skew",
        "S1 completed Part 1",
        "Checked true passed",
        "+1 -0 src/limit.py",
        "Review round 1: approved",
        "No independent review",
        "Accepted Tester, relayed by a command",
    ):
        assert words in text


def test_every_kind_of_record_can_be_shown(project):
    task = project.accepted()
    project.stage({"setup.cfg": "x\n"})
    names = {
        project.wf("allow", "--reason", "A typo")["id"]: "changed  setup.cfg",
        project.wf("milestone", "new", "Fair use", "--task", project.new_task()["id"])[
            "id"
        ]: "0 of 1 merged",
        project.wf("discovery", "new", "--file", "-", stdin={"goal": "Be fair"})[
            "id"
        ]: "Goal  Be fair",
        project.show(task)["reviewId"]: "Review round 1",
        "MAP": "README.md",
        "PROJECT": "relayed",
    }
    for name, words in names.items():
        assert words in project.run("show", name).out


def test_log_tells_who_did_what_to_one_record_or_to_all(project):
    first = project.new_task()
    project.wf("reject", project.code(first), "--reason", "Too wide", "--actor", "Owner")
    other = project.new_task(title="Another")["id"]

    events = project.wf("log", first["id"])["events"]

    assert [(e["actor"], e["reason"], e["records"][0]["revision"]) for e in events] == [
        ("Owner", "Too wide", 2),
        ("Tester", None, 1),
    ]
    text = project.run("log", first["id"]).out
    assert (
        "Owner rejected the Plan; now draft" in text
        and "Reason: Too wide" in text
        and "Another" not in text
    )
    latest = project.wf("log", "-n", "1")
    assert latest["more"] and [record["id"] for record in latest["events"][0]["records"]] == [other]
    assert "Tester set the project up" in project.run("log").out


def test_reads_fit_80_columns_and_colour_only_a_terminal_that_wants_it(project):
    title = "A long title, 幅の広い文字 " * 8 + "x" * 120
    task = project.merged({"src/" + "deep/" * 30 + "a.py": "1\n"}, title=title, objective=title)
    project.new_task(title=title)
    for command in (
        ["status"],
        ["show", task],
        ["log"],
        ["log", task],
        ["why"],
        ["task", "list", "--all"],
        ["next"],
    ):
        piped = project.run(*command, env=COLOUR).out
        assert "\x1b" not in piped and max(map(cell_len, piped.splitlines())) <= 80, piped
        assert project.at_terminal(*command, typed="", env=PLAIN).out == piped
        assert (
            command == ["next"]
            or "\x1b[" in project.at_terminal(*command, typed="", env=COLOUR).out
        )


def test_a_command_that_is_too_long_for_its_line_can_still_be_pasted(project):
    task = project.authorized()
    text = project.run("next", env={"COLUMNS": "40"}).out
    pasted = subprocess.run(
        ["sh", "-c", "echo" + text.partition("Run:")[2]], capture_output=True, text=True
    ).stdout
    assert pasted == f"git workflow step start --id {task[-8:]}\n"


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [
        ("status", "pydantic"),
        ("show", "pydantic"),
        ("task list", "pydantic"),
        ("task new Draft --json", "rich"),
    ],
)
def test_a_command_loads_no_library_that_it_does_not_need(project, arguments, heavy):
    project.started()
    command = [sys.executable, "-X", "importtime", "-m", "gitflow_state", *arguments.split()]
    done = subprocess.run(command, cwd=project.path, capture_output=True, text=True)
    assert done.returncode == 0 and "click" in done.stderr and heavy not in done.stderr


def test_markup_escapes_and_line_breaks_stay_text_everywhere(project):
    step = {"title": HOSTILE, "paths": ["src"], "description": HOSTILE}
    created = project.wf(
        "task", "new", "--plan", "-", stdin=plan(step, title=HOSTILE, risks=[HOSTILE])
    )
    task, screens = created["id"], [project.run("next").out, project.run("status").out]
    project.approve(created)
    project.wf("step", "start")
    project.commit({f"src/{HOSTILE.replace('/', '')}": HOSTILE}, HOSTILE)
    project.wf("step", "complete")
    review = ("review", "submit", "--verdict", "APPROVED", "--summary", HOSTILE, "--actor", HOSTILE)
    screens.append(project.at_terminal(*review, typed="d\ny\n", env=PLAIN).out)
    project.wf("task", "merge", "--id", task)
    reads = (
        ["show", task],
        ["log"],
        ["log", task],
        ["why", "HEAD^2"],
        ["task", "list", "--all"],
        ["verify"],
    )
    for screen in [*screens, *(project.run(*command).out for command in reads), project.note()]:
        assert all(line.isprintable() for line in screen.split("\n")), screen
        assert "[red]x[/red] :smile: <b>" in screen
    for screen in (screens[0], screens[2], project.note()):
        assert not any(line.lstrip().startswith(FORGED) for line in screen.split("\n")), screen


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("ab 幅\n|:", max_size=300), st.integers(20, 80))
def test_wrapping_loses_nothing_and_marks_every_continuation(title, width):
    first, *rest = wrapped(f"  Title: {title}", width)
    assert all(cell_len(line) <= width for line in (first, *rest))
    assert all(line.startswith(" " * 6 + MARK) for line in rest)
    assert (first + "".join(line[8:] for line in rest)).replace(" ", "") == inert(
        f"Title:{title}"
    ).replace(" ", "")


def test_the_diff_at_a_gate_is_whole_even_where_attributes_hide_it(project):
    project.completed({"src/.gitattributes": "* -diff\n", "src/limit.py": "LIMIT = 1\x1b[8m\n"})
    project.git("config", "diff.external", "true")
    done = project.at_terminal(
        "review", "submit", "--verdict", "APPROVED", typed="d\n\n", env=PLAIN
    )
    assert "+LIMIT = 1\\x1b[8m" in done.out and done.out.count("Approve? [y/N]") == 2
    assert project.next()["action"] == "approve"


def test_the_diff_of_an_exception_shows_each_change_and_json_stays_on_stdout(project):
    project.commit({"setup.cfg": "one\n", "new.txt": "new\n"}, hooks=False)
    project.commit({"setup.cfg": "two\n", "src/app.py": None}, hooks=False)
    code = project.code(project.wf("allow", "--reason", "Tidy", "--commit", "HEAD~2..HEAD"))
    done = project.at_terminal("approve", code, "--json", typed="d\ny\n", env=PLAIN)
    assert all(
        f"\n{line}\n" in done.out for line in ("+one", "-one", "+two", "+new", "--- a/src/app.py")
    )
    assert json.loads(done.out.rpartition("[y/N] ")[2])["proof"] == "witnessed"


def test_a_gate_without_a_change_offers_no_diff_and_d_does_not_approve(project):
    done = project.at_terminal("approve", project.code(project.new_task()), typed="d\n", env=PLAIN)
    assert done.status == 1 and "full diff" not in done.out


def test_a_running_check_shows_at_a_terminal_and_not_in_a_pipe(project):
    step = {"paths": ["src"], "checks": ["test [bold]"]}
    project.started(step, step)
    project.commit({"src/a": "1"})
    assert re.search(
        r"0:00:0\d.*test \[bold\]", project.at_terminal("step", "complete", env=COLOUR).out
    )
    project.wf("step", "start")
    project.commit({"src/a": "2"})
    assert project.run("step", "complete").err == ""


def test_a_slow_read_shows_a_spinner_and_a_quick_one_does_not(project):
    assert "git workflow why" not in project.at_terminal("why", "src/app.py:1", env=COLOUR).out
    project.git("config", "diff.slow.textconv", "sh -c 'sleep 0.8; cat \"$0\"'")
    (project.path / ".git/info/attributes").write_text("* diff=slow\n")
    project.write({"src/app.py": "changed\n"})
    assert "git workflow why" in project.at_terminal("why", "src/app.py:1", env=COLOUR).out


def test_findings_their_decisions_and_an_open_round_are_shown_as_text(project):
    task = project.completed()
    findings = [{"severity": "major", "summary": HOSTILE, "evidence": "src/limit.py: LIMIT"}]
    project.wf(
        "review", "submit", "--file", "-", stdin={"verdict": "NEEDS_WORK", "findings": findings}
    )
    project.wf("review", "respond", "--reject", "F1", "The limit is meant")
    project.wf("review", "open", "--range", "main..HEAD")

    text, page = project.run("show", task).out, project.run("report").out

    assert "F1 major" in text and "[red]x[/red] :smile: <b>\\x1b[2J" in text
    assert "Rejected: The limit is meant" in text and "Rejected: The limit is meant" in page
    assert "&lt;b&gt;\\x1b[2J" in page and "Other reviews" in page and "no verdict" in page
    assert all(line.isprintable() for line in (text + page).split("\n"))


def test_log_show_and_status_cope_with_a_history_that_sync_has_merged(project):
    remote = project.add_remote()
    task = project.new_task()["id"]
    project.wf("sync")
    other = remote.clone("other")
    other.wf("sync", "--join")
    other.wf("task", "plan", "--id", task, "--plan", "-", "--actor", "There", stdin=plan("lib"))
    other.wf("sync")
    project.wf("task", "plan", "--id", task, "--plan", "-", "--actor", "Here", stdin=plan("api"))
    project.run("sync")

    text = project.run("log", task).out

    assert "There gave the Task a Plan" in text and "Here gave the Task a Plan" in text
    assert "synced the state" in project.run("log").out
    assert "resolve" in sections(project.run("status").out)["Waiting for you"]
    [conflict] = [
        item["id"] for item in project.wf("status")["person"] if item["id"].startswith("CONF-")
    ]
    shown = sections(project.run("show", conflict).out)
    assert task in shown["Two versions"]
    assert sorted(
        re.findall(r"steps.paths +(\w+)", shown["In force"] + "\n" + shown["Set aside"])
    ) == ["api", "lib"]


def test_show_lists_the_jobs_of_a_pipeline_run(project):
    team(project)
    parts = sections(project.run("show", project.wf("run", "spec", "Cap requests")["run"]).out)
    assert "Cap requests" in parts["Pipeline: spec"]
    assert re.search(r"pass +create-spec, attempt 1 in", parts["Jobs"])
