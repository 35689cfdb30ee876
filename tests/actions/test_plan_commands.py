"""`--plan` with Markdown, `task export`, and `task plan` with the editor or with nothing."""

import json
import subprocess
import sys

from harness import plan

MARKDOWN = "# Fix it\n\n## Execution Boundary\n- src/**\n\n## Verify Commands\n- `true`\n"


def editor(script):
    return {"GIT_EDITOR": f"sed -i -e '{script}'"}


def test_a_markdown_plan_goes_all_the_way(project):
    project.write({"plan.md": MARKDOWN})
    task = project.wf("task", "new", "--plan", "plan.md")["id"]
    project.follow(lambda answer: {"src/fix.py": "x\n"})
    assert project.show(task)["status"] == "merged"


def test_an_export_reads_back_without_disturbing_the_authorization(project):
    first = {
        "paths": ["src/**"],
        "checks": ["true `true`", "true\ntrue"],
        "description": "# One\n\n- two",
    }
    task = project.started(
        first, "README.md", objective="Why:\n\nbecause", knowledgeTargets=["README.md"], priority=0
    )
    project.commit({"src/a.py": "x\n"})
    revision = project.wf("step", "complete")["revision"]
    for name in ("out.md", "out.json"):
        assert project.run("task", "export", "--output", name).out == f"Wrote {name}\n"
        assert project.wf("task", "plan", "--plan", name)["revision"] == revision
    assert json.loads((project.path / "out.json").read_text())["priority"] == 0
    assert project.run("task", "export", "--id", task).out == (project.path / "out.md").read_text()
    assert (
        project.refused("task", "export", "-o", "no/such.md", status=2)["code"] == "file_unwritable"
    )


def test_an_exported_folder_reads_back_as_the_same_plan(project):
    first = {"id": "S2", "paths": ["src/**"], "checks": ["true"], "description": "Why"}
    task = project.authorized(
        first, {"id": "S1", "paths": ["a"], "dependsOn": []}, {"id": "3.1", "paths": ["b"]}
    )
    project.wf("task", "export", "--artifacts", "out")
    [folder] = project.path.glob("out/plans/*")
    assert project.wf("task", "plan", "--id", task, "--plan", folder)["status"] == "authorized"


def test_an_edit_opens_a_gate_on_the_difference(project):
    task = project.authorized()
    assert project.wf("task", "plan", "--edit")["status"] == "authorized"
    answer = project.wf("task", "plan", "--edit", env=editor("s,src/\\*\\*,lib/**,"))
    assert "+ Step S1 may change: lib/**" in answer["next"]["requiredHumanGate"]["shows"]
    assert project.show(task)["steps"][0]["paths"] == ["lib/**"]
    assert not list(project.path.glob(".git/PLAN_EDITMSG*"))


def test_a_refused_edit_is_kept_and_an_abandoned_one_changes_nothing(project):
    project.authorized()
    for env in (editor("d"), {"GIT_EDITOR": "false"}):
        assert project.refused("task", "plan", "--edit", env=env)["code"] == "edit_aborted"
    hint = project.refused("task", "plan", "--edit", status=2, env=editor("s,src/,../typed/,"))[
        "hint"
    ]
    [kept] = project.path.glob(".git/PLAN_EDITMSG*")
    assert str(kept) in hint and "../typed" in kept.read_text()


def test_an_edit_does_not_overwrite_a_change_made_meanwhile(project):
    project.authorized()
    env = {"GIT_EDITOR": "git workflow task plan --path other; sed -i -e s/Rate/Late/"}
    assert "is kept" in project.wf("task", "plan", "--edit", status=3, env=env)["error"]["hint"]


def test_at_a_terminal_a_bad_edit_can_be_corrected(project):
    project.wf("task", "new", "Idea")
    env = editor("s,Paths: \\.\\.$,Paths: src,; s,Paths:$,Paths: ..,")
    done = project.at_terminal("task", "plan", "--edit", typed="y\ny\n", env=env)
    assert "Edit it again?" in done.out and "is authorized" in done.out


def test_a_path_completes_a_draft_or_widens_the_unfinished_steps(project):
    task = project.wf("task", "new", "Idea")["id"]
    assert "--path" in project.refused("task", "plan", status=2)["hint"]
    assert (
        project.wf("task", "plan", "--path", "src")["status"] == "awaiting_execution_authorization"
    )
    project.wf("task", "cancel", "--reason", "Not now")
    task = project.started("src/**", "lib/**")
    project.commit({"src/a.py": "x\n"})
    project.wf("step", "complete")
    project.wf("task", "plan", "--path", "docs", "--check", "true")
    record = project.show(task)
    assert ([step["paths"] for step in record["steps"]], record["verify"]) == (
        [["src/**"], ["lib/**", "docs"]],
        ["true"],
    )


def test_a_json_plan_loads_no_markdown_parser(project):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "gitflow_state",
        "task",
        "new",
        "--plan",
        "-",
        "--json",
    ]
    done = subprocess.run(
        command, cwd=project.path, input=json.dumps(plan()), capture_output=True, text=True
    )
    assert done.returncode == 0 and "pydantic" in done.stderr
    assert "markdown_it" not in done.stderr and "yaml" not in done.stderr
