"""A word such as `isolated`, `person`,
"covered" or "Must not change" is never stronger than the facts.
"""

import json

import pytest
from harness import Checkout, plan
from scripted import needs_bubblewrap
from teamwork import Forge, member

ECHO = """echo '{"status":"PASS","report":"ok"}'"""


def shows(answer):
    return "\n".join(answer.get("next", answer)["requiredHumanGate"]["shows"])


def flat(text):
    """Without the wrapping of a terminal."""
    return " ".join(word for word in text.split() if word != "|")


# Patterns


@pytest.mark.parametrize(
    "pattern, path",
    [
        ("*.sql", "src/db/1.sql"),
        (".env*", "src/.env.prod"),
        (".env", "src/.env"),
        ("src/**/*.{key,pem}", "src/a.pem"),
        ("src/**.sql", "src/db/1.sql"),
        ("src/db/*", "src/db/old/1.sql"),
        ("**/migrations", "src/migrations/1.py"),
        ("*.egg-info/", "src/a.egg-info/PKG-INFO"),
        ("src\\db\\1.sql", "src/db/1.sql"),
        ("src/[id]/**", "src/[id]/page.tsx"),
        ("'src/db/**'", "src/db/1.sql"),
        ("src/[user-id]/**", "src/[user-id]/page.tsx"),
        ("**/conf.d", "src/conf.d/a"),
        ("*.{sql}", "src/a.sql"),
    ],
)
def test_a_pattern_means_what_its_author_plainly_meant(project, pattern, path):
    project.started("src/**", forbidden=[pattern])
    assert "forbidden by the Plan" in project.try_commit({path: "1\n"}).err
    if pattern != ".env":  # a plain name is granted only where it stands
        project.git("reset", "-q", "--hard"), project.wf("task", "cancel"), project.started(pattern)
        assert project.try_commit({path: "1\n"}).status == 0


def test_a_pattern_for_the_top_alone_is_shown_and_exported_so(project):
    asked = project.new_task("./*.md", forbidden=["./*.cfg", "*.lock"])
    assert "May change: ./*.md" in shows(asked) and "Must not change: ./*.cfg, **/*.lock" in shows(
        asked
    )
    project.approve(asked)
    again = project.wf("task", "plan", "--plan", "-", stdin=project.run("task", "export").out)
    assert again["status"] == "authorized"
    project.wf("step", "start")
    assert project.try_commit({"docs/a.md": "1\n"}).status


@pytest.mark.parametrize(
    "pattern",
    [
        "*.md",
        "src/**, tests/**",
        "src/** tests/**",
        "src/@(a|b).py",
        "^src/a$",
        "src/.*\\.py",
        "*.a|*.b",
    ],
)
def test_a_pattern_with_two_readings_is_refused_with_its_line(plain, pattern):
    plain.commit({"docs/a.md": "1\n"}), plain.init()
    error = plain.refused(
        "task", "new", "--plan", "-", stdin=json.dumps(plan(pattern), indent=1), status=2
    )
    assert (
        error["code"] == "unclear_pattern"
        and "line 7" in error["message"]
        and error["message"].count("\n") == 2
    )


# Prose


def read(project, boundary, verify="- `true`"):
    text = f"# T\n## Execution Boundary\n- `src/**`\n\n{boundary}\n\n## Verify Commands\n{verify}\n"
    done = project.run("task", "new", "--plan", "-", "--json", stdin=text)
    answer = json.loads(done.out)
    return answer["error"] if done.status else project.show(answer["id"])


@pytest.mark.parametrize(
    "text",
    [
        "Leave `tests/**` alone.",
        "Hands off:\n- `tests/**`",
        "`tests/**` is off limits.",
        "- `tests/**` (keep as is)",
        "`tests/**`: keep intact.",
        "- `tests/**` (must not be altered)",
        "- `tests/**` (protected)",
        "- `tests/**` — not to be changed, since QA owns it",
        "- `src/**` (not `tests/**`)",
    ],
)
def test_prose_that_keeps_a_path_out_forbids_it(project, text):
    task = read(project, text)
    assert (task["steps"][0]["paths"], task["forbidden"]) == (["src/**"], ["tests/**"])


@pytest.mark.parametrize(
    "text, line",
    [
        ("Another team owns `tests/**`.", 5),
        ("`tests/**` belongs to another team", 5),
        ("Owned by QA:\n- `tests/**`", 6),
        ("These are for reference.\n- `tests/**`", 6),
        ("- `tests/**` — new field; signatures unchanged", 5),
        ("- `tests/**` (do not change the fixtures)", 5),
    ],
)
def test_prose_never_grants_a_path(project, text, line):
    message = read(project, text)["message"]
    assert (
        f"line {line}, `tests/**`: either it may change" in message and "or it must not" in message
    )


@pytest.mark.parametrize(
    "text",
    [
        "## Things that must not change\n- `src/a.py` and anything in `src/static/`",
        "## Off limits\n- `src/a.py`\n- `src/static`",
        "## Non-goals\n- Tidying `src/a.py` or `src/static/`",
        (
            "## Constraints\n- Follow the style of `src/b.py`\n- Do not touch `src/a.py` or"
            " `src/static/`"
        ),
        "Do not modify:\n- `src/a.py` and anything in `src/static/`",
    ],
)
def test_no_prohibition_is_dropped(project, text):
    assert read(project, text)["forbidden"] == ["src/a.py", "src/static"]


def test_a_forbidden_path_is_not_offered_as_one_to_ask_for(project):
    project.started(forbidden=["src/app.py"])
    assert "--path" not in project.try_commit({"src/app.py": "1\n"}).err
    assert project.refused("task", "plan", "--path", "src/app.py")["code"] == "path_forbidden"


def test_next_launches_the_reviewer_that_is_set(project):
    project.completed()
    assert project.next()["command"][2:4] == ["review", "submit"]
    project.git("config", "workflow.runner.review-implement", ECHO)
    assert project.next()["command"][2:4] == ["review", "run"]


def test_a_step_s_description_grants_no_path(project):
    text = "# T\n## Steps\n1. Speed up `src/app.py`, and leave `tests/**` alone\n"
    task = project.show(project.wf("task", "new", "--plan", "-", stdin=text)["id"])
    assert (task["status"], task["steps"][0]["paths"]) == ("draft", [])


def test_prose_never_drops_a_check(project):
    assert read(project, "", "Expected to pass:\n- `pytest -q`")["verify"] == ["pytest -q"]
    assert read(project, "", "- `true`\n\nManual:\n- `open index.html`")["verify"] == ["true"]
    assert read(project, "", "- `ruff check .` && `pytest -q`")["verify"] == [
        "ruff check . && pytest -q"
    ]
    for text in (
        "Make sure that `pytest -q` passes.",
        "Evidence of success:\n- `pytest -q`",
        "Automated (no manual steps):\n- `pytest -q`",
        "- Optional fields are validated: `pytest -q`",
        "- `true` or `pytest -q`",
    ):
        assert "line 8, `pytest -q`: either it must pass" in read(project, "", text)["message"]


def test_a_command_under_expected_is_not_taken_for_output(project):
    assert (
        "`pytest -q`: either it must pass"
        in read(project, "", "Expected:\n- `pytest -q`")["message"]
    )


# Reviews


def test_a_reviewer_that_was_seen_is_the_same_in_a_task_s_worktree(project):
    (
        project.write({"review.sh": ECHO}),
        project.git("config", "workflow.runner.default", f"sh {project.path}/review.sh"),
    )
    aside = Checkout(
        project.wf("step", "start", "--worktree", "--id", project.authorized())["worktree"]
    )
    aside.commit({"src/a.py": "1\n"}), aside.wf("step", "complete")
    assert aside.wf("review", "run")["independence"] in ("isolated", "sealed")


def test_a_dispute_that_was_given_up_is_shown_so(project):
    project.completed()
    finding = {"severity": "major", "summary": "Too slow", "evidence": "It loops"}
    project.wf(
        "review",
        "submit",
        "--file",
        "-",
        stdin={"status": "FAIL", "report": "No", "findings": [finding]},
    )
    project.wf("review", "respond", "--reject", "F1", "Fine"), project.wf("step", "start")
    project.commit({"src/a.py": "2\n"}), project.wf("review", "respond", "--accept", "F1", "Fixed")
    project.wf("step", "complete")
    assert "Accepted after all: F1 Too slow (Fixed)" in shows(
        project.wf("review", "submit", "--verdict", "APPROVED")
    )


def test_a_command_that_no_person_has_seen_is_no_independent_reviewer(project):
    task = project.authorized(verify=["test -f src/a.py"])
    project.approve(project.wf("milestone", "new", "Night", "--unattended", "--task", task))
    project.wf("step", "start"), project.commit({"src/a.py": "1\n"}), project.wf("step", "complete")
    project.git("config", "workflow.runner.default", ECHO)
    reviewed = project.wf("review", "run")
    assert (reviewed["independence"], reviewed["status"]) == (
        "claimed",
        "awaiting_final_acceptance",
    )


def test_a_gate_shows_the_reviewer_s_command_and_trusts_only_that_one(project):
    project.git("config", "workflow.runner.default", ECHO)
    asked = project.new_task()
    project.git("config", "workflow.runner.default", f"{ECHO} # another")
    assert shows(project.next()).endswith(ECHO) and ECHO not in json.dumps(
        project.show(asked["id"])
    )
    project.approve(asked), project.wf("step", "start")
    project.commit({"src/a.py": "1\n"}), project.wf("step", "complete")
    assert project.wf("review", "run")["independence"] == "claimed"
    project.git("config", "workflow.runner.default", ECHO)
    assert project.wf("review", "run")["independence"] in ("isolated", "sealed")


def test_a_reviewer_s_script_that_the_task_rewrote_must_be_seen_again(project):
    (
        project.write({"src/review.sh": "exit 1\n"}),
        project.git("config", "workflow.runner.default", "sh src/review.sh"),
    )
    project.completed({"src/review.sh": ECHO})
    assert project.wf("review", "run")["independence"] == "claimed"


@needs_bubblewrap
def test_under_a_strict_policy_an_unseen_command_is_put_to_a_person(project):
    project.approve(project.wf("policy", "set", "review", "strict")), project.completed()
    project.git("config", "workflow.runner.default", ECHO)
    assert ECHO in project.refused("review", "run")["message"] and ECHO in shows(project.next())
    project.approve()
    assert project.wf("review", "run")["independence"] == "isolated"


@pytest.mark.parametrize(
    "verdict, typed, independence",
    [
        ("APPROVED", "", "claimed"),
        ("APPROVED", "n\n", "person"),
        ("NEEDS_WORK", "", "claimed"),
        ("NEEDS_WORK", "y\n", "person"),
    ],
)
def test_a_review_at_a_terminal_is_a_person_s_only_once_someone_answers(
    project, verdict, typed, independence
):
    task = project.completed()
    project.at_terminal("review", "submit", "--verdict", verdict, typed=typed)
    assert project.show(project.show(task)["reviewId"])["rounds"][0]["independence"] == independence
    assert project.show(task)["acceptance"] is None


@pytest.mark.parametrize("mark", ["CURSOR_AGENT", "COPILOT_CLI"])
def test_an_agent_s_terminal_witnesses_nothing(plain, mark):
    done = plain.at_terminal("approve", plain.code(plain.wf("init")), env={mark: "1"})
    assert done.status == 1 and "only a person can approve" in done.out


def test_every_block_answer_rejection_and_dispute_is_shown_with_who_gave_it(project):
    task = project.completed()
    finding = {"severity": "major", "summary": "Too slow", "evidence": "It loops"}
    project.wf(
        "review",
        "submit",
        "--file",
        "-",
        stdin={"status": "FAIL", "report": "No", "findings": [finding]},
    )
    project.wf("review", "respond", "--reject", "F1", "It is fast enough")
    project.wf("step", "start"), project.wf("step", "complete")
    project.wf(
        "review",
        "submit",
        "--verdict",
        "REJECTED",
        "--summary",
        "It leaks tokens",
        "--actor",
        "Rita",
    )
    asked = project.wf("task", "unblock", "go on", env={"CURSOR_AGENT": "1"})
    assert "It leaks tokens" in shows(asked) and "Unblocked: go on" in shows(asked)
    project.approve(asked)
    accepting = project.follow(until=("approve",))[-1]
    assert "approved in round 3" in shows(accepting)
    project.wf("reject", project.code(), "--reason", "Add a test")
    accepting = project.follow(until=("approve",))[-1]
    project.follow()

    told = (
        shows(accepting),
        project.note(),
        project.run("why", "HEAD^2").out,
        project.run("show", task).out,
    )
    for text in map(flat, told):
        assert "F1 Too slow (It is fast enough); by Tester (from no terminal)" in text
        assert "It leaks tokens; by Rita" in text and "go on; by Tester (through an agent)" in text
        assert "the Result: Add a test; by Tester" in text
    assert project.wf("verify", "--accepted")["ok"]


def test_log_and_show_say_that_it_came_from_an_agent_or_from_no_terminal(project):
    task = project.authorized()
    project.wf("step", "start", env={"CLAUDECODE": "1"}), project.commit({"src/a.py": "1\n"})
    (
        project.wf("step", "complete", env={"GEMINI_CLI": "1"}),
        project.wf("review", "submit", "--verdict", "APPROVED"),
    )
    log, shown = flat(project.run("log", task).out), flat(project.run("show", task).out)
    assert (
        "Through an agent, Tester started a Step" in log
        and "From no terminal, Tester submitted a review" in log
    )
    assert "by Tester (through an agent)" in shown and "Tester (from no terminal), claimed" in shown


# Coverage


def test_a_rejected_result_cannot_be_merged_into_the_base_unnoticed(project):
    task = project.completed()
    project.wf(
        "reject",
        project.code(project.wf("review", "submit", "--verdict", "APPROVED")),
        "--reason",
        "No",
    )
    branch, start = project.branch, project.rev("main")
    project.git("switch", "-q", "main")
    assert "no one has accepted" in project.try_git("merge", "--no-ff", "--no-edit", branch).err
    assert project.rev() == start and project.wf("verify", branch)["ok"]

    project.git("merge", "--abort"), project.git("merge", "-q", "--ff-only", branch)
    assert "and yet on main" in project.wf("verify", status=1)["commits"][0]["reason"]
    assert f"main holds work of {task}" in project.next()["warnings"][0]
    assert "no one has accepted" in flat(project.run("status").out)
    project.follow()
    assert project.wf("verify", "--accepted")["ok"] and project.next()["warnings"] == []


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_next_warns_of_a_running_or_cancelled_task_s_work_on_the_base(project, is_cancelled):
    task = project.started()
    project.commit({"src/a.py": "1\n"})
    if is_cancelled:
        project.wf("step", "complete"), project.wf("task", "cancel")
    assert project.next()["warnings"] == []
    project.git("branch", "--force", "main", "HEAD")
    assert f"main holds work of {task}" in project.next()["warnings"][0]


def test_verify_on_the_base_looks_at_the_base_and_an_empty_range_is_an_error(plain):
    remote = plain.add_remote()
    plain.init("--landing", "forge").wf("sync")
    unplanned = Forge(remote).others_commit({"stray": "x"})
    fresh = member(remote, "fresh", "--fetch-only")
    assert [row["commit"] for row in fresh.wf("verify", "--accepted", status=1)["commits"]] == [
        unplanned
    ]
    fresh.git("switch", "-q", "--detach")
    assert not fresh.wf("verify", "--accepted", status=1)["ok"]
    assert fresh.refused("verify", "main..main~", status=2)["code"] == "empty_range"


@pytest.mark.parametrize("way", ["task", "exception"])
def test_work_that_was_open_at_init_needs_a_task_or_an_exception_to_reach_the_base(plain, way):
    plain.add_remote(), plain.git("switch", "-qc", "open"), plain.commit({"src/open.py": "1\n"})
    plain.init().git("push", "-q", "origin", "open")
    assert (
        plain.wf("verify")["ok"]
        and "open at `git workflow init`" in plain.try_git("push", "origin", "open:main").err
    )
    plain.git("switch", "-q", "main")
    assert plain.try_git("merge", "--no-ff", "--no-edit", "open").status
    plain.git("merge", "--abort"), plain.git("switch", "-q", "open")

    if way == "task":
        plain.wf("task", "new", "Adopted", "--adopt", "--path", "src"), plain.follow()
    else:
        plain.approve(plain.wf("allow", "--reason", "From before", "--commit", "main..open"))
        plain.git("switch", "-q", "main"), plain.git("merge", "-q", "--no-ff", "--no-edit", "open")
    plain.git("push", "-q", "origin", "main")
    assert plain.wf("verify", "--accepted")["ok"]


def test_a_squash_is_covered_however_many_tasks_on_its_files_landed_meanwhile(plain):
    lines = [f"line {number}\n" for number in range(100)]
    plain.commit({"src/app.py": "".join(lines)})
    remote = plain.add_remote()
    plain.init()
    waiting = plain.accepted({"src/app.py": "".join(["first\n", *lines[1:]])}, title="Waiting")
    plain.wf("task", "publish"), plain.git("switch", "-q", "main")
    for number in range(10, 31):
        lines[number] = "changed\n"
        plain.accepted({"src/app.py": "".join(lines)}, title=f"Newer {number}")
        (
            plain.git("switch", "-q", "main"),
            plain.commit({"src/app.py": "".join(lines)}, "Squashed", hooks=False),
        )
        assert (
            plain.wf("task", "merge", "--id", plain.wf("task", "list")["tasks"][-1]["id"])["status"]
            == "merged"
        )
    plain.git("push", "-q", "origin", "main")
    Forge(remote).land("task/waiting")
    assert (
        plain.wf("sync")["landed"] == [waiting]
        and plain.wf("verify", "--accepted", "origin/main")["ok"]
    )


def test_a_rebased_exception_is_covered_however_many_came_after_it(project):
    lines = (project.path / "setup.cfg").read_text().splitlines(keepends=True)
    for number, branch in [(0, "early"), *((number, "main") for number in range(5, 19))]:
        project.git("switch", "-qC", branch, "main")
        edited = (project.path / "setup.cfg").read_text().replace(lines[number], "fixed\n")
        (
            project.stage({"setup.cfg": edited}),
            project.approve(project.wf("allow", "--reason", "A typo")),
        )
        project.git("commit", "-qm", "Typo")
    project.git("rebase", "-q", "main", "early")
    assert project.wf("verify", "--accepted", "main..early")["ok"]


def test_every_task_of_a_large_import_has_its_timeline(project):
    items = "".join(
        json.dumps({"id": f"bd-{n}", "title": f"Item {n}", "status": "open"}) + "\n"
        for n in range(60)
    )
    project.path.with_name("issues.jsonl").write_text(items)
    tasks = project.wf("import", "../issues.jsonl")["tasks"]
    project.wf("report", "--output", "../report.html")
    assert (
        project.path.with_name("report.html").read_text().count("imported Tasks")
        == len(tasks)
        == 60
    )
